package postgres

import (
	"context"
	"iter"
	"time"

	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/postgres/internal/db"
)

// PruneEvents removes the whole log of each task that ended more than age ago. Each step looks at
// up to batch tasks, commits, and yields how many events it removed.
func (s *Store) PruneEvents(ctx context.Context, age time.Duration, batch int) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		for page := (db.ListOldTasksParams{Age: age, RowLimit: batch}); ; {
			tasks, err := s.q.ListOldTasks(ctx, page)
			if err != nil {
				yield(0, err)
				return
			}
			var ids []domain.RunID
			for _, task := range tasks {
				if page.After, page.AfterID = task.CreatedAt, task.RunID; task.Prunable {
					ids = append(ids, task.RunID)
				}
			}
			if pruned, err := s.pruneEvents(ctx, ids, age); !yield(pruned, err) || err != nil || len(tasks) < batch {
				return
			}
		}
	}
}

func (s *Store) pruneEvents(ctx context.Context, ids []domain.RunID, age time.Duration) (pruned int64, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	err = s.write(ctx, func(q *db.Queries) (err error) {
		if _, err = q.LockSnapshots(ctx, ids); err == nil {
			pruned, err = q.PruneEvents(ctx, ids, age)
		}
		return err
	})
	return pruned, err
}
