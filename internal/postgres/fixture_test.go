package postgres_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/hubtest"
	"github.com/snapkeep/snapkeep/internal/postgres"
	"github.com/snapkeep/snapkeep/pkg/storage"
)

const job domain.JobID = "job"

var (
	terms = postgres.Terms{Deleter: "deleter", Lease: time.Hour, MaxAttempts: 3}
	note  = domain.Note{Actor: "operator", Message: "Done by hand", Reason: "because"}
)

// fixture is a database with one job, on which the test plays the deleter.
type fixture struct {
	*hubtest.Hub
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{hubtest.Open(t), t}
	f.LocalJob(job)
	return f
}

func (f fixture) exec(sql string, args ...any) {
	conn, err := pgx.Connect(f.t.Context(), f.Config.DatabaseURL)
	require.NoError(f.t, err)
	defer conn.Close(f.t.Context())
	_, err = conn.Exec(f.t.Context(), sql, args...)
	require.NoError(f.t, err)
}

// makeDue lets the task's backoff or lease run out.
func (f fixture) makeDue(id domain.RunID) {
	f.exec("UPDATE artifact_delete_tasks SET due_at = now() WHERE run_id = $1 AND due_at IS NOT NULL", id)
}

func (f fixture) enqueue(id domain.RunID, single bool) domain.DeleteResult {
	results, _, err := f.Store.Enqueue(f.t.Context(), domain.DeleteRequest{JobID: job, RunIDs: []domain.RunID{id}, Single: single, Actor: "operator"})
	require.NoError(f.t, err)
	return results[id]
}

func (f fixture) claim(id domain.RunID) domain.Claim {
	claims, err := f.Store.Claim(f.t.Context(), terms, []domain.RunID{id})
	require.NoError(f.t, err)
	return claims[0]
}

func outcome(attempt *domain.Attempt, status domain.TaskStatus) *domain.Outcome {
	o := &domain.Outcome{RunID: attempt.RunID, Fence: attempt.Fence, Status: status, Touched: true, Event: map[domain.TaskStatus]domain.EventKind{
		domain.TaskDone: domain.EventDeleted, domain.TaskRetrying: domain.EventFailed, domain.TaskBlocked: domain.EventBlocked,
		domain.TaskAbandoned: domain.EventAbandoned, domain.TaskQueued: domain.EventReleased,
	}[status]}
	if status != domain.TaskDone && status != domain.TaskQueued {
		o.Failure, o.Delay = domain.Failure{Kind: storage.KindNetwork, Summary: "refused", Hint: "start it"}, time.Hour
	}
	return o
}

func (f fixture) finish(o *domain.Outcome) bool {
	accepted, err := f.Store.Finish(f.t.Context(), terms, []*domain.Outcome{o})
	require.NoError(f.t, err)
	return accepted[0]
}

func (f fixture) retryNow(id domain.RunID) {
	_, err := f.Store.RetryNow(f.t.Context(), []domain.RunID{id}, note)
	require.NoError(f.t, err)
}

func (f fixture) ignore(id domain.RunID) {
	_, err := f.Store.Ignore(f.t.Context(), []domain.RunID{id}, note)
	require.NoError(f.t, err)
}

// in returns a new snapshot whose task has the status, or that has no task if status is empty.
func (f fixture) in(status domain.TaskStatus) domain.RunID {
	id := f.Snapshot(job, "")
	if status == "" {
		return id
	}
	f.enqueue(id, true)
	switch status {
	case domain.TaskQueued:
	case domain.TaskIgnored:
		f.ignore(id)
	case domain.TaskRunning:
		f.claim(id)
	default:
		f.finish(outcome(f.claim(id).Attempt, status))
	}
	require.Equal(f.t, status, f.Get(id).Task.Status)
	return id
}
