package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"
	"github.com/ysmood/gson"
)

// Element says how to find something. It is looked up anew for each use, so it outlives refreshes
// and navigations. Every use but Count and AwaitGone waits until exactly one thing matches.
type Element struct {
	page *Page
	what string
	find func() ([]node, error)
}

type node = proto.RuntimeRemoteObjectID

func (p *Page) document() ([]node, error) {
	// Until then, a control may be there without its script.
	reply, err := proto.RuntimeEvaluate{Expression: `document.readyState === "complete" ? document.documentElement : null`}.Call(p.session)
	if err != nil {
		return nil, err
	}
	if reply.Result.ObjectID == "" {
		return nil, errors.New("the page is loading")
	}
	return []node{reply.Result.ObjectID}, nil
}

// Role finds what assistive technology presents with that role, and with a name that contains name.
// A name that is equal wins over longer ones. What is hidden or behind a modal dialog is not found.
func (e Element) Role(role, name string) Element { return e.byRole(name, role) }

// Button finds a button by its name.
func (e Element) Button(name string) Element { return e.byRole(name, "button") }

// Link finds a link by its name.
func (e Element) Link(name string) Element { return e.byRole(name, "link") }

// Field finds a form control by its label.
func (e Element) Field(label string) Element {
	return e.byRole(label, "textbox", "searchbox", "spinbutton", "combobox", "checkbox", "radio")
}

// Dialog finds an open dialog by its name.
func (e Element) Dialog(name string) Element { return e.byRole(name, "dialog", "alertdialog") }

func (e Element) byRole(name string, roles ...string) Element {
	return e.within(fmt.Sprintf("%s %q", strings.Join(roles, "/"), name), func(scope node) ([]node, error) {
		var equal, longer []proto.DOMBackendNodeID
		for _, role := range roles {
			reply, err := proto.AccessibilityQueryAXTree{ObjectID: scope, Role: role}.Call(e.page.session)
			if err != nil {
				return nil, err
			}
			for _, found := range reply.Nodes {
				switch has := axText(found.Name); {
				case found.Ignored:
				case name != "" && has == name:
					equal = append(equal, found.BackendDOMNodeID)
				case strings.Contains(has, name):
					longer = append(longer, found.BackendDOMNodeID)
				}
			}
		}
		if len(equal) > 0 {
			return e.page.resolve(equal)
		}
		return e.page.resolve(longer)
	})
}

func axText(value *proto.AccessibilityAXValue) string {
	if value == nil || value.Value.Nil() {
		return ""
	}
	return squeeze(value.Value.Str())
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (p *Page) resolve(ids []proto.DOMBackendNodeID) (nodes []node, err error) {
	for _, id := range ids {
		reply, err := proto.DOMResolveNode{BackendNodeID: id}.Call(p.session)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, reply.Object.ObjectID)
	}
	return nodes, nil
}

// CSS finds what is visible and matches a selector. It is for what has neither role nor name.
func (e Element) CSS(selector string) Element {
	return e.within(selector, func(scope node) (nodes []node, err error) {
		list, err := e.page.callOn(scope, false, "(e, selector) => [...e.querySelectorAll(selector)].filter(n => n.checkVisibility())", selector)
		if err != nil {
			return nil, err
		}
		items, err := proto.RuntimeGetProperties{ObjectID: list.ObjectID, OwnProperties: true}.Call(e.page.session)
		if err != nil {
			return nil, err
		}
		for _, item := range items.Result {
			if item.Enumerable {
				nodes = append(nodes, item.Value.ObjectID)
			}
		}
		return nodes, nil
	})
}

func (e Element) within(what string, find func(scope node) ([]node, error)) Element {
	return Element{e.page, what + " in " + e.what, func() ([]node, error) {
		scope, err := e.one()
		if err != nil {
			return nil, err
		}
		return find(scope)
	}}
}

// With keeps the matches that show the text.
func (e Element) With(text string) Element {
	return Element{e.page, fmt.Sprintf("%s, with %q", e.what, text), func() ([]node, error) {
		nodes, err := e.find()
		return slices.DeleteFunc(nodes, func(n node) bool {
			shown, failed := e.page.textOf(n)
			err = errors.Join(err, failed)
			return !strings.Contains(shown, text)
		}), err
	}}
}

func (e Element) one() (node, error) {
	nodes, err := e.find()
	if err != nil {
		return "", err
	}
	if len(nodes) != 1 {
		return "", fmt.Errorf("%d matches for %s", len(nodes), e.what)
	}
	return nodes[0], nil
}

// until waits for a single match that passes check.
func (e Element) until(condition string, check func(node) error) {
	e.page.t.Helper()
	e.page.retry(e.what+" "+condition, func() error {
		n, err := e.one()
		if err != nil {
			return err
		}
		return check(n)
	})
}

// callOn calls a JavaScript function with the node and args.
func (p *Page) callOn(n node, byValue bool, function string, args ...any) (*proto.RuntimeRemoteObject, error) {
	call := proto.RuntimeCallFunctionOn{
		ObjectID: n, FunctionDeclaration: function, ReturnByValue: byValue, AwaitPromise: true,
		Arguments: []*proto.RuntimeCallArgument{{ObjectID: n}},
	}
	for _, arg := range args {
		call.Arguments = append(call.Arguments, &proto.RuntimeCallArgument{Value: gson.New(arg)})
	}
	reply, err := call.Call(p.session)
	if err != nil {
		return nil, err
	}
	return reply.Result, thrown(reply.ExceptionDetails)
}

func (p *Page) read(n node, result any, function string, args ...any) error {
	value, err := p.callOn(n, true, function, args...)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(value.Value.JSON("", "")), result)
}

func (p *Page) textOf(n node) (text string, err error) {
	err = p.read(n, &text, "e => e.innerText")
	return squeeze(text), err
}

// Count returns the number of matches at this moment.
func (e Element) Count() int {
	e.page.t.Helper()
	var nodes []node
	e.page.retry("a count of "+e.what, func() (err error) {
		nodes, err = e.find()
		return err
	})
	return len(nodes)
}

// Text returns the text that is shown, with single spaces for all white space.
func (e Element) Text() (text string) {
	e.page.t.Helper()
	e.until("is there", func(n node) (err error) {
		text, err = e.page.textOf(n)
		return err
	})
	return text
}

// Value returns what a field holds.
func (e Element) Value() (value string) {
	e.page.t.Helper()
	e.until("is there", func(n node) error { return e.page.read(n, &value, "e => e.value") })
	return value
}

// Attribute returns an attribute's value, or "".
func (e Element) Attribute(name string) (value string) {
	e.page.t.Helper()
	e.until("is there", func(n node) error { return e.page.read(n, &value, "(e, name) => e.getAttribute(name)", name) })
	return value
}

// Is reports whether the element matches a selector, such as ":checked" or ":focus", at this moment.
func (e Element) Is(selector string) (matches bool) {
	e.page.t.Helper()
	e.until("is there", func(n node) error { return e.page.read(n, &matches, "(e, selector) => e.matches(selector)", selector) })
	return matches
}

// AwaitState waits until the element matches a selector.
func (e Element) AwaitState(selector string) {
	e.page.t.Helper()
	e.until("is "+selector, func(n node) error {
		_, err := e.page.callOn(n, true, `(e, selector) => { if (!e.matches(selector)) throw "it is " + e.cloneNode().outerHTML }`, selector)
		return err
	})
}

// AwaitText waits until the element is there and shows all the texts.
func (e Element) AwaitText(texts ...string) {
	e.page.t.Helper()
	e.until(fmt.Sprintf("shows %q", texts), func(n node) error {
		shown, err := e.page.textOf(n)
		if err == nil && slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			err = fmt.Errorf("it shows %.600q", shown)
		}
		return err
	})
}

// AwaitGone waits until nothing matches. What it is looked for in must still be there.
func (e Element) AwaitGone() {
	e.page.t.Helper()
	e.page.retry(e.what+" is gone", func() error {
		nodes, err := e.find()
		if len(nodes) > 0 {
			return fmt.Errorf("%d matches", len(nodes))
		}
		return err
	})
}
