package browser

import (
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// Key is a key of the keyboard.
type Key = input.Key

// The keys that tests press.
var (
	Enter  = input.Enter
	Escape = input.Escape
	Space  = input.Space
	Tab    = input.Tab
)

// aim scrolls to an element and returns its middle, or throws why a person could not click it.
const aim = `async e => {
	if (e.matches(":disabled, [aria-disabled=true]")) throw "it is disabled";
	e.scrollIntoView({block: "center", inline: "nearest", behavior: "instant"});
	const middle = () => {
		const box = e.getClientRects()[0];
		if (!box) throw "it is not shown";
		return {x: box.x + box.width / 2, y: box.y + box.height / 2};
	};
	const before = middle();
	await new Promise(requestAnimationFrame);
	const point = middle();
	if (point.x !== before.x || point.y !== before.y) throw "it is moving";
	const top = document.elementFromPoint(point.x, point.y);
	if (![e, ...e.labels ?? []].some(part => part.contains(top))) throw "it is covered by " + top?.cloneNode().outerHTML;
	return point;
}`

// Click waits until the element is enabled, at rest and not covered, and clicks its middle.
func (e Element) Click() {
	e.page.t.Helper()
	e.click(1, 0)
}

// ShiftClick clicks with the shift key held.
func (e Element) ShiftClick() {
	e.page.t.Helper()
	e.click(1, input.ModifierShift)
}

// DoubleClick clicks the same spot twice, whatever the first click does.
func (e Element) DoubleClick() {
	e.page.t.Helper()
	e.click(2, 0)
}

func (e Element) click(times, modifiers int) {
	e.page.t.Helper()
	var point struct{ X, Y float64 }
	e.until("can be clicked", func(n node) error { return e.page.read(n, &point, aim) })
	for count := 1; count <= times; count++ {
		press := proto.InputDispatchMouseEvent{
			Type: proto.InputDispatchMouseEventTypeMousePressed, Button: proto.InputMouseButtonLeft,
			X: point.X, Y: point.Y, ClickCount: count, Modifiers: modifiers,
		}
		release := press
		release.Type = proto.InputDispatchMouseEventTypeMouseReleased
		e.page.do(press, release)
	}
}

// Fill clicks a field, and types text over what it holds.
func (e Element) Fill(text string) {
	e.page.t.Helper()
	e.Click()
	e.AwaitState(":focus")
	selectAll := input.KeyA.Encode(proto.InputDispatchKeyEventTypeRawKeyDown, input.ModifierControl)
	selectAll.Text, selectAll.Commands = "", []string{"selectAll"}
	e.page.do(selectAll, input.KeyA.Encode(proto.InputDispatchKeyEventTypeKeyUp, input.ModifierControl))
	e.page.Type(text)
}

// Choose picks the option of a select whose label starts with label, by typing it.
func (e Element) Choose(label string) {
	e.page.t.Helper()
	// A click would open a menu that is no part of the page.
	e.until("takes the focus", func(n node) error { return proto.DOMFocus{ObjectID: n}.Call(e.page.session) })
	for _, letter := range label {
		e.page.do(proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeChar, Text: string(letter)})
	}
	e.until("is set to "+label, func(n node) error {
		_, err := e.page.callOn(n, true, `(e, label) => { if (!e.selectedOptions[0].label.startsWith(label)) throw "it is " + e.value }`, label)
		return err
	})
}

// Type enters text where the focus is.
func (p *Page) Type(text string) {
	p.t.Helper()
	p.do(proto.InputInsertText{Text: text})
}

// Press presses and releases each key in turn.
func (p *Page) Press(keys ...Key) {
	p.t.Helper()
	for _, key := range keys {
		p.do(key.Encode(proto.InputDispatchKeyEventTypeKeyDown, 0), key.Encode(proto.InputDispatchKeyEventTypeKeyUp, 0))
	}
}

// TabTo presses Tab until the element has the focus.
func (e Element) TabTo() {
	e.page.t.Helper()
	e.until("is reached with Tab", func(n node) error {
		_, err := e.page.callOn(n, true, `e => { if (e !== document.activeElement) throw "the focus is elsewhere" }`)
		if err != nil {
			e.page.Press(Tab)
		}
		return err
	})
}
