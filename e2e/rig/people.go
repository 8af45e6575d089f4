package rig

import (
	"context"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/pkg/client"
)

// Password is the password of everyone whom AddPerson adds.
const Password = "correct horse battery"

// AddPerson adds someone who can sign in.
func (a *API) AddPerson(name string, role client.UserRole) {
	a.t.Helper()
	_, err := a.CreateUserWithResponse(a.t.Context(), client.NewUser{Name: name, Role: role, Password: new(Password)})
	require.NoError(a.t, err)
}

// StartSession signs a person in, and returns their cookie.
func (a *API) StartSession(name string) *http.Cookie {
	a.t.Helper()
	reply, err := a.SignInWithResponse(a.t.Context(), client.Credentials{Name: name, Password: Password}, asPage)
	require.NoError(a.t, err)
	return reply.HTTPResponse.Cookies()[0]
}

// EndSession ends a session without its browser's knowledge, as expiry does.
func (a *API) EndSession(cookie *http.Cookie) {
	a.t.Helper()
	_, err := a.SignOutWithResponse(a.t.Context(), asPage, func(_ context.Context, r *http.Request) error {
		r.AddCookie(cookie)
		return nil
	})
	require.NoError(a.t, err)
}

func asPage(_ context.Context, r *http.Request) error {
	r.Header.Set("X-Requested-With", "snapkeep")
	return nil
}
