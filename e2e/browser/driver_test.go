package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

// site serves each body as a page that allows scripts but no inline styles.
func site(t *testing.T, bodies map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		_, _ = io.WriteString(w, `<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,"><main>`+body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheDriverNoticesWhatMustFailATest(t *testing.T) {
	t.Parallel()
	other := site(t, map[string]string{"/": ""})
	cases := []struct{ body, problem string }{
		{`<script>console.error("bad", 1)</script>`, "console error: bad 1"},
		{`<script>null.x</script>`, "exception: Uncaught TypeError"},
		{`<script>Promise.reject(new Error("lost"))</script>`, "Error: lost"},
		{`<p style="color: red">Text</p>`, "Content Security Policy"},
		{`<script>fetch("/missing")</script>`, "failed request: GET /missing 404"},
		{`<img alt="" src="` + other + `/">`, "request to another host: " + other},
		{`<button></button>`, "button-name"},
		{`<p>` + strings.Repeat("wide", 200), "overflow"},
	}
	bodies := map[string]string{}
	for i, c := range cases {
		bodies[fmt.Sprint("/", i)] = c.body
	}
	page := Open(t, site(t, bodies))
	for i, c := range cases {
		page.Visit(fmt.Sprint("/", i))
		if strings.HasPrefix(c.body, "<button") || c.problem == "overflow" {
			page.Audit()
		}
		testenv.Eventually(t, "a report of "+c.problem, func() bool {
			return strings.Contains(strings.Join(page.watcher.takeProblems(), "\n"), c.problem)
		})
	}
	page.ExpectFailure("^GET /missing 404$")
	page.Visit("/4")
}

func TestTheDriverFindsOnlyWhatAPersonCanReach(t *testing.T) {
	t.Parallel()
	page := Open(t, site(t, map[string]string{"/": `
		<button hidden>Open</button><button>Open all</button><button onclick="d.showModal()">Open</button>
		<dialog id="d" aria-label="Ask"><form method="dialog" onsubmit="o.value = n.value + ' ' + s.value">
			<p><label>Name <input id="n" value="old"></label>
			<p><label>Size <select id="s"><option>small<option>very large</select></label><p><button>Save</button>
		</form></dialog><output id="o"></output>`}))
	page.Visit("/")
	assert.Zero(t, page.Field("Name").Count())
	page.Button("Open").Click()
	page.Dialog("Ask").Field("Size").Choose("very large")
	assert.Zero(t, page.Button("Open").Count(), "it is behind the dialog")
	page.Field("Name").Fill("new")
	page.Button("Save").TabTo()
	page.Press(Enter)
	page.Dialog("Ask").AwaitGone()
	assert.Equal(t, "new very large", page.Role("status", "").Text())
	assert.Equal(t, 1, page.CSS("button").With("all").Count())
}
