package json

import (
	"errors"
	"io"
	"math"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// ReadPlan is like the function [ReadPlan].
func (reg *Registry) ReadPlan(text io.Reader) (*plan.Plan, error) {
	return reg.ReadPlanWith(text, nil)
}

// ReadPlanWith is ReadPlan for a document with further keys, which more handles
// before anything else is read.
func (reg *Registry) ReadPlanWith(text io.Reader, more func(*Fields)) (*plan.Plan, error) {
	r, err := parse(text, reg)
	if err != nil {
		return nil, err
	}
	if r.expect(planKey); more != nil {
		r.readFields(r.root, more)
	}
	origin, actions := r.root.Get(planKey), r.root.Get("actions")
	r.declareVMs(actions, plan.ForgeVM.String())
	r.readModel(origin)
	p := &plan.Plan{Origin: r.model, Actions: readArray(actions, r.readAction)}
	forgetHostOfReadyVMs(p)
	if dependencies, ok := r.root.Find("dependencies"); ok {
		p.Dependencies = readDependencies(dependencies, len(p.Actions))
	}
	if reasons, ok := r.root.Find("reasons"); ok {
		p.Reasons = readReasons(reasons, len(p.Actions))
	}
	r.validate(constraint.Instance{Model: r.model}, origin)
	if err := r.doc.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// WritePlan is like the function [WritePlan].
func (reg *Registry) WritePlan(out io.Writer, p *plan.Plan) error {
	return reg.WritePlanWith(out, p, nil)
}

// WritePlanWith is WritePlan with further keys, which more writes first.
func (reg *Registry) WritePlanWith(out io.Writer, p *plan.Plan, more func(*Fields)) error {
	if p == nil || p.Origin == nil {
		return errors.New("a plan needs an origin to be written")
	}
	w := newWriter(out, reg, p.Origin)
	for _, a := range p.Actions {
		if a.Kind == plan.ForgeVM {
			w.toForge[a.VM] = true
		}
	}
	// BtrPlace wants some host in the killing of a ready VM, and never looks at it.
	anyNode := model.NoNode
	for anyNode = range p.Origin.Nodes() {
		break
	}
	if w.open('{'); more != nil {
		more(&w.fields)
		w.line()
	}
	w.key(planKey).writeModel()
	writeArray(w.line().key("actions"), p.Actions, func(a plan.Action) {
		if a.Kind == plan.KillVM && a.Node == model.NoNode && p.Origin.State(a.VM) == model.Ready {
			a.Node = anyNode
		}
		w.line().writeAction(a)
	})
	if p.Dependencies != nil {
		writeArray(w.line().key("dependencies"), p.Dependencies, func(indexes []int) {
			writeArray(w, indexes, func(i int) { w.int(int64(i)) })
		})
	}
	if len(p.Reasons) > 0 {
		w.line().key("reasons").open('[')
		for i, reason := range p.Reasons {
			w.line().open('{')
			w.key("id").text(reason.Cause.String())
			w.key("index").int(int64(reason.Index))
			w.key("why").text(p.Why(i))
			w.close('}')
		}
		w.close(']')
	}
	w.close('}')
	return w.finish()
}

func readReasons(array tree.Value, actions int) []plan.Reason {
	reasons := readArray(array, func(object tree.Value) plan.Reason {
		reason, last := plan.Reason{Cause: readKind(object, "reason", plan.WasUnderWay), Text: object.Get("why").Text()}, math.MaxInt32
		if reason.Cause == plan.ForAction {
			last = actions - 1
		}
		reason.Index = int(intWithin(object.Get("index"), 0, int64(last)))
		return reason
	})
	if len(reasons) != actions {
		array.Failf("there are %d reasons for %d actions; remove the key to do without them", len(reasons), actions)
	}
	return reasons
}

// forgetHostOfReadyVMs undoes the host that files give to the killing of a ready VM.
func forgetHostOfReadyVMs(p *plan.Plan) {
	booted := map[model.VM]bool{}
	for _, a := range p.Actions {
		if a.Kind == plan.BootVM {
			booted[a.VM] = true
		}
	}
	for i, a := range p.Actions {
		if a.Kind == plan.KillVM && p.Origin.State(a.VM) == model.Ready && !booted[a.VM] {
			p.Actions[i].Node = model.NoNode
		}
	}
}

func readDependencies(array tree.Value, actions int) [][]int {
	dependencies := make([][]int, 0, actions)
	for list := range array.Elements() {
		dependencies = append(dependencies, readArray(list, func(index tree.Value) int {
			return int(intWithin(index, 0, int64(actions)-1))
		}))
	}
	if len(dependencies) != actions {
		array.Failf("there are %d lists for %d actions; remove the key to have them derived again", len(dependencies), actions)
	}
	return dependencies
}
