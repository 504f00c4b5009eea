package solver_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/solvertest"
	"github.com/reseat-go/reseat/view"
)

// This file holds against brute force what a cluster with faults and work in progress needs.

func kept(draw drawer) drawer {
	return func(t *rapid.T, m *model.Model) constraint.Constraint { return constraint.Keep(draw(t, m)) }
}

// keptAndWished adds one constraint twice, so that a plan mends it as far as it can.
func keptAndWished(draw drawer) feature {
	return func(t *rapid.T, inst *constraint.Instance) {
		c := draw(t, inst.Model)
		inst.Constraints = append(inst.Constraints, constraint.Keep(c), constraint.Soft(amount(t, 1, 3), c))
	}
}

// crowded puts most VMs on one roomy node, so that degrees start above 1.
func crowded(t *rapid.T, inst *constraint.Instance) {
	m := inst.Model
	r, _ := view.FindResource(m, solvertest.Resource)
	host := solvertest.Node(t, m)
	m.SetOnline(host, true)
	r.SetCapacity(host, 12)
	for _, vm := range solvertest.VMs(t, m) {
		if m.State(vm) == model.Running {
			m.SetRunning(vm, host)
		}
	}
}

// withUnderWay has some VMs or a node be in the middle of an action that suits their state.
func withUnderWay(t *rapid.T, inst *constraint.Instance) {
	m, vms := inst.Model, solvertest.VMs(t, inst.Model)
	for _, vm := range vms[:min(2, len(vms))] {
		at, to := m.Placement(vm), solvertest.Node(t, m)
		a := plan.Action{VM: vm, End: int(amount(t, 1, 3))}
		switch {
		case !m.Online(to):
			continue
		case at.State == model.Ready:
			a.Kind, a.Node = plan.BootVM, to
		case at.State == model.Sleeping:
			a.Kind, a.From, a.To = plan.ResumeVM, at.Host, to
		case at.Host == to:
			a.Kind, a.Node = plan.ShutdownVM, to
		default:
			a.Kind, a.From, a.To = plan.MigrateVM, at.Host, to
		}
		if a.Kind == plan.MigrateVM && amount(t, 0, 5) == 5 {
			a.Post = []plan.Event{{Kind: plan.AllocateEvent, VM: vm, Resource: solvertest.Resource, Amount: 3}}
		}
		inst.UnderWay = append(inst.UnderWay, a)
		if amount(t, 0, 3) < 3 { // most of what was drawn for it would now be refused
			inst.Constraints = slices.DeleteFunc(inst.Constraints, func(c constraint.Constraint) bool { return isAbout(c, vm) })
		}
	}
	if n := solvertest.Node(t, m); !m.Online(n) {
		inst.UnderWay = append(inst.UnderWay, plan.Action{Kind: plan.BootNode, Node: n, End: int(amount(t, 1, 3))})
	}
}

func isAbout(c constraint.Constraint, vm model.VM) bool {
	switch rule := c.(type) {
	case constraint.StateRule:
		return rule.VM == vm
	case constraint.Scoped:
		vms, _ := rule.Scope()
		return vms.Contains(vm)
	}
	return false
}

// withOverload shrinks a node, and lets some keep their overloads.
func withOverload(t *rapid.T, inst *constraint.Instance) {
	r, _ := view.FindResource(inst.Model, solvertest.Resource)
	r.SetCapacity(solvertest.Node(t, inst.Model), amount(t, 0, 2))
	inst.Constraints = append(inst.Constraints, constraint.AllowOverload(solvertest.Nodes(t, inst.Model)...))
}

func withFailure(t *rapid.T, inst *constraint.Instance) {
	*inst = inst.Fail(solvertest.Node(t, inst.Model))
}

// withUsage adds a measure that nodes are past the capacity of.
func withUsage(t *rapid.T, inst *constraint.Instance) {
	usage := view.NewUsage("busy", amount(t, 1, 3), 2)
	usage.SetConsumption(solvertest.VM(t, inst.Model), amount(t, 0, 9))
	inst.Model.Attach(usage)
}

func withOrderedObjectives(t *rapid.T, inst *constraint.Instance) {
	withBalance(t, inst)
	parts := []constraint.Objective{
		constraint.MinimizeMoves{Except: vmSet(t, inst.Model)}, constraint.Wishes{}, inst.Objective, constraint.MinimizeMigrations{},
	}
	if rapid.Bool().Draw(t, "consolidates") {
		parts[2] = constraint.MinimizeOnlineNodes{}
	}
	parts = rapid.Permutation(parts).Draw(t, "order")[:amount(t, 1, 4)]
	if rapid.Bool().Draw(t, "ends with time") {
		parts = append(parts, constraint.MinimizeMTTR{})
	}
	inst.Objective = constraint.InOrder(parts...)
}

func TestEachKeptConstraint(t *testing.T) {
	t.Run("alone", func(t *testing.T) {
		runEach(t, wishable(), func(draw drawer) feature { return all(sometimes(crowded), several(1, 2, kept(draw))) })
	})
	t.Run("wished too", func(t *testing.T) {
		runEach(t, wishable(), func(draw drawer) feature { return all(crowded, keptAndWished(draw)) })
	})
	t.Run("as a wish", func(t *testing.T) {
		runEach(t, wishable(), func(draw drawer) feature { return all(sometimes(crowded), several(1, 1, soft(kept(draw)))) })
	})
}

func TestEachFault(t *testing.T) {
	faults := map[string]feature{"underWay": withUnderWay, "overload": withOverload, "failure": withFailure, "usage": withUsage}
	t.Run("alone", func(t *testing.T) { runEach(t, faults, func(f feature) feature { return all(f, anyObjective) }) })
	t.Run("constrained", func(t *testing.T) {
		runEach(t, faults, func(f feature) feature { return all(f, several(1, 2, anyOf(builtIn()))) })
	})
	t.Run("graded", func(t *testing.T) {
		runEach(t, faults, func(f feature) feature {
			return all(f, several(0, 2, kept(anyOf(wishable()))), several(0, 2, soft(anyOf(wishable()))))
		})
	})
}

func TestOperatorsMixes(t *testing.T) {
	runEach(t, map[string]feature{
		"ordered":   all(sometimes(withUsage), several(0, 2, soft(anyOf(wishable()))), withOrderedObjectives),
		"stopOvers": all(withStopOvers, several(1, 1, kept(anyOf(wishable()))), several(0, 1, soft(anyOf(wishable())))),
		"anything": all(sometimes(crowded), sometimes(withOverload), sometimes(withNetwork), sometimes(withClones), sometimes(withMemory),
			sometimes(withUnderWay), sometimes(keptAndWished(anyOf(wishable()))), withOrderedObjectives),
	}, func(f feature) feature { return f })
}

func TestAConflictNamesWhatTheActionsUnderWayBreak(t *testing.T) {
	s := newSite(10, 10, 10)
	a, b, large := s.vm("a", 1, 4), s.vm("b", 2, 4), s.vm("large", 3, 8)
	for want, test := range map[string]struct {
		to   model.Node
		rule constraint.Constraint
	}{
		"spread(a, b) is broken": {s.n[2], constraint.Continuous(constraint.Spread(a, b))},
		"n3":                     {s.n[3], constraint.Root(large)},
	} {
		inst := s.with(test.rule)
		inst.UnderWay = []plan.Action{{Kind: plan.MigrateVM, VM: a, From: s.n[1], To: test.to, End: 5}}
		assert.Regexp(t, "the actions under way bring that about by themselves: .*"+regexp.QuoteMeta(want), conflictOf(t, inst).String())
	}
}

func TestAResizeWaitsForTheActionUnderWay(t *testing.T) {
	const reason = "preserve(a, mem, 6) must wait until the VM's action under way has ended"
	s := newSite(10, 10)
	a := s.vm("a", 1, 4)
	inst := s.with(constraint.Preserve(a, "mem", 6))
	inst.UnderWay = []plan.Action{{Kind: plan.MigrateVM, VM: a, From: s.n[1], To: s.n[2], End: 5}}
	assert.Equal(t, reason, conflictOf(t, inst).String())

	s.SetReady(a)
	inst.UnderWay = []plan.Action{{Kind: plan.BootVM, VM: a, Node: s.n[1], End: 5}}
	conflict := conflictOf(t, inst)
	assert.Equal(t, reason, conflict.Reason)
	assert.Contains(t, conflict.String(), "a has 4 of mem at the end")
}

func TestAConflictBlamesAnActionUnderWayOnce(t *testing.T) {
	s := newSite(10, 10)
	vm := s.vm("a", 1, 4)
	for want, test := range map[string]struct {
		action plan.Action
		rule   constraint.Constraint
	}{
		"running(a) contradicts an action under way, which leaves a ready": {
			plan.Action{Kind: plan.ShutdownVM, VM: vm, Node: s.n[1], End: 5}, constraint.Running(vm),
		},
		"a has an action under way, and may not end where that takes it, given ban(a, {n2})": {
			plan.Action{Kind: plan.MigrateVM, VM: vm, From: s.n[1], To: s.n[2], End: 5}, constraint.Ban(vm, s.n[2]),
		},
	} {
		inst := s.with(test.rule)
		inst.UnderWay = []plan.Action{test.action}
		assert.Equal(t, want, conflictOf(t, inst).String())
	}
}
