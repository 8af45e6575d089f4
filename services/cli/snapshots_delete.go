package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snapkeep/snapkeep/pkg/client"
)

// maxBatch is the most run ids that the API takes in one request.
const maxBatch = 10_000

type deleteOptions struct {
	reason *string
	yes    bool
	wait   waitFlags
}

func (s *session) snapshotsDelete() *cobra.Command {
	var opts deleteOptions
	cmd := &cobra.Command{
		Use:   "delete RUN...",
		Short: "Delete snapshots from storage",
		Long: `Delete snapshots from storage. It shows what will go and asks first. If any id is unknown, nothing
is deleted. "-" reads ids from standard input.

The hub stores the request, and keeps trying until it has seen that the data is gone. With --wait,
the exit code is 0 only if it has seen that for every snapshot.`,
		Example: "  snapkeep snapshots delete " + exampleRun + ` --wait
  snapkeep snapshots list photos --status present --to 90d -q | snapkeep snapshots delete - --yes`,
		Args:              cobra.MatchAll(runArgs(1), opts.wait.check),
		ValidArgsFunction: s.completeEach(s.snapshotChoices),
		RunE: s.run(func(ctx context.Context, args []string) error {
			ids, err := s.runIDs(ctx, args)
			if err != nil {
				return err
			}
			snapshots, err := s.findSnapshots(ctx, ids)
			if err != nil {
				return fmt.Errorf("nothing was deleted: %w", err)
			}
			if err := s.confirmDeletion(ctx, snapshots, opts.yes); err != nil {
				return err
			}
			// The form of the command picks the route, so a script's JSON has one shape.
			if len(args) == 1 && args[0] != "-" {
				return s.deleteOne(ctx, snapshots[0], opts)
			}
			return s.deleteMany(ctx, snapshots, opts)
		}),
	}
	addReasonFlag(cmd, &opts.reason)
	addYesFlag(cmd, &opts.yes)
	opts.wait.addTo(cmd)
	return cmd
}

func (s *session) confirmDeletion(ctx context.Context, snapshots []client.Snapshot, yes bool) error {
	if len(snapshots) == 0 {
		return nil
	}
	var (
		going, unsized int
		bytes          int64
		present        = map[string]int64{}
	)
	for _, snapshot := range snapshots {
		if snapshot.Status == client.SnapshotStatusDeleted {
			continue
		}
		going++
		if snapshot.StoredBytes == nil {
			unsized++
		} else {
			bytes += *snapshot.StoredBytes
		}
		if snapshot.Status == client.SnapshotStatusPresent {
			present[snapshot.JobID]++
		}
	}

	stakes := locationTable(snapshots)
	switch unsized {
	case going:
		stakes.add("To delete: " + plural(going, "snapshot") + ".")
	case 0:
		stakes.add(fmt.Sprintf("To delete: %s, %s.", plural(going, "snapshot"), size(&bytes)))
	default:
		stakes.add(fmt.Sprintf("To delete: %s, %s and %d of unknown size.", plural(going, "snapshot"), size(&bytes), unsized))
	}
	for _, jobID := range slices.Sorted(maps.Keys(present)) {
		job, err := answer(s.api.GetJobWithResponse(ctx, jobID))
		if err != nil {
			return err
		}
		if present[jobID] >= job.SnapshotCount {
			stakes.add(fmt.Sprintf("warning: this includes the last snapshot of job %s.", jobID))
		}
	}
	return s.confirm(ctx, yes, stakes, "Delete for good?")
}

func (s *session) deleteOne(ctx context.Context, snapshot client.Snapshot, opts deleteOptions) error {
	task, err := insist(ctx, startPatience, func() (client.Task, error) {
		return accepted(s.api.DeleteSnapshotWithResponse(ctx, snapshot.JobID, snapshot.RunID, client.DeleteRequest{Reason: opts.reason}))
	})
	if err != nil {
		return err
	}
	if opts.wait.on {
		tasks := []client.Task{task}
		err := s.await(ctx, tasks, opts.wait)
		return errors.Join(s.print(tasks[0], outcome(tasks)), err)
	}
	if task.Status == client.TaskStatusDone {
		return s.printf(task, "Snapshot %s is deleted.", task.RunID)
	}
	t := table{{fmt.Sprintf("The deletion is %s. Follow it with: snapkeep deletions log %s", task.Status, task.RunID)}}
	for _, remark := range taskRemarks(task) {
		t.add("", remark)
	}
	return s.print(task, t)
}

func (s *session) deleteMany(ctx context.Context, snapshots []client.Snapshot, opts deleteOptions) error {
	items, err := s.queueDeletions(ctx, snapshots, opts.reason)
	if err != nil {
		if len(items) > 0 {
			s.note("The hub had taken %d of the %d requests. The command is safe to repeat.", len(items), len(snapshots))
		}
		return err
	}
	counts := map[client.BulkDeleteItemResult]int{}
	var refused error
	for _, item := range items {
		counts[item.Result]++
		switch item.Result {
		case client.BulkDeleteItemResultQueued, client.BulkDeleteItemResultAlreadyQueued, client.BulkDeleteItemResultAlreadyDeleted:
			continue
		case client.BulkDeleteItemResultIgnored:
			s.note("%s was not queued: its deletion is ignored. Name it alone to delete it.", item.RunID)
		default:
			s.note("%s was not queued: %s.", item.RunID, item.Result)
		}
		refused = errors.New("some snapshots were not queued")
	}
	if opts.wait.on {
		tasks := make([]client.Task, len(snapshots)) // stand-ins until the hub is first asked
		for i, snapshot := range snapshots {
			tasks[i] = client.Task{RunID: snapshot.RunID, JobID: snapshot.JobID, TargetID: snapshot.TargetID, Status: client.TaskStatusQueued}
		}
		err := s.await(ctx, tasks, opts.wait)
		return errors.Join(s.print(page[client.Task]{Items: tasks}, outcome(tasks)), err)
	}

	summary := "Queued " + plural(counts[client.BulkDeleteItemResultQueued], "deletion")
	if n := counts[client.BulkDeleteItemResultAlreadyQueued]; n > 0 {
		summary += fmt.Sprintf("; %d already requested", n)
	}
	if n := counts[client.BulkDeleteItemResultAlreadyDeleted]; n > 0 {
		summary += fmt.Sprintf("; %d already deleted", n)
	}
	return errors.Join(s.printf(page[client.BulkDeleteItem]{Items: items}, "%s. See: snapkeep deletions list", summary), refused)
}

// queueDeletions sends each job's ids to its bulk route. After an error, it returns the results so far.
func (s *session) queueDeletions(ctx context.Context, snapshots []client.Snapshot, reason *string) ([]client.BulkDeleteItem, error) {
	byJob := map[string][]string{}
	for _, snapshot := range snapshots {
		byJob[snapshot.JobID] = append(byJob[snapshot.JobID], snapshot.RunID)
	}
	items := []client.BulkDeleteItem{}
	for _, jobID := range slices.Sorted(maps.Keys(byJob)) {
		for batch := range slices.Chunk(byJob[jobID], maxBatch) {
			reply, err := insist(ctx, startPatience, func() (client.BulkDeleteReply, error) {
				return accepted(s.api.DeleteSnapshotsWithResponse(ctx, jobID, client.BulkDeleteRequest{RunIds: batch, Reason: reason}))
			})
			if err != nil {
				return items, err
			}
			items = append(items, reply.Items...)
		}
	}
	return items, nil
}
