package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/snapkeep/snapkeep/pkg/client"
)

func (s *session) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show what needs attention, the jobs, and the space used and freed",
		Example: "  snapkeep status\n  snapkeep status --json | jq -e '.problems == 0'",
		Args:    positional(0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			overview, err := answer(s.api.GetOverviewWithResponse(ctx))
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(overview)
			}
			jobs, err := s.jobs(ctx, window{})
			if err != nil {
				return err
			}
			listed := table{{"No jobs yet. Add one with: snapkeep jobs add ID --target ID"}}
			if len(jobs.Items) > 0 {
				listed = jobTable(jobs.Items)
			}
			for _, part := range []table{append(attentionTable(overview), nil), append(listed, nil), spaceTable(overview)} {
				if err := part.write(s.stdout); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func attentionTable(o client.Overview) table {
	if o.Problems == 0 {
		return table{{"Nothing needs attention."}}
	}
	t := table{{"Needs attention:"}}
	add := func(problem string, remarks ...*string) {
		t.add("  " + problem)
		for _, remark := range remarks {
			if remark != nil {
				t.add("    " + *remark)
			}
		}
	}
	for _, group := range o.Deletions {
		if task := group.Task; group.Stuck {
			add(fmt.Sprintf("%s %s on the target %s", plural(group.Count, "deletion"), task.Status, task.TargetID), task.LastError, task.Hint)
		}
	}
	for _, target := range o.FailingTargets {
		add("The target "+target.ID+" is failing", target.Health.Error, target.Health.Hint)
	}
	for _, run := range o.FailedRuns {
		add(fmt.Sprintf("The last run of %s failed at %s (%s)", run.JobID, when(run.EndedAt), run.RunID), run.Error)
	}
	for _, run := range o.UnindexedRuns {
		add(fmt.Sprintf("A run of %s is not a snapshot yet (%s)", run.JobID, run.RunID), run.IndexError)
	}
	return t
}

func spaceTable(o client.Overview) (t table) {
	if o.Deleting > 0 {
		t.add("Deleting", plural(o.Deleting, "snapshot"))
	}
	t.add("Used", size(o.Used.StoredBytes)+" in "+plural(o.Used.SnapshotCount, "snapshot"))
	t.add("Freed", size(o.Freed.StoredBytes)+" in "+plural(o.Freed.SnapshotCount, "snapshot"))
	return t
}
