package client_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/pkg/client"
)

func serve(t *testing.T, handler http.HandlerFunc) *client.ClientWithResponses {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	api, err := client.New(" "+server.URL+"/prefix//\n", " secret\r\n")
	require.NoError(t, err)
	return api
}

func reply(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestPastedURLAndTokenWork(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/prefix/api/whoami", r.URL.Path)
		assert.Equal(t, "Bearer secret", r.Header.Get("Authorization"))
		reply(200, "application/json; charset=utf-8", `{"name": "me"}`)(w, r)
	})
	resp, err := api.GetWhoamiWithResponse(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "me", resp.JSON200.Name)
}

func TestBadURLIsRefusedWithoutEchoingIt(t *testing.T) {
	for _, url := range []string{"", "localhost:1", "ftp://localhost", "http://", "http://me:hunter2@localhost", "http://me:hunter2/x@localhost"} {
		_, err := client.New(url, "token")
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestUnsuccessfulRepliesAreProblems(t *testing.T) {
	for name, test := range map[string]struct {
		handler      http.HandlerFunc
		status       int
		code, detail string
	}{
		"problem":        {reply(404, "application/problem+json", `{"code": "job_not_found", "detail": "no such job"}`), 404, "job_not_found", "no such job"},
		"proxy's page":   {reply(502, "text/html", "<h1>Oops</h1>"), 502, "unexpected_reply", "502 Bad Gateway"},
		"sign-in page":   {reply(200, "text/html", "<form>"), 200, "unexpected_reply", "check the URL"},
		"another API":    {reply(404, "application/json", `{"error": "no"}`), 404, "unexpected_reply", "404 Not Found"},
		"broken problem": {reply(500, "application/problem+json", `{"code`), 500, "unexpected_reply", "500"},
		"redirect":       {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, 307, "unexpected_reply", "/elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := serve(t, test.handler).GetJobWithResponse(t.Context(), "db")
			var problem *client.Problem
			require.ErrorAs(t, err, &problem)
			assert.Equal(t, test.status, problem.Status)
			assert.Equal(t, test.code, problem.Code)
			assert.ErrorContains(t, err, test.detail)
		})
	}
}

func TestRefusedUploadReportsTheProblemNotTheBrokenPipe(t *testing.T) {
	for _, accepted := range []int64{0, 1 << 20} {
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, accepted)
			reply(502, "application/problem+json", `{"code": "storage_failed", "detail": "the disk is full"}`)(w, r)
		})
		for range 20 {
			_, err := api.UploadRunFileWithBodyWithResponse(t.Context(), "run", "name", "application/octet-stream", rand.Reader)
			require.EqualError(t, err, "the disk is full")
		}
	}
}
