package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/snapkeep/snapkeep/internal/auth"
	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/hub"
	"github.com/snapkeep/snapkeep/internal/seal"
	"github.com/snapkeep/snapkeep/internal/settings"
)

type role string

const (
	roleAPI       role = "api"
	roleDeleter   role = "deleter"
	roleScheduler role = "scheduler"
)

var allRoles = []role{roleAPI, roleDeleter, roleScheduler}

// options are the settings of `snapkeep serve`.
type options struct {
	hub.Config
	listen   string
	roles    []role
	logLevel slog.Level
	logJSON  bool
}

func defaultOptions() options {
	return options{Config: hub.Defaults(), listen: "127.0.0.1:8420", roles: allRoles}
}

func (o *options) bind(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&o.listen, "listen", o.listen, "`address` to serve HTTP on")
	flags.StringVar(&o.DataDir, "data-dir", "", "`directory` for the embedded servers and generated secrets (default /var/lib/snapkeep for root, else ~/.local/share/snapkeep)")
	flags.StringVar(&o.DatabaseURL, "database-url", "", "`URL` of PostgreSQL (default: a private one)")
	flags.StringVar(&o.NATS.URL, "nats-url", "", "`URLs` of NATS with JetStream, separated by commas (default: in this process)")
	flags.Func("roles", "`list` of what this process does (default api,deleter,scheduler)", func(text string) (err error) {
		if o.roles, err = domain.ParseSet("roles", text, allRoles); err == nil && len(o.roles) == 0 {
			return errors.New("name at least one role")
		}
		return err
	})
	flags.Var(duration{&o.Retry.Base}, "retry-base", "wait after a deletion's first failure; it doubles each time")
	flags.Var(duration{&o.Retry.Max}, "retry-max", "longest wait between attempts")
	flags.IntVar(&o.MaxAttempts, "max-attempts", o.MaxAttempts, "attempts before a deletion is abandoned")
	flags.Var(duration{&o.Lease}, "lease", "how long a silent process keeps a task or an upload")
	flags.Var(duration{&o.RunTimeout}, "run-timeout", "fail a run that is silent for this long")
	flags.Var(duration{&o.StorageTimeout}, "storage-timeout", "end a request to a storage server that makes no progress for this long")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "lowest `level` to log: debug, info, warn or error")
	flags.BoolVar(&o.logJSON, "log-json", false, "log JSON instead of text")
}

// load adds the environment to the parsed flags, and checks the result.
func (o *options) load(flags *pflag.FlagSet) error {
	var keyErr, tokenErr error
	// Secrets have no flags, because other users can read a command line.
	o.SecretKey, keyErr = settings.Lookup("secret-key")
	o.AdminToken, tokenErr = settings.Lookup("admin-token")
	if err := errors.Join(keyErr, tokenErr, settings.Apply(flags)); err != nil {
		return err
	}
	o.Retry.Max = max(o.Retry.Max, o.Retry.Base)
	return o.check()
}

// check finds mistakes before anything is started or written.
func (o *options) check() error {
	const minLease = 100 * time.Millisecond
	// net.Listen would take an empty address for every interface.
	_, _, listenErr := net.SplitHostPort(o.listen)
	switch {
	case listenErr != nil:
		return fmt.Errorf("--listen must be HOST:PORT, such as 127.0.0.1:8420, and not %q", o.listen)
	case o.DatabaseURL != "" && o.SecretKey == "":
		return errors.New("--database-url needs SNAPKEEP_SECRET_KEY, the same for all processes: make one with `openssl rand -base64 32`")
	case o.MaxAttempts < 1 || o.MaxAttempts > 1_000_000:
		return errors.New("--max-attempts must lie between 1 and 1000000")
	case o.Lease < minLease:
		return fmt.Errorf("--lease must be at least %s", minLease)
	}
	if o.SecretKey != "" {
		if _, err := seal.ParseKey(o.SecretKey); err != nil {
			return err
		}
	}
	_, err := auth.New(nil, o.AdminToken) // only checks the token
	return err
}

func (o *options) logger() *slog.Logger {
	handling := &slog.HandlerOptions{Level: o.logLevel}
	if o.logJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, handling))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, handling))
}

// duration is a flag that also takes days.
type duration struct{ value *time.Duration }

func (d duration) Type() string   { return "duration" }
func (d duration) String() string { return domain.FormatDuration(*d.value) }

func (d duration) Set(text string) (err error) {
	if *d.value, err = domain.ParseDuration(text); err == nil && *d.value <= 0 {
		return errors.New("must be longer than zero")
	}
	return err
}
