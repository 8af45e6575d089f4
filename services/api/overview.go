package api

import (
	"context"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/services/api/rest"
)

func (s server) GetOverview(ctx context.Context, _ rest.GetOverviewRequestObject) (rest.GetOverviewResponseObject, error) {
	o, err := s.Store.Overview(ctx)
	return rest.GetOverview200JSONResponse{
		Problems: o.Problems(), Deleting: o.Deleting(), Deletions: domain.Map(o.Deletions, toTaskGroup),
		FailingTargets: domain.Map(o.FailingTargets, toTarget), FailedRuns: domain.Map(o.FailedRuns, toRun),
		UnindexedRuns: domain.Map(o.UnindexedRuns, toRun), Used: toTotal(o.Used), Freed: toTotal(o.Freed),
	}, err
}

func toTaskGroup(g domain.TaskGroup) rest.TaskGroup {
	return rest.TaskGroup{Count: g.Count, Stuck: g.Task.Status.Stuck(), Task: toTask(g.Task)}
}

func toTotal(t domain.Total) rest.Total {
	return rest.Total{SnapshotCount: t.Count, StoredBytes: t.KnownBytes()}
}
