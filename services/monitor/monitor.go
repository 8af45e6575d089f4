// Package monitor serves /healthz, /readyz and /metrics, in every role. It may import internal and
// pkg, and no other service.
package monitor

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/edge"
	"github.com/snapkeep/snapkeep/internal/hub"
)

const probeTimeout = 2 * time.Second

// Register adds the routes to mux.
func Register(mux *http.ServeMux, h *hub.Hub) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { ready(w, r, h) })
	metrics := promhttp.Handler()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if _, err := edge.Authorize(r, h.Auth, domain.PermitRead); err != nil {
			edge.ProblemOf(r.Context(), err).Write(w)
			return
		}
		metrics.ServeHTTP(w, r)
	})
}

// ready asks both servers now. Anyone may call it, so it gives no addresses or errors away.
func ready(w http.ResponseWriter, r *http.Request, h *hub.Hub) {
	status, report := http.StatusOK, map[string]string{"status": "ok"}
	for name, probe := range map[string]func(context.Context) error{
		"postgres": h.Store.Ping,
		"nats":     func(ctx context.Context) error { _, err := h.Broker.Epoch(ctx); return err },
	} {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		if report[name] = "ok"; probe(ctx) != nil {
			status, report["status"], report[name] = http.StatusServiceUnavailable, "unavailable", "unavailable"
		}
		cancel()
	}
	reply(w, status, report)
}

func reply(w http.ResponseWriter, status int, body map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may be gone
}
