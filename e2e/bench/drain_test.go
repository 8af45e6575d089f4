package bench

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/hub"
	"github.com/snapkeep/snapkeep/internal/hubtest"
	"github.com/snapkeep/snapkeep/internal/targets"
	"github.com/snapkeep/snapkeep/internal/testenv"
	"github.com/snapkeep/snapkeep/pkg/storage"
	"github.com/snapkeep/snapkeep/services/deleter"
)

// BenchmarkDrain empties a queue whose storage does nothing, which leaves the bookkeeping.
func BenchmarkDrain(b *testing.B) {
	const inFlight = 1000
	tasks := scaled(50_000)
	ours := contender{"snapkeep", func(b *testing.B) float64 { return drain(b, tasks, inFlight) }}
	compare(b, append([]contender{ours}, riverPeers(tasks, inFlight)...)...)
}

// drain times the real deleter, on the embedded NATS, from its start until every task is done.
func drain(b *testing.B, tasks, inFlight int) float64 {
	ctx := b.Context()
	h := hubtest.Open(b, func(c *hub.Config) { c.DatabaseURL = durableDatabase(b) })
	h.Job("job", targets.NewTarget{Type: domain.LocalDir, Settings: targets.Settings{BaseDir: new(testenv.Dir(b)), Concurrency: &inFlight}})
	for ids := range slices.Chunk(hubtest.Seed(b, h.Config.DatabaseURL, "job", domain.Hub, tasks), 10_000) {
		_, changes, err := h.Store.Enqueue(ctx, domain.DeleteRequest{JobID: "job", RunIDs: ids, Actor: "bench"})
		require.NoError(b, err)
		require.NoError(b, h.Broker.Publish(ctx, changes.Due))
	}

	var attempts atomic.Int64
	allStarted := make(chan struct{})
	start := time.Now()
	stop := h.Go(deleter.New(h.Hub, func(context.Context, *domain.Attempt) (storage.Deletion, error) {
		if attempts.Add(1) == int64(tasks) {
			close(allStarted)
		}
		return storage.Deletion{Found: true, Touched: true}, nil
	}).Run)
	defer stop()
	<-allStarted
	testenv.Eventually(b, "every snapshot is deleted", func() bool {
		groups, err := h.Store.SnapshotGroups(ctx, "job")
		return err == nil && len(groups) == 1 && groups[0].Status == domain.SnapshotDeleted
	})
	return float64(tasks) / time.Since(start).Seconds()
}
