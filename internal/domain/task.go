package domain

import (
	"fmt"
	"slices"
	"time"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// TaskStatus is the state of a delete task. docs/deletion.md draws the transitions.
type TaskStatus string

// The states of a task.
const (
	TaskQueued    TaskStatus = "queued"
	TaskRunning   TaskStatus = "running"
	TaskRetrying  TaskStatus = "retrying"
	TaskBlocked   TaskStatus = "blocked"
	TaskAbandoned TaskStatus = "abandoned"
	TaskDone      TaskStatus = "done"
	TaskIgnored   TaskStatus = "ignored"
)

// Sets of states.
var (
	TaskStatuses = []TaskStatus{TaskQueued, TaskRunning, TaskRetrying, TaskBlocked, TaskAbandoned, TaskDone, TaskIgnored}
	// Retryable are the states that retry-now leaves.
	Retryable = []TaskStatus{TaskQueued, TaskRetrying, TaskBlocked, TaskAbandoned, TaskIgnored}
	// Ignorable are the states that ignore leaves.
	Ignorable = []TaskStatus{TaskQueued, TaskRetrying, TaskBlocked, TaskAbandoned}
)

// Live reports whether a task in this state moves on without a person.
func (s TaskStatus) Live() bool { return s == TaskQueued || s == TaskRunning || s == TaskRetrying }

// Stuck reports whether a task in this state needs a person.
func (s TaskStatus) Stuck() bool { return s == TaskBlocked || s == TaskAbandoned }

// Retryable reports whether retry-now applies.
func (s TaskStatus) Retryable() bool { return slices.Contains(Retryable, s) }

// Ignorable reports whether ignore applies.
func (s TaskStatus) Ignorable() bool { return slices.Contains(Ignorable, s) }

// Task is the request to delete one snapshot.
type Task struct {
	RunID         RunID
	JobID         JobID
	TargetID      TargetID
	TargetNode    NodeID
	Status        TaskStatus
	Attempts      int
	Touched       bool // something may have been removed
	CreatedAt     time.Time
	UpdatedAt     time.Time
	LastAttemptAt *time.Time
	NextAttemptAt *time.Time
	Failure       Failure // of its last attempt
	Pause         Failure // why its target is paused, while it waits for that
}

// Cause returns what stands in the task's way: its paused target, or else its last failure.
func (t Task) Cause() Failure {
	if t.Pause.Failed() {
		return t.Pause
	}
	return t.Failure
}

// WaitingFor returns the other node that alone can carry the task out, if it waits for one.
func (t Task) WaitingFor() NodeID {
	if t.TargetNode == Hub || !t.Status.Live() {
		return ""
	}
	return t.TargetNode
}

// Hint says what a person can do about the task.
func (t Task) Hint() string {
	if node := t.WaitingFor(); node != "" {
		return fmt.Sprintf("Waiting for node %s: the data is on its disk, which the hub never touches. "+
			"If you remove it there yourself, forget the snapshot.", node)
	}
	if t.Pause.Failed() {
		return fmt.Sprintf("The target %s is paused until its check passes or someone retries. %s", t.TargetID, t.Pause.Hint)
	}
	return t.Failure.Hint
}

// TaskFilter selects tasks. Zero fields select all.
type TaskFilter struct {
	Statuses  []TaskStatus
	JobID     JobID
	TargetID  TargetID
	ErrorKind storage.Kind
}

// DeleteRequest asks to delete snapshots of one job.
type DeleteRequest struct {
	JobID  JobID
	RunIDs []RunID
	// Single is set when a person named one snapshot. Only that overrides an earlier ignore.
	Single bool
	Actor  string
	Reason string
}

// Note is what the log says of a change: who made it, what it was and, if they said, why.
type Note struct {
	Actor, Message, Reason string
}

// Text returns the event's message.
func (n Note) Text() string {
	if n.Reason == "" {
		return n.Message
	}
	return n.Message + ": " + n.Reason
}

// TaskIsRunning is the refusal to change a task while a deleter has it.
func TaskIsRunning(runs any) error {
	return Conflict("task_running", "a deleter is working on %s: wait for the attempt to end", runs)
}

// DeleteResult says what a delete request did for one snapshot.
type DeleteResult string

// The results of a delete request.
const (
	ResultQueued         DeleteResult = "queued"
	ResultAlreadyQueued  DeleteResult = "already_queued"
	ResultAlreadyDeleted DeleteResult = "already_deleted"
	ResultNotFound       DeleteResult = "not_found"
	ResultIgnored        DeleteResult = "ignored"
)

// Due names a task that the hub's deleters should look at.
type Due struct {
	RunID    RunID
	TargetID TargetID // empty if its target has been removed
	// Hastened is set if the broker may hold an older message for it, with a delay that no longer holds.
	Hastened bool
}

// Attempt is a claimed task: the right to delete its paths until the lease runs out.
type Attempt struct {
	RunID          RunID
	Fence          int64
	Number         int
	Paths          []string
	StoredBytes    *int64
	TargetKey      TargetKey
	TargetRevision int64 // 0 if the target has been removed
}

// Claim is the answer to asking for a task. If both fields are zero, there is no live task.
type Claim struct {
	Attempt *Attempt
	Wait    time.Duration // until the task is due, or its lease ends
}

// Outcome is how an attempt ended.
type Outcome struct {
	RunID   RunID
	Fence   int64
	Status  TaskStatus    // TaskQueued hands the task back without spending the attempt
	Delay   time.Duration // until the next attempt
	Touched bool          // whether the attempt may have sent a removal
	Failure Failure
	Event   EventKind
	Message string
	Fields  EventFields
}
