package json

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// MarshalAction returns one action as a plan holds it, on one line.
func MarshalAction(a plan.Action) ([]byte, error) {
	var text bytes.Buffer
	w := newWriter(&text, nil, nil)
	w.writeAction(a)
	w.flush()
	return text.Bytes(), w.err
}

// UnmarshalAction reads one action. With no model at hand, it takes any id for declared.
func UnmarshalAction(text []byte) (plan.Action, error) {
	r, err := parse(bytes.NewReader(text), nil)
	if err != nil {
		return plan.Action{}, err
	}
	r.vms.declared = func(model.VM) bool { return true }
	r.nodes.declared = func(model.Node) bool { return true }
	a := r.readAction(r.root)
	if err := r.doc.Err(); err != nil {
		return plan.Action{}, err
	}
	return a, nil
}

func (r *reader) readAction(object tree.Value) plan.Action {
	a := plan.Action{Kind: readKind(object, "action", plan.MaintainNode)}
	if a.Kind == plan.KillVM {
		a.Node = model.NoNode
	}
	actionFields(&Fields{reader: r, object: object}, &a)
	hooks, ok := object.Find("hooks")
	if !ok {
		return a
	}
	for name, events := range hooks.Members() {
		switch strings.ToLower(name) {
		case "pre":
			a.Pre = append(a.Pre, readArray(events, r.readEvent)...)
		case "post":
			a.Post = append(a.Post, readArray(events, r.readEvent)...)
		default:
			events.Failf(`unknown hook %.40q: expected "pre" or "post"`, name)
		}
	}
	return a
}

func (w *writer) writeAction(a plan.Action) {
	w.open('{')
	w.key("id").text(a.Kind.String())
	actionFields(&w.fields, &a)
	if len(a.Pre)+len(a.Post) > 0 {
		w.key("hooks").open('{')
		writeArray(w.key("pre"), a.Pre, w.writeEvent)
		writeArray(w.key("post"), a.Post, w.writeEvent)
		w.close('}')
	}
	w.close('}')
}

func actionFields(f *Fields, a *plan.Action) {
	if a.Kind.OnNode() {
		f.Node("node", &a.Node)
	} else {
		f.VM("vm", &a.VM)
	}
	switch a.Kind {
	case plan.BootNode, plan.ShutdownNode, plan.MaintainNode, plan.ForgeVM:
	case plan.BootVM, plan.ShutdownVM:
		f.Node("on", &a.Node)
	case plan.KillVM:
		if f.Optional("on", a.Node != model.NoNode) {
			f.Node("on", &a.Node)
		}
	case plan.SuspendVM, plan.ResumeVM, plan.MigrateVM:
		f.Node("from", &a.From)
		f.Node("to", &a.To)
	case plan.Allocate:
		f.Node("on", &a.Node)
		f.Text("rc", &a.Resource)
		f.Amount("amount", &a.Amount)
	default:
		f.fail(fmt.Errorf("unknown kind of action %d", a.Kind))
	}
	if a.Kind == plan.MigrateVM && f.Optional("bw", true) {
		if a.Bandwidth == 0 {
			a.Bandwidth = view.Unlimited
		}
		if f.Amount("bw", &a.Bandwidth); a.Bandwidth == view.Unlimited {
			a.Bandwidth = 0
		}
	}
	f.Int("start", &a.Start)
	f.Int("end", &a.End)
	if f.Optional("underWay", a.UnderWay) {
		f.Bool("underWay", &a.UnderWay)
	}
}

func (r *reader) readEvent(object tree.Value) plan.Event {
	e := plan.Event{Kind: readKind(object, "event", plan.SubstituteEvent)}
	eventFields(&Fields{reader: r, object: object}, &e)
	return e
}

func (w *writer) writeEvent(e plan.Event) {
	w.open('{')
	w.key("id").text(e.Kind.String())
	eventFields(&w.fields, &e)
	w.close('}')
}

func eventFields(f *Fields, e *plan.Event) {
	f.VM("vm", &e.VM)
	switch e.Kind {
	case plan.AllocateEvent:
		f.Text("rc", &e.Resource)
		f.Amount("amount", &e.Amount)
	case plan.SubstituteEvent:
		f.VM("newVm", &e.NewVM)
	default:
		f.fail(fmt.Errorf("unknown kind of event %d", e.Kind))
	}
}

// readKind returns the kind, from 0 to last, whose name is the object's id.
func readKind[K interface {
	~uint8
	fmt.Stringer
}](object tree.Value, noun string, last K) K {
	id := object.Get("id")
	for kind := range last + 1 {
		if kind.String() == id.Text() {
			return kind
		}
	}
	var known []string
	for kind := range last + 1 {
		known = append(known, kind.String())
	}
	id.Failf("unknown %s id %.60q%s", noun, id.Text(), suggest.Hint(id.Text(), slices.Values(known)))
	return 0
}
