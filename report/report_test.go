package report_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/report"
	"github.com/reseat-go/reseat/view"
)

// drain empties the overloaded node "old" onto one that must boot first. Every name ends with suffix.
func drain(t testing.TB, suffix string) *plan.Plan {
	m, nodes, vms := model.New(), view.NewNodeNames(), view.NewVMNames()
	old, fresh, idle := m.AddNode(), m.AddOfflineNode(), m.AddNode()
	web, db, cache := m.AddRunningVM(old), m.AddRunningVM(old), m.AddRunningVM(idle)
	for n, name := range []string{"old", "fresh", "idle"} {
		require.NoError(t, nodes.Set(model.Node(n), name+suffix))
	}
	for vm, name := range []string{"web", "db", "cache"} {
		require.NoError(t, vms.Set(model.VM(vm), name+suffix))
	}
	mem := view.NewResource("mem"+suffix, 16, 4)
	mem.SetCapacity(old, 5)
	m.Attach(nodes)
	m.Attach(vms)
	m.Attach(mem)
	return &plan.Plan{
		Origin: m,
		Actions: []plan.Action{
			{Kind: plan.ShutdownNode, Start: 8, End: 10, Node: old},
			{Kind: plan.BootNode, End: 3, Node: fresh},
			{Kind: plan.MigrateVM, Start: 3, End: 5, VM: web, From: old, To: fresh},
			{Kind: plan.MigrateVM, Start: 3, End: 8, VM: db, From: old, To: fresh},
			{Kind: plan.Allocate, VM: cache, Node: idle, Resource: mem.Name(), Amount: 2},
		},
		Dependencies: [][]int{{2, 3}, nil, {1}, {1}, nil},
	}
}

// large has six VMs on each node, and moves the first of each to the next node.
func large(nodes int) *plan.Plan {
	m := model.New()
	m.Attach(view.NewResource("cpu", 32, 4))
	m.Attach(view.NewResource("mem", 128, 12))
	p := &plan.Plan{Origin: m, Dependencies: make([][]int, nodes)}
	for i := range nodes {
		n := m.AddNode()
		p.Actions = append(p.Actions, plan.Action{
			Kind: plan.MigrateVM, Start: i % 7, End: i%7 + 1 + i%13, VM: m.AddRunningVM(n), From: n, To: model.Node((i + 1) % nodes),
		})
		for range 5 {
			m.AddRunningVM(n)
		}
	}
	return p
}

func BenchmarkWrite(b *testing.B) {
	for _, nodes := range []int{10, 5000, 50_000} {
		r := report.Report{Plan: large(nodes)}
		for _, c := range []struct {
			name  string
			write func() error
		}{
			{"plain", func() error { return r.WriteText(io.Discard, report.Style{}) }},
			{"terminal", func() error { return r.WriteText(io.Discard, report.Style{Width: 100, Color: true}) }},
			{"HTML", func() error { return r.WriteHTML(io.Discard) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, nodes), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, c.write())
				}
			})
		}
	}
}

func migration(vm model.VM, from, to model.Node, start, end int) plan.Action {
	return plan.Action{Kind: plan.MigrateVM, VM: vm, From: from, To: to, Start: start, End: end}
}

// oneEach has a VM on each node, with the same id.
func oneEach(nodes int, resources ...*view.Resource) *model.Model {
	m := model.New()
	for range nodes {
		m.AddRunningVM(m.AddNode())
	}
	for _, r := range resources {
		m.Attach(r)
	}
	return m
}

// roll maintains three nodes in two waves, and then evens the load. vm#0 moves three times.
func roll() *plan.Plan {
	maintain := func(n model.Node, start int) plan.Action {
		return plan.Action{Kind: plan.MaintainNode, Node: n, Start: start, End: start + 600}
	}
	return &plan.Plan{Origin: oneEach(3, view.NewResource("mem", 10, 3)), Actions: []plan.Action{
		migration(0, 0, 1, 0, 20), maintain(0, 20),
		migration(0, 1, 0, 620, 640), migration(1, 1, 0, 620, 650), migration(2, 2, 0, 620, 630), maintain(1, 650), maintain(2, 650),
		migration(0, 0, 2, 1250, 1270),
	}}
}
