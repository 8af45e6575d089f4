package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/snapkeep/snapkeep/internal/edge"
	"github.com/snapkeep/snapkeep/internal/hub"
	"github.com/snapkeep/snapkeep/services/api"
	"github.com/snapkeep/snapkeep/services/cli"
	"github.com/snapkeep/snapkeep/services/deleter"
	"github.com/snapkeep/snapkeep/services/monitor"
	"github.com/snapkeep/snapkeep/services/scheduler"
)

// shutdownGrace is how long requests may go on after a signal.
const shutdownGrace = 5 * time.Second

func serveCommand() *cobra.Command {
	o := defaultOptions()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub: API, deleters and scheduler",
		Long: `Run the hub. With no flags it runs everything, on a private PostgreSQL and an embedded NATS.

Each flag is also a variable: --data-dir is SNAPKEEP_DATA_DIR. SNAPKEEP_SECRET_KEY and
SNAPKEEP_ADMIN_TOKEN have no flag. Add _FILE to a variable's name to read it from a file.`,
		Example: `  snapkeep serve
  snapkeep serve --roles deleter --database-url postgres://db/snapkeep --nats-url nats://broker`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.load(cmd.Flags()); err != nil {
				return cli.Usage(err)
			}
			return serve(cmd.Context(), o, func(_ context.Context, h *hub.Hub, url string) error {
				return welcome(cmd.OutOrStdout(), o, h, url)
			})
		},
	}
	o.bind(cmd.Flags())
	return cmd
}

// serve runs the roles until ctx ends. It calls ready once they are up.
func serve(ctx context.Context, o options, ready func(ctx context.Context, h *hub.Hub, url string) error) (err error) {
	defer func() {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = nil // asked to stop while starting
		}
	}()
	// Ctrl-C also ends the tee in "serve | tee", and the next log line must not cut the shutdown short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	log := o.logger()
	local, err := openLocal(&o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, local.close()) }()
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()
	url := localURL(listener)
	if err := local.start(ctx, &o, url, log); err != nil {
		return err
	}
	h, err := hub.Open(ctx, o.Config, log)
	if err != nil {
		return err
	}
	defer h.Close()
	handler, err := routes(h, o.roles)
	if err != nil {
		return err
	}
	if o.NATS.URL == "" && len(o.roles) < len(allRoles) {
		log.Warn("this process has only some roles, and no other can reach its embedded NATS: give them all the same --nats-url")
	}

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return serveHTTP(running, listener, handler, log) })
	if slices.Contains(o.roles, roleDeleter) {
		group.Go(func() error { deleter.New(h, h.Targets.Delete).Run(running); return nil })
	}
	if slices.Contains(o.roles, roleScheduler) {
		group.Go(func() error { scheduler.Run(running, h); return nil })
	}
	group.Go(func() error { return ready(running, h, url) })
	return group.Wait()
}

func routes(h *hub.Hub, roles []role) (http.Handler, error) {
	mux := http.NewServeMux()
	monitor.Register(mux, h)
	if !slices.Contains(roles, roleAPI) {
		return edge.Log(h.Log, mux), nil
	}
	rest, err := api.New(h)
	// Not through the mux, whose tidying of paths would make ".../snapshots//delete" another route.
	return edge.Log(h.Log, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			rest.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})), err
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// localURL returns the address by which this machine reaches the listener.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
