package edge

import (
	"net/http"
	"strings"

	"github.com/snapkeep/snapkeep/internal/auth"
	"github.com/snapkeep/snapkeep/internal/domain"
)

// Authorize returns who makes the request, if they have the permission.
func Authorize(r *http.Request, service *auth.Service, permission domain.Permission) (domain.Actor, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return domain.Actor{}, domain.Refuse(domain.ClassUnauthenticated, "unauthenticated", "send a token in the header Authorization: Bearer TOKEN")
	}
	actor, err := service.Bearer(r.Context(), strings.TrimSpace(token))
	if err != nil {
		return actor, err
	}
	noteOf(r.Context()).actor = actor.Name
	if !actor.Role.Can(permission) {
		return actor, domain.Forbidden("the role %s does not have the permission %q, which this needs", actor.Role, permission)
	}
	return actor, nil
}
