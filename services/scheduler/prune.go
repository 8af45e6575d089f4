package scheduler

import (
	"context"
	"time"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/hub"
)

const (
	pruneName  = "prune events"
	pruneBatch = 500
	pruneEvery = domain.Day
	// pruneLease is renewed with each batch, so that a pass that is cut short is soon taken up again.
	pruneLease = time.Minute
)

// pruneEvents removes old logs, when it is this process's turn.
func pruneEvents(ctx context.Context, h *hub.Hub) error {
	if turn, err := h.Store.TakeTurn(ctx, pruneName, pruneLease); err != nil || !turn {
		return err
	}
	var total int64
	for pruned, err := range h.Store.PruneEvents(ctx, h.Config.EventRetention, pruneBatch) {
		if err == nil {
			err = h.Store.PostponeTurn(ctx, pruneName, pruneLease)
		}
		if err != nil {
			return err
		}
		total += pruned
	}
	if total > 0 {
		h.Log.Info("pruned old events", "events", total)
	}
	return h.Store.PostponeTurn(ctx, pruneName, min(pruneEvery, h.Config.EventRetention))
}
