package constraint_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// The elements of cluster.
const (
	n0, n1, n2, n3, off          model.Node = 0, 1, 2, 3, 4
	a, b, c, idle, asleep, fresh model.VM   = 0, 1, 2, 3, 4, 5
)

type (
	actions = []plan.Action
	rules   = []constraint.Constraint
	vms     = []model.VM
	nodes   = []model.Node
)

// cluster runs a on n0, b on n1 and c on n2, where asleep sleeps too; n3 is empty.
// A node has 4 of mem and a VM takes 2. Only a can be re-instantiated.
func cluster(t testing.TB) *model.Model {
	m, vmNames, nodeNames := model.New(), view.NewVMNames(), view.NewNodeNames()
	for i := range 4 {
		require.NoError(t, nodeNames.Set(m.AddNode(), fmt.Sprint("n", i)))
	}
	require.NoError(t, nodeNames.Set(m.AddOfflineNode(), "off"))
	for i, name := range []string{"a", "b", "c"} {
		require.NoError(t, vmNames.Set(m.AddRunningVM(model.Node(i)), name))
	}
	require.NoError(t, vmNames.Set(m.AddReadyVM(), "idle"))
	require.NoError(t, vmNames.Set(m.AddSleepingVM(n2), "asleep"))
	m.VMAttributes().Set(a, "clone", model.Bool(true))
	m.VMAttributes().Set(a, "template", model.String("debian"))
	m.Attach(vmNames)
	m.Attach(nodeNames)
	m.Attach(view.NewResource("mem", 4, 2))
	return m
}

func migrate(vm model.VM, from, to model.Node, start int) plan.Action {
	return plan.Action{Kind: plan.MigrateVM, VM: vm, From: from, To: to, Start: start, End: start + 1}
}

func wake(to model.Node) plan.Action {
	return plan.Action{Kind: plan.ResumeVM, VM: asleep, From: n2, To: to, End: 1}
}

func act(kind plan.Kind, vm model.VM, n model.Node, start int) plan.Action {
	return plan.Action{Kind: kind, VM: vm, Node: n, Start: start, End: start + 1}
}

func allocate(vm model.VM, n model.Node, amount int64, time int) plan.Action {
	return plan.Action{Kind: plan.Allocate, VM: vm, Node: n, Resource: "mem", Amount: amount, Start: time, End: time}
}

// recreate re-instantiates a on n3, in 3 s.
func recreate() actions {
	boot := act(plan.BootVM, fresh, n3, 1)
	boot.Pre = []plan.Event{{Kind: plan.SubstituteEvent, VM: a, NewVM: fresh}}
	return actions{act(plan.ForgeVM, fresh, 0, 0), boot, act(plan.ShutdownVM, a, n0, 2)}
}

func requireError(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		require.NoError(t, err)
	} else {
		require.EqualError(t, err, want)
	}
}
