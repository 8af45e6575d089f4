package domain

import (
	"strings"
	"time"
)

// SnapshotStatus says whether a snapshot's data is there.
type SnapshotStatus string

// The states of a snapshot.
const (
	SnapshotPresent  SnapshotStatus = "present"
	SnapshotDeleting SnapshotStatus = "deleting"
	SnapshotDeleted  SnapshotStatus = "deleted"
	SnapshotMissing  SnapshotStatus = "missing"
	SnapshotError    SnapshotStatus = "error"
)

// SnapshotStatuses lists every state.
var SnapshotStatuses = []SnapshotStatus{SnapshotPresent, SnapshotDeleting, SnapshotDeleted, SnapshotMissing, SnapshotError}

// Snapshot is the output of one successful run.
type Snapshot struct {
	RunID     RunID
	JobID     JobID
	NodeID    NodeID
	Status    SnapshotStatus
	Target    Address // as captured by the run
	Current   Address // the same storage today; Target, if that is no longer known
	Paths     []string
	StartedAt time.Time
	EndedAt   time.Time
	DeletedAt *time.Time
	Figures
	Task *Task
}

// Location returns what a deletion would remove.
func (s Snapshot) Location() string { return strings.Join(Map(s.Paths, s.Current.Locate), ", ") }

// Deletable reports whether a delete request would queue the snapshot. One that names it singly
// also takes up what was ignored or forgotten.
func (s Snapshot) Deletable(single bool) bool {
	switch {
	case s.Status == SnapshotMissing || (s.Task != nil && s.Task.Status == TaskIgnored):
		return single
	case s.Status == SnapshotError:
		return s.Task.Status == TaskAbandoned
	}
	return s.Status == SnapshotPresent
}

// SnapshotFilter selects snapshots. Zero fields select all.
type SnapshotFilter struct {
	JobID      JobID
	Statuses   []SnapshotStatus
	NodeID     NodeID
	TargetType TargetType
	From, To   *time.Time
}
