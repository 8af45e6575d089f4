package domain

import "time"

// Role is what a token may do.
type Role string

// The roles.
const (
	RoleViewer   Role = "viewer"
	RoleReporter Role = "reporter"
	RoleOperator Role = "operator"
	RoleAdmin    Role = "admin"
)

// Permission is what an operation needs. The values are those of x-permission in the API description.
type Permission string

// The permissions.
const (
	PermitAny     Permission = "any"
	PermitRead    Permission = "read"
	PermitReport  Permission = "report"
	PermitOperate Permission = "operate"
	PermitAdmin   Permission = "admin"
)

// Can reports whether the role has the permission.
func (r Role) Can(p Permission) bool {
	switch p {
	case PermitAny:
		return true
	case PermitRead:
		return r == RoleViewer || r.Can(PermitOperate)
	case PermitReport:
		return r == RoleReporter || r.Can(PermitOperate)
	case PermitOperate:
		return r == RoleOperator || r == RoleAdmin
	case PermitAdmin:
		return r == RoleAdmin
	}
	return false
}

// Actor is who makes a request.
type Actor struct {
	Name  string // as it appears in logs, such as "token:nightly"
	Role  Role
	JobID JobID // the only job of a limited reporter
}

// Scheduler is the name under which periodic work is logged.
const Scheduler = "scheduler"

// MayReport refuses an actor that is limited to another job.
func (a Actor) MayReport(job JobID) error {
	if a.JobID != "" && a.JobID != job {
		return Forbidden("this token may only report runs of the job %s", a.JobID)
	}
	return nil
}

// Token is an API token without its secret.
type Token struct {
	ID        string
	Name      string
	Role      Role
	JobID     JobID
	ExpiresAt *time.Time
	CreatedAt time.Time
	CreatedBy string
}
