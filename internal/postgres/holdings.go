package postgres

import (
	"context"
	"fmt"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/postgres/internal/db"
)

// holdings is the data that removing a job or a target would orphan.
type holdings struct {
	runs      []domain.RunID // running, or not indexed yet
	snapshots []domain.RunID
}

// lockHoldings finds the holdings of a job or of a target, whose row the caller has locked. It
// reads the runs first, so that one that is being indexed shows up in at least one of the lists.
func lockHoldings(ctx context.Context, q *db.Queries, jobID, targetKey string) (held holdings, err error) {
	if held.runs, err = q.UnsettledRuns(ctx, jobID, targetKey); err != nil {
		return held, err
	}
	rows, err := q.LockUndeletedSnapshots(ctx, jobID, targetKey)
	for _, row := range rows {
		if domain.SnapshotStatus(row.Status) != domain.SnapshotMissing {
			held.snapshots = append(held.snapshots, row.RunID)
		}
	}
	return held, err
}

// describe names the holdings and the way to be rid of them, or returns "" if there are none.
func (h holdings) describe() string {
	switch {
	case len(h.snapshots) > 0:
		return fmt.Sprintf("snapshots (%s): delete or forget them first", some(h.snapshots))
	case len(h.runs) > 0:
		return fmt.Sprintf("runs that are running or not indexed yet (%s): let them end first", some(h.runs))
	}
	return ""
}

func forgetHoldings(ctx context.Context, q *db.Queries, actor string, held holdings, why string) error {
	if err := q.GiveUpRuns(ctx, why, held.runs); err != nil {
		return err
	}
	// A run may have been indexed since it was listed.
	if _, err := q.LockSnapshots(ctx, held.runs); err != nil {
		return err
	}
	return forgetSnapshots(ctx, q, append(held.runs, held.snapshots...), actor, why)
}
