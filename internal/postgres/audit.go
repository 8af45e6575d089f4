package postgres

import (
	"context"

	"github.com/snapkeep/snapkeep/internal/postgres/internal/db"
)

// details are the fields of an audit event. They never hold a secret.
type details map[string]any

// audit records who changed a target, a job or a token, in the transaction that changes it.
func audit[ID ~string](ctx context.Context, q *db.Queries, actor, action string, subject ID, fields details) error {
	if fields == nil {
		fields = details{}
	}
	return q.Audit(ctx, db.AuditParams{Actor: actor, Action: action, Subject: string(subject), Fields: mustJSON(fields)})
}
