package solvertest

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/replay"
	"github.com/reseat-go/reseat/solver"
)

func (e *examination) instanceTrip(inst constraint.Instance) error {
	var text bytes.Buffer
	if err := e.codecs.WriteInstance(&text, inst); err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	read, err := e.codecs.ReadInstance(&text)
	if err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	if inst.Objective == nil {
		inst.Objective = constraint.MinimizeMTTR{}
	}
	for _, v := range inst.Model.Views() {
		if !slices.ContainsFunc(read.Model.Views(), v.Equal) {
			return e.fault(RoundTrip, "the view %s differs", v.ID())
		}
	}
	if diff := difference(inst.Constraints, read.Constraints) + difference(inst.Objective, read.Objective) +
		difference(inst.Baseline().Actions, read.Baseline().Actions); diff != "" {
		return e.fault(RoundTrip, "(-written +read)\n%s", diff)
	}
	return nil
}

func (e *examination) planTrip(inst constraint.Instance, p *plan.Plan) error {
	var text bytes.Buffer
	if err := e.codecs.WritePlan(&text, p); err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	read, err := e.codecs.ReadPlan(&text)
	if err == nil {
		err = constraint.Verify(inst, read)
	}
	if err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	if diff := difference(p.Actions, read.Actions) + difference(whys(p), whys(read)); diff != "" {
		return e.fault(RoundTrip, "(-written +read)\n%s", diff)
	}
	return nil
}

func whys(p *plan.Plan) (sentences []string) {
	for i := range p.Actions {
		sentences = append(sentences, p.Why(i))
	}
	return sentences
}

func (e *examination) recordTrip(result *solver.Result) error {
	var text bytes.Buffer
	record := e.record
	record.Steps = result.Steps
	if err := record.Write(&text, e.codecs); err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	read, err := replay.Read(&text, e.codecs)
	if err != nil {
		return e.fault(RoundTrip, "%w", err)
	}
	again, err := read.Solve(context.Background(), solver.With(e.Plugin.Bindings...))
	if err != nil {
		return e.fault(RoundTrip, "the record of a plan gives none: %w", err)
	}
	if diff := difference(result.Plan.Actions, again.Plan.Actions); diff != "" {
		return e.fault(RoundTrip, "the record gives another plan (-solved +replayed)\n%s", diff)
	}
	return nil
}

// difference uses the Equal methods of sets, and looks into unexported fields.
func difference[T any](want, got T) string {
	options := cmp.Options{cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}
	if reflect.DeepEqual(want, got) { // which is far quicker
		return ""
	}
	return cmp.Diff(want, got, options)
}
