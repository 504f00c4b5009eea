package json

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json/internal/tree"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

const underWayKey = "underWay"

// ReadInstance is like the function [ReadInstance].
func (reg *Registry) ReadInstance(text io.Reader) (constraint.Instance, error) {
	return reg.ReadInstanceWith(text, nil)
}

// ReadInstanceWith is ReadInstance for a document with further keys, which more
// handles before anything else is read.
func (reg *Registry) ReadInstanceWith(text io.Reader, more func(*Fields)) (constraint.Instance, error) {
	r, err := parse(text, reg)
	if err != nil {
		return constraint.Instance{}, err
	}
	if r.expect(instanceKey); more != nil {
		r.readFields(r.root, more)
	}
	object, constraints := r.root.Get(instanceKey), r.root.Get("constraints")
	r.declareVMs(constraints, model.Ready.String(), model.Killed.String())
	// To ignore a misspelling of this key would overcommit nodes.
	r.readFields(r.root, func(f *Fields) { f.Optional(underWayKey, false) })
	underWay, begun := r.root.Find(underWayKey)
	if begun {
		r.declareVMs(underWay, plan.ForgeVM.String())
	}
	r.readModel(object)
	inst := constraint.Instance{
		Model:       r.model,
		Constraints: readArray(constraints, func(c tree.Value) constraint.Constraint { return reg.constraints.read(r, c) }),
		Objective:   reg.objectives.read(r, r.root.Get("objective")),
	}
	if begun {
		p := plan.Plan{Origin: r.model, Actions: readArray(underWay, r.readAction)}
		forgetHostOfReadyVMs(&p)
		inst.UnderWay = p.Actions
	}
	r.validate(inst, object)
	if err := r.doc.Err(); err != nil {
		return constraint.Instance{}, err
	}
	return inst, nil
}

// WriteInstance is like the function [WriteInstance].
func (reg *Registry) WriteInstance(out io.Writer, inst constraint.Instance) error {
	return reg.WriteInstanceWith(out, inst, nil)
}

// WriteInstanceWith is WriteInstance with further keys, which more writes first.
func (reg *Registry) WriteInstanceWith(out io.Writer, inst constraint.Instance, more func(*Fields)) error {
	if inst.Model == nil {
		return errors.New("an instance needs a model to be written")
	}
	if inst.Objective == nil {
		inst.Objective = constraint.MinimizeMTTR{}
	}
	w := newWriter(out, reg, inst.Model)
	for _, c := range inst.Constraints {
		if rule, ok := c.(constraint.StateRule); ok && rule.State == model.Ready {
			w.toForge[rule.VM] = true
		}
	}
	for _, a := range inst.UnderWay {
		if a.Kind == plan.ForgeVM {
			w.toForge[a.VM] = true
		}
	}
	if w.open('{'); more != nil {
		more(&w.fields)
		w.line()
	}
	w.key(instanceKey).writeModel()
	writeArray(w.line().key("constraints"), inst.Constraints, func(c constraint.Constraint) {
		reg.constraints.write(w.line(), c)
	})
	reg.objectives.write(w.line().key("objective"), inst.Objective)
	if len(inst.UnderWay) > 0 {
		writeArray(w.line().key(underWayKey), inst.UnderWay, func(a plan.Action) { w.line().writeAction(a) })
	}
	w.close('}')
	return w.finish()
}

// ObjectiveByID returns the objective that {"id": id} stands for.
func (reg *Registry) ObjectiveByID(id string) (constraint.Objective, error) {
	var text bytes.Buffer
	w := newWriter(&text, reg, nil)
	w.open('{')
	w.key("id").text(id)
	w.close('}')
	if err := w.finish(); err != nil {
		return nil, err
	}
	r, err := parse(&text, reg)
	if err != nil {
		return nil, err
	}
	objective := reg.objectives.read(r, r.root)
	if err := r.doc.Err(); err != nil {
		return nil, errors.Unwrap(err) // its place means nothing to the caller
	}
	return objective, nil
}

// validate reports what Validate finds at its place in the document. The
// instance's model came from modelObject.
func (r *reader) validate(inst constraint.Instance, modelObject tree.Value) {
	if r.doc.Err() != nil {
		return
	}
	err := inst.Validate()
	if err == nil {
		return
	}
	place := modelObject
	if rule, ok := errors.AsType[*constraint.RuleError](err); ok {
		place = r.root.Get("objective")
		if rule.Constraint >= 0 {
			place = readArray(r.root.Get("constraints"), func(c tree.Value) tree.Value { return c })[rule.Constraint]
		}
	} else if errors.Is(err, constraint.ErrUnderWay) {
		place = r.root.Get(underWayKey)
	} else if attribute, ok := errors.AsType[*model.AttributeError](err); ok {
		elements := "vms"
		if attribute.OnNode {
			elements = "nodes"
		}
		// A key that is spelt another way, like "07", leaves the place less precise.
		for _, key := range []string{"attributes", elements, strconv.Itoa(int(attribute.ID)), attribute.Name} {
			if inner, ok := place.Find(key); ok {
				place = inner
			} else {
				break
			}
		}
	}
	place.Failf("%w", err)
}
