//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snapkeep/snapkeep/e2e/rig"
	"github.com/snapkeep/snapkeep/pkg/client"
)

// action is a request that a person can make.
type action struct {
	name string
	// endsAs is a state besides done in which the action may leave a task for good.
	endsAs string
	// send returns how many tasks the reply says were changed, or untold.
	send func(ctx context.Context, api *rig.API, job string, ids []string, reason *string) (changed int, err error)
}

const untold = -1

// racing is every action that the fault of that name sets against the others.
var racing = []action{
	bulkDelete,
	{name: "single delete", send: func(ctx context.Context, api *rig.API, job string, ids []string, reason *string) (int, error) {
		_, err := api.DeleteSnapshotWithResponse(ctx, job, ids[0], client.DeleteRequest{Reason: reason})
		return untold, err
	}},
	{name: "retry-now", send: func(ctx context.Context, api *rig.API, _ string, ids []string, reason *string) (int, error) {
		reply, err := api.RetryDeleteTasksWithResponse(ctx, client.TaskSelection{RunIds: &ids, Reason: reason})
		if err != nil {
			return 0, err
		}
		return reply.JSON200.Changed, nil
	}},
	{name: "ignore", endsAs: "ignored", send: func(ctx context.Context, api *rig.API, _ string, ids []string, reason *string) (int, error) {
		reply, err := api.IgnoreDeleteTasksWithResponse(ctx, client.TaskSelection{RunIds: &ids, Reason: reason})
		if err != nil {
			return 0, err
		}
		return reply.JSON200.Changed, nil
	}},
}

var bulkDelete = action{name: "delete", send: func(ctx context.Context, api *rig.API, job string, ids []string, reason *string) (queued int, err error) {
	reply, err := api.DeleteSnapshotsWithResponse(ctx, job, client.BulkDeleteRequest{RunIds: ids, Reason: reason})
	if err != nil {
		return 0, err
	}
	for _, item := range reply.JSON202.Items {
		if item.Result == client.BulkDeleteItemResultQueued {
			queued++
		}
	}
	return queued, nil
}}

// ledger is what the harness asked for and was told, against which the tables are checked.
type ledger struct {
	sent atomic.Int64

	mu       sync.Mutex
	accepted map[string]bool // the run ids whose deletion was accepted
	mayEnd   map[ending]bool
	changed  map[string]int // by each answered request's reason, which is unique and reaches the log
}

type ending struct{ runID, state string }

func newLedger() ledger {
	return ledger{accepted: map[string]bool{}, mayEnd: map[ending]bool{}, changed: map[string]int{}}
}

// try sends one request to one of the APIs in turn, and reports whether it was answered with success.
func (w *world) try(a action, s *site, ids []string) bool {
	n := w.ledger.sent.Add(1)
	reason := fmt.Sprint(a.name, " ", n)
	ctx, cancel := context.WithTimeout(w.t.Context(), patience/3)
	defer cancel()
	changed, err := a.send(ctx, w.clients[int(n)%len(w.clients)], s.name, ids, &reason)
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		assert.Equal(w.t, http.StatusServiceUnavailable, problem.Status, "%s: %s", reason, problem)
	}

	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	if a.endsAs != "" { // a request whose reply was lost may have worked all the same
		for _, id := range ids {
			w.ledger.mayEnd[ending{id, a.endsAs}] = true
		}
	}
	if err == nil && changed != untold {
		w.ledger.changed[reason] = changed
	}
	return err == nil
}

// request asks for deletions until an API accepts them, and never again afterwards.
func (w *world) request(s *site, ids []string) {
	if len(ids) == 0 {
		return
	}
	answered := poll(patience, func() bool { return w.t.Context().Err() != nil || w.try(bulkDelete, s, ids) })
	if !assert.True(w.t, answered, "no API accepted a request") {
		return
	}
	w.ledger.mu.Lock()
	defer w.ledger.mu.Unlock()
	for _, id := range ids {
		w.ledger.accepted[id] = true
	}
}

// bait requests a few deletions now, and returns their run ids.
func (w *world) bait(s *site) []string {
	ids := take(&s.spare, baitSize)
	w.request(s, ids)
	return ids
}

// sendShare requests one round's share of the steady work: half at once, for the faults to strike,
// and half in small requests while they last.
func (w *world) sendShare(roundsLeft int, over time.Duration, trickle *sync.WaitGroup) {
	const pieces = 8
	for _, s := range []*site{w.dav, w.local} {
		share := take(&s.steady, len(s.steady)/roundsLeft)
		w.request(s, take(&share, len(share)/2))
		trickle.Go(func() {
			for ids := range slices.Chunk(share, len(share)/pieces+1) {
				time.Sleep(over / pieces)
				w.request(s, ids)
			}
		})
	}
}

// race has every action hit the same few snapshots at once, over and over, until it is healed.
func race(w *world) (heal func()) {
	const group = 3
	var racers sync.WaitGroup
	racingOn, stop := context.WithCancel(w.t.Context())
	w.t.Cleanup(racers.Wait)
	contested := map[*site][]string{}
	for _, s := range []*site{w.local, w.dav} {
		ids, random := take(&s.spare, 2*baitSize), rand.New(rand.NewPCG(w.random.Uint64(), 0))
		contested[s] = ids
		racers.Go(func() {
			for first := true; first || racingOn.Err() == nil; first = false {
				for few := range slices.Chunk(ids, group) {
					var volley sync.WaitGroup
					for _, a := range slices.Concat(racing, racing) {
						// Opposite orders would deadlock a server that took its locks as they come.
						shuffled := slices.Clone(few)
						random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
						volley.Go(func() { w.try(a, s, shuffled) })
					}
					volley.Wait()
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	return func() {
		stop()
		racers.Wait()
		for s, ids := range contested {
			w.request(s, ids) // every one of the racing deletes may have met an outage
		}
	}
}
