package deleter

import (
	"context"
	"sync"
	"time"

	"github.com/snapkeep/snapkeep/internal/dispatch"
	"github.com/snapkeep/snapkeep/internal/domain"
)

// refreshInterval makes up for a lost notice that the targets changed.
const refreshInterval = 10 * time.Second

// lane is the work on one target. Lanes share nothing but the database's batches, so a target that
// hangs fills only its own.
type lane struct {
	target      domain.TargetID
	concurrency int
}

// removedTargets takes the tasks that have no target any more, so that they end as blocked.
var removedTargets = lane{concurrency: 16}

// runLanes keeps one lane running for each of the hub's targets until ctx ends. Attempts run under working.
func (d *Deleter) runLanes(ctx, working context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	changed := make(chan struct{}, 1)
	all.Go(func() {
		d.hub.Store.WatchTargets(ctx, func() {
			select {
			case changed <- struct{}{}:
			default:
			}
		})
	})

	running := map[lane]context.CancelFunc{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(refreshInterval):
		}
		wanted, err := d.wantedLanes(ctx)
		if err != nil {
			if ctx.Err() == nil {
				d.log.Warn("could not read the targets", "error", err)
			}
			continue
		}
		for l, stop := range running {
			if !wanted[l] {
				stop()
				delete(running, l)
			}
		}
		for l := range wanted {
			if running[l] == nil {
				taking, stop := context.WithCancel(ctx)
				running[l] = stop
				all.Go(func() { d.runLane(taking, working, l) })
			}
		}
	}
}

func (d *Deleter) wantedLanes(ctx context.Context) (map[lane]bool, error) {
	targets, err := d.hub.Store.AllTargets(ctx)
	wanted := map[lane]bool{removedTargets: true}
	for _, target := range targets {
		if target.NodeID == domain.Hub {
			wanted[lane{target.ID, target.Concurrency}] = true
		}
	}
	return wanted, err
}

// runLane takes the lane's deliveries until ctx ends, and then waits for its workers. A task is
// claimed only once a worker is free to start it.
func (d *Deleter) runLane(ctx, working context.Context, l lane) {
	deliveries := make(chan dispatch.Delivery)
	var workers sync.WaitGroup
	for range l.concurrency {
		workers.Go(func() {
			for {
				select {
				case delivery := <-deliveries:
					d.handle(working, delivery)
				case <-ctx.Done():
					return
				}
			}
		})
	}
	subscription := dispatch.Subscription{Target: l.target, Prefetch: l.concurrency, AckWait: d.terms.Lease}
	d.hub.Broker.Consume(ctx, subscription, func(delivery dispatch.Delivery) {
		select {
		case deliveries <- delivery:
		case <-ctx.Done():
			delivery.Nak(0)
		}
	})
	workers.Wait()
}
