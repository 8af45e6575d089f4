package domain

import (
	"regexp"
	"strings"
	"time"
)

// Role is what a person or a token may do.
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
	PermitPublic  Permission = "public" // needs no caller at all
	PermitAny     Permission = "any"
	PermitRead    Permission = "read"
	PermitReport  Permission = "report"
	PermitOperate Permission = "operate"
	PermitAdmin   Permission = "admin"
)

// Can reports whether the role has the permission.
func (r Role) Can(p Permission) bool {
	switch p {
	case PermitPublic, PermitAny:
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
	JobID JobID  // the only job of a limited reporter
	User  string // the person who is signed in; empty for a token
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

// User is a person who can sign in.
type User struct {
	Name         string
	Role         Role
	HasPassword  bool
	CreatedAt    time.Time
	LastSignInAt *time.Time
}

// Actor returns the user as the maker of a request.
func (u User) Actor() Actor { return Actor{Name: "user:" + u.Name, Role: u.Role, User: u.Name} }

var userNamePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_.@+-]{0,99}$`)

// ParseUserName returns a name as it is stored: in lower case, without the space around it.
func ParseUserName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !userNamePattern.MatchString(name) {
		return name, Invalid("name", "must be 1 to 100 of a-z, 0-9 and - _ . @ +, and start with a letter or digit")
	}
	return name, nil
}
