package json_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

func TestAnInstanceOfAClusterInOperation(t *testing.T) {
	text := sample(t, "operations")
	inst := read(t, json.ReadInstance, text)
	assert.Equal(t, text, written(t, json.WriteInstance, inst))

	assert.Empty(t, cmp.Diff([]constraint.Constraint{
		constraint.Keep(constraint.Spread(0, 1)), constraint.Soft(2, constraint.Keep(constraint.Gather(1, 2))),
		constraint.Cordon(1), constraint.Drain(0), constraint.AllowOverload(0, 1),
	}, inst.Constraints))
	balance := constraint.Balance{
		Resources: []string{"mem", "busy"}, Weights: []float64{2, 1},
		Tolerance: 0.05, LeastGain: 0.01, Except: model.SetOf[model.Node](0),
	}
	bystanders := constraint.MinimizeMoves{Except: model.SetOf[model.VM](0, 1)}
	assert.Empty(t, cmp.Diff(constraint.InOrder(bystanders, constraint.Wishes{}, balance), inst.Objective))
	assert.Empty(t, cmp.Diff([]plan.Action{
		{Kind: plan.MigrateVM, VM: 0, From: 0, To: 2, End: 5}, {Kind: plan.BootNode, Node: 3, End: 60}, {Kind: plan.ForgeVM, VM: 7, End: 2},
	}, inst.UnderWay))

	for name, measured := range map[string]bool{"busy": true, "mem": false} {
		resource, found := view.FindResource(inst.Model, name)
		require.True(t, found, name)
		assert.Equal(t, measured, resource.Measured(), name)
	}
}

func TestFaultsOfAClusterInOperation(t *testing.T) {
	const balance = "/objective/objectives/2"
	text := sample(t, "operations")
	for _, f := range []fault{
		{`"rcId":"busy"`, `"rcId":"mem"`, 11, "/model/views/1", "duplicate view"},
		{`"0":150`, `"0":1.5`, 10, "/model/views/0/vms/0", "expected an integer, found 1.5"},

		{`"keep","constraint"`, `"keep","constraints"`, 13, "/constraints/0", `the key "constraint" is missing`},
		{`"spread","vms":[0,1]`, `"running","vm":0`, 13, "/constraints/0", "cannot be kept"},
		{`"cordon","node":1`, `"cordon","node":9`, 15, "/constraints/2/node", "node 9 is not declared"},
		{`"cordon","node":1`, `"preserve","vm":1,"rc":"busy","amount":1`, 15, "/constraints/2", `"busy" is a measured usage`},
		{`"drain","node":0`, `"drain","nodes":[0]`, 16, "/constraints/3", `the key "node" is missing (there is "nodes")`},
		{`"nodes":[0,1]`, `"nodes":0`, 17, "/constraints/4/nodes", "expected an array"},

		{`{"id":"wishes"}`, `"wishes"`, 18, "/objective/objectives/1", "expected an object"},
		{`{"id":"wishes"}`, `{"id":"wishes"},{"id":"wishes"}`, 18, "/objective", "counts the weight of broken wishes twice"},
		{`"except":[0,1]`, `"excepts":[0,1]`, 18, "/objective/objectives/0/excepts", `(did you mean "except"?)`},
		{`"except":[0]`, `"except":[9]`, 18, balance + "/except/0", "node 9 is not declared"},
		{`"leastGain"`, `"least_gain"`, 18, balance + "/least_gain", `(did you mean "leastGain"?)`},
		{`"leastGain":0.01`, `"leastGain":2`, 18, "/objective", "the least gain must be between 0 and 1"},
		{`"weights":[2,1]`, `"weights":[2]`, 18, "/objective", "1 weights for 2 resources"},

		{`"underWay"`, `"underway"`, 19, "/underway", `(did you mean "underWay"?)`},
		{`"underWay"`, `"under_way"`, 19, "/under_way", `(did you mean "underWay"?)`},
		{`"from":0`, `"from":1`, 19, "/underWay", "vm#0 is running on node#0"},
		{`"start":0,"end":5`, `"start":2,"end":5`, 19, "/underWay", "its Start must be 0"},
		{`"to":2`, `"to":9`, 20, "/underWay/0/to", "node 9 is not declared"},
		{`"bootNode"`, `"maintainNode"`, 19, "/underWay", "such an action cannot be under way"},
	} {
		_, err := json.ReadInstance(strings.NewReader(edited(t, text, f.old, f.new)))
		f.check(t, err)
	}
}

func TestAPlanKeepsItsReasons(t *testing.T) {
	text := sample(t, "reasons")
	p := read(t, json.ReadPlan, text)
	assert.Equal(t, text, written(t, json.WritePlan, p))
	assert.Equal(t, plan.WasUnderWay, p.Reasons[0].Cause)
	assert.Equal(t, plan.Reason{Cause: plan.ForConstraint, Index: 3, Text: "required by drain(node#0)"}, p.Reasons[3])
	require.NoError(t, constraint.Verify(read(t, json.ReadInstance, sample(t, "operations")), p))

	for cause := range plan.WasUnderWay + 1 {
		p.Reasons[3] = plan.Reason{Cause: cause, Index: 1, Subject: plan.Name(`"it"`)}
		back := read(t, json.ReadPlan, written(t, json.WritePlan, p))
		assert.Equal(t, plan.Reason{Cause: cause, Index: 1, Text: p.Why(3)}, back.Reasons[3])
	}
}

func TestFaultsOfReasons(t *testing.T) {
	text := sample(t, "reasons")
	for _, f := range []fault{
		{`"id":"constraint"`, `"id":"constraints"`, 22, "/reasons/3/id", `unknown reason id "constraints" (did you mean "constraint"?)`},
		{`"id":"constraint","index":3`, `"id":"action","index":4`, 22, "/reasons/3/index", "4 is not from 0 to 3"},
		{`"index":3`, `"index":-1`, 22, "/reasons/3/index", "-1 is not from 0"},
		{`"index":3,"why"`, `"index":3,"text"`, 22, "/reasons/3", `the key "why" is missing`},
		{`{"id":"underWay","index":0,"why":"already under way"},`, ``, 18, "/reasons", "there are 3 reasons for 4 actions"},
		{`"underWay":true`, `"underWay":"yes"`, 13, "/actions/0/underWay", "expected true or false"},
	} {
		_, err := json.ReadPlan(strings.NewReader(edited(t, text, f.old, f.new)))
		f.check(t, err)
	}
}
