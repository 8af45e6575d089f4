package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// WatchTargets calls changed whenever any process may have changed a target, until ctx ends.
func (s *Store) WatchTargets(ctx context.Context, changed func()) {
	s.watch(ctx, "snapkeep_targets", changed)
}

// watch listens on a channel, and connects again when it must. What was announced in between is
// lost, so each new connection counts as a change.
func (s *Store) watch(ctx context.Context, channel string, changed func()) {
	for {
		if conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig); err == nil {
			for _, err = conn.Exec(ctx, "LISTEN "+channel); err == nil; _, err = conn.WaitForNotification(ctx) {
				changed()
			}
			_ = conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}
