package webdav

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	xwebdav "golang.org/x/net/webdav"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// fake is a working server in which a test can replace the answer to a method.
// It holds the snapshot job/run/.
type fake struct {
	*httptest.Server
	dir string
	dav http.Handler

	mu       sync.Mutex
	faults   map[string]http.HandlerFunc // by method; "" is any
	requests []string
	clients  map[string]bool
}

func newFake(t *testing.T) *fake { return startFake(t, httptest.NewServer) }

func startFake(t *testing.T, start func(http.Handler) *httptest.Server) *fake {
	f := &fake{dir: t.TempDir(), faults: map[string]http.HandlerFunc{}, clients: map[string]bool{}}
	f.dav = &xwebdav.Handler{FileSystem: xwebdav.Dir(f.dir), LockSystem: xwebdav.NewMemLS()}
	f.put(t, "job/run/data")
	f.Server = start(f)
	t.Cleanup(f.Close)
	return f
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests = append(f.requests, r.Method+" "+r.URL.Path)
	f.clients[r.RemoteAddr] = true
	handler := f.dav
	for _, method := range []string{"", r.Method} {
		if fault := f.faults[method]; fault != nil {
			handler = fault
		}
	}
	f.mu.Unlock()
	handler.ServeHTTP(w, r)
}

func (f *fake) on(method string, fault http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults[method] = fault
}

// log returns the requests since it was last called.
func (f *fake) log() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	requests := f.requests
	f.requests = nil
	return requests
}

func (f *fake) put(t *testing.T, name string) {
	path := filepath.Join(f.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, nil, 0o600))
}

func (f *fake) target(t *testing.T, cfg Config) *storage.Target {
	cfg.URL = f.URL
	target := identified(t, cfg)
	f.log()
	return target
}

func open(t testing.TB, cfg Config) *Backend {
	b, err := New(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, b.Close()) })
	return b
}

func identified(t testing.TB, cfg Config) *storage.Target {
	b := open(t, cfg)
	identity, err := storage.Identify(t.Context(), b, false)
	require.NoError(t, err)
	return storage.NewTarget(b, identity)
}

func deleteRun(t *testing.T, target *storage.Target) (storage.Deletion, error) {
	return target.Delete(t.Context(), []string{"job/run/"})
}

// answer replies with a status, a body, and headers as pairs of name and value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func requireKind(t *testing.T, kind storage.Kind, err error) storage.Error {
	t.Helper()
	var e *storage.Error
	require.ErrorAs(t, err, &e)
	require.Equal(t, kind, e.Kind, e.Summary)
	return *e
}
