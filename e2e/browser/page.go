package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

// Page is a tab with cookies and storage of its own. As an Element, it is the whole document.
type Page struct {
	Element

	t       testing.TB
	origin  string
	session session
	watcher *watcher
}

// session implements proto.Client for one page.
type session string

func (s session) Call(ctx context.Context, _, method string, params any) ([]byte, error) {
	return shared.Call(ctx, string(s), method, params)
}

// Theme is a colour scheme of the operating system.
type Theme string

// The themes.
const (
	Light Theme = "light"
	Dark  Theme = "dark"
)

// Open returns an empty page that may talk to origin only: 1280 px wide, light, and in UTC. When the
// test ends, the page is audited as it was left, so open it after starting the servers.
func Open(t testing.TB, origin string) *Page {
	t.Helper()
	shared.need(t)
	incognito, err := proto.TargetCreateBrowserContext{}.Call(&shared)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, proto.TargetDisposeBrowserContext{BrowserContextID: incognito.BrowserContextID}.Call(&shared))
	})
	tab, err := proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: incognito.BrowserContextID}.Call(&shared)
	require.NoError(t, err)
	attached, err := proto.TargetAttachToTarget{TargetID: tab.TargetID, Flatten: true}.Call(&shared)
	require.NoError(t, err)

	p := &Page{t: t, origin: origin, session: session(attached.SessionID), watcher: newWatcher(origin)}
	p.Element = Element{page: p, what: "the page", find: p.document}
	shared.pages.Store(string(p.session), p.watcher)
	t.Cleanup(func() { shared.pages.Delete(string(p.session)) })
	p.do(proto.PageEnable{}, proto.RuntimeEnable{}, proto.LogEnable{}, proto.NetworkEnable{}, proto.AccessibilityEnable{},
		proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	p.SetViewport(1280, 900)
	p.SetTheme(Light)
	p.SetTimeZone("UTC")
	t.Cleanup(p.finish)
	return p
}

func (p *Page) finish() {
	defer func() {
		for _, problem := range p.watcher.takeProblems() {
			p.t.Errorf("in the browser: %s", problem)
		}
	}()
	if !p.t.Failed() {
		p.Audit()
		return
	}
	if shown, err := p.evaluate(`location.href + "\n" + document.body.innerText`); err == nil {
		p.t.Logf("the page showed %.3000s", shown.Value.Str())
	}
	p.Screenshot("failed-" + p.t.Name())
}

func (p *Page) do(commands ...interface{ Call(proto.Client) error }) {
	p.t.Helper()
	for _, command := range commands {
		require.NoError(p.t, command.Call(p.session))
	}
}

// SetViewport sets the window's inner size.
func (p *Page) SetViewport(width, height int) {
	p.t.Helper()
	p.do(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})
}

// SetTheme sets the preferred colour scheme. Motion is always reduced, so that nothing is clicked or
// measured halfway.
func (p *Page) SetTheme(theme Theme) {
	p.t.Helper()
	p.do(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{
		{Name: "prefers-color-scheme", Value: string(theme)},
		{Name: "prefers-reduced-motion", Value: "reduce"},
	}})
}

// SetTimeZone sets the viewer's zone, by its IANA name.
func (p *Page) SetTimeZone(zone string) {
	p.t.Helper()
	p.do(proto.EmulationSetTimezoneOverride{TimezoneID: zone})
}

// SetCookie gives the browser a cookie of the origin, hidden from scripts.
func (p *Page) SetCookie(name, value string) {
	p.t.Helper()
	_, err := proto.NetworkSetCookie{Name: name, Value: value, URL: p.origin, HTTPOnly: true}.Call(p.session)
	require.NoError(p.t, err)
}

// Visit loads a path of the origin anew, and waits until its scripts have run.
func (p *Page) Visit(path string) {
	p.t.Helper()
	reply, err := proto.PageNavigate{URL: p.origin + path}.Call(p.session)
	require.NoError(p.t, err)
	require.Empty(p.t, reply.ErrorText, path)
	p.Await("the page has loaded", "true")
}

// Reload presses the browser's reload button.
func (p *Page) Reload() {
	p.t.Helper()
	before := p.Loads()
	p.do(proto.PageReload{})
	testenv.Eventually(p.t, "the page reloads", func() bool { return p.Loads() > before })
	p.Await("the page has loaded", "true")
}

// Back presses the browser's back button.
func (p *Page) Back() {
	p.t.Helper()
	history, err := proto.PageGetNavigationHistory{}.Call(p.session)
	require.NoError(p.t, err)
	p.do(proto.PageNavigateToHistoryEntry{EntryID: history.Entries[history.CurrentIndex-1].ID})
}

// Address returns what the address bar shows, without the origin.
func (p *Page) Address() (address string) {
	p.t.Helper()
	p.Eval("location.href", &address)
	return strings.TrimPrefix(address, p.origin)
}

// AwaitAddress waits until a page has loaded whose Address matches the regular expression.
func (p *Page) AwaitAddress(pattern string) {
	p.t.Helper()
	matcher := regexp.MustCompile(pattern)
	p.retry("the address matches "+pattern, func() error {
		href, err := p.evaluate(`document.readyState === "complete" ? location.href : ""`)
		if err != nil {
			return err
		}
		if address := href.Value.Str(); address == "" || !matcher.MatchString(strings.TrimPrefix(address, p.origin)) {
			return fmt.Errorf("it is %q", address)
		}
		return nil
	})
}

// Eval stores the value of a JavaScript expression, or of its promise, in result, which may be nil.
// The page's CSP does not apply to the expression itself.
func (p *Page) Eval(expression string, result any) {
	p.t.Helper()
	value, err := p.evaluate(expression)
	require.NoError(p.t, err)
	if result != nil {
		require.NoError(p.t, json.Unmarshal([]byte(value.Value.JSON("", "")), result))
	}
}

// Await waits until the page has loaded and a JavaScript expression is true.
func (p *Page) Await(what, expression string) {
	p.t.Helper()
	p.retry(what, func() error {
		value, err := p.evaluate(`document.readyState === "complete" && Boolean(` + expression + `)`)
		if err == nil && !value.Value.Bool() {
			err = fmt.Errorf("%s is false", expression)
		}
		return err
	})
}

// Settle waits until the page has drawn two more frames, and so has handled all earlier input.
func (p *Page) Settle() {
	p.t.Helper()
	p.Eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))", nil)
}

func (p *Page) evaluate(expression string) (*proto.RuntimeRemoteObject, error) {
	reply, err := proto.RuntimeEvaluate{Expression: expression, ReturnByValue: true, AwaitPromise: true}.Call(p.session)
	if err != nil {
		return nil, err
	}
	return reply.Result, thrown(reply.ExceptionDetails)
}

func thrown(details *proto.RuntimeExceptionDetails) error {
	switch {
	case details == nil:
		return nil
	case details.Exception == nil:
		return errors.New(details.Text)
	}
	return fmt.Errorf("%s %s", details.Text, describe(details.Exception))
}

// retry repeats try until it succeeds. Any error may pass: a navigation breaks calls under way.
func (p *Page) retry(what string, try func() error) {
	p.t.Helper()
	var err error
	defer func() {
		if err != nil {
			p.t.Helper()
			p.t.Logf("the last try: %v", err)
		}
	}()
	testenv.Eventually(p.t, what, func() bool {
		err = try()
		return err == nil
	})
}

// Screenshot saves the whole page as a PNG in the directory SNAPKEEP_SCREENSHOTS, if that is set.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("SNAPKEEP_SCREENSHOTS")
	if dir == "" {
		return
	}
	var size struct{ Width, Height, Whole int }
	p.Eval(`({width: innerWidth, height: innerHeight,
		whole: document.querySelector(":modal") ? innerHeight : document.documentElement.scrollHeight})`, &size)
	// A taller window, because a capture beyond it would misplace what is fixed or sticky.
	p.SetViewport(size.Width, size.Whole)
	defer p.SetViewport(size.Width, size.Height)
	shot, err := proto.PageCaptureScreenshot{}.Call(p.session)
	require.NoError(p.t, err)
	require.NoError(p.t, os.MkdirAll(dir, 0o755))
	file := regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(name, "-") + ".png"
	require.NoError(p.t, os.WriteFile(filepath.Join(dir, file), shot.Data, 0o644))
}
