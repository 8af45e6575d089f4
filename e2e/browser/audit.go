package browser

import _ "embed"

//go:embed testdata/third_party/axe-core/axe.min.js
var axeSource string

// Without preload, axe makes no requests of its own.
const runAxe = `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
	.filter(rule => ["serious", "critical"].includes(rule.impact))
	.flatMap(rule => rule.nodes.slice(0, 3).map(node => rule.id + " at " + node.target + ": " + node.failureSummary)))`

// A dialog scrolls by itself, so it is measured apart from the page.
const findOverflow = `(() => {
	const root = document.documentElement;
	const boxes = [root, ...document.querySelectorAll("dialog[open]")];
	return boxes.filter(box => box.scrollWidth > box.clientWidth).map(box => {
		const edge = box.getBoundingClientRect().right;
		const culprit = [...box.querySelectorAll("*")].find(e => e.getBoundingClientRect().right > edge + 1);
		return box.localName + " is " + box.scrollWidth + " px wide in " + box.clientWidth + "; see " + culprit?.cloneNode().outerHTML;
	});
})()`

// Audit fails the test, when it ends, if the page as it is now has a serious or critical axe-core
// finding or scrolls sideways.
func (p *Page) Audit() {
	p.t.Helper()
	p.Await("the page has loaded", "true")
	var state struct {
		HasAxe bool
		Where  string
	}
	p.Eval(`({hasAxe: "axe" in window, where: location.protocol === "about:" ? "" : location.pathname + location.search +
		", " + innerWidth + " px, " + (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")})`, &state)
	if state.Where == "" {
		return
	}
	if !state.HasAxe {
		p.Eval(axeSource+";0", nil)
	}
	p.Settle()
	var findings, overflows []string
	p.Eval(runAxe, &findings)
	p.Eval(findOverflow, &overflows)

	p.watcher.mu.Lock()
	defer p.watcher.mu.Unlock()
	for _, finding := range findings {
		p.watcher.report("accessibility (%s): %s", state.Where, finding)
	}
	for _, overflow := range overflows {
		p.watcher.report("overflow (%s): %s", state.Where, overflow)
	}
}
