package constraint_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

func TestValidateNamesTheRuleAndTheCause(t *testing.T) {
	const noVM, noNode = ": the model lacks vm#9", ": the model lacks node#9"
	const noAmount = ": -1 is not between 0 and 1000000000000"
	for want, rule := range map[string]constraint.Constraint{
		"running(vm#9)" + noVM:                              constraint.Running(9),
		"killed(vm#-1): the model lacks vm#-1":              constraint.Killed(-1),
		"State(7)(a): there is no such state":               constraint.StateRule{State: 7},
		"offline(node#9)" + noNode:                          constraint.Offline(9),
		"continuous ban(a, {n0, node#9})" + noNode:          constraint.Continuous(constraint.Ban(a, 9, n0)),
		"fence(vm#9, {})" + noVM:                            constraint.Fence(9),
		"root(vm#9)" + noVM:                                 constraint.Root(9),
		"quarantine(node#9)" + noNode:                       constraint.Quarantine(9),
		"discrete spread(a, vm#9)" + noVM:                   constraint.Discrete(constraint.Spread(a, 9)),
		"gather(a, b, c, idle and 3 more)" + noVM:           constraint.Gather(0, 1, 2, 3, 4, 9, 10),
		"lonely(vm#9)" + noVM:                               constraint.Lonely(9),
		"split({a, b}, {b}): b is in two groups":            constraint.Split(vms{a, b}, vms{b}),
		"among({a}, [{n0}, {node#9}])" + noNode:             constraint.Among(vms{a}, nodes{n0}, nodes{9}),
		"splitAmong([{vm#9}], [])" + noVM:                   constraint.SplitAmong([]vms{{9}}, nil),
		"spreadAcross({a}, [{n0}], max -1): max" + noAmount: constraint.SpreadAcross(vms{a}, -1, nodes{n0}),
		"preserve(a, mem, -1): amount" + noAmount:           constraint.Preserve(a, "mem", -1),
		"runningCapacity({n0}, -1): amount" + noAmount:      constraint.RunningCapacity(-1, n0),
		"maxOnline({node#9}, 1)" + noNode:                   constraint.MaxOnline(1, 9),
		"migrationBudget(-1): amount" + noAmount:            constraint.MigrationBudget(-1),
		"seq(a, b, a): a is listed twice":                   constraint.Seq(a, b, a),
		"precedence(a, vm#9)" + noVM:                        constraint.Precedence(a, 9),
		"serialize(vm#9)" + noVM:                            constraint.Serialize(9),
		"sync(vm#9)" + noVM:                                 constraint.Sync(9),
		"noDelay(vm#9)" + noVM:                              constraint.NoDelay(9),
		"deadline(vm#9, +00:00:01)" + noVM:                  constraint.Deadline(9, "+00:00:01"),
		"soft(1, root(vm#9))" + noVM:                        constraint.Soft(1, constraint.Root(9)),
		"soft(1): it holds no constraint":                   constraint.Soft(1, nil),
		"constraint 1: it is nil":                           nil,

		"ready(vm#9)" + noVM + ", and forging it needs the attribute template":                                constraint.Ready(9),
		`resourceCapacity({n0}, ram, 1): the model has no resource "ram"; it has "mem"`:                       constraint.ResourceCapacity("ram", 1, n0),
		"overbook(n0, mem, NaN): the ratio must be between 1 and 1000000000000":                               constraint.Overbook(n0, "mem", math.NaN()),
		"overbook(n0, mem, 1e+12): it makes the capacity more than 1000000000000":                             constraint.Overbook(n0, "mem", 1e12),
		"concurrentMigrations(-2 per node): perNode: -2 is not between 0 and 1000000000000":                   constraint.ConcurrentMigrations(-2, constraint.NoLimit),
		"soft(0, root(a)): the weight must be between 1 and 1000000000000":                                    constraint.Soft(0, constraint.Root(a)),
		"soft(1, soft(1, root(a))): it is a wish already":                                                     constraint.Soft(1, constraint.Soft(1, constraint.Root(a))),
		"soft(1, running(a)): a VM's state, a preserve, an overbook and an allowed overload cannot be wishes": constraint.Soft(1, constraint.Running(a)),
		`deadline(a, 5m): "5m" is neither an offset, like "+00:05:00", nor a time of day, like "23:30:00"`:    constraint.Deadline(a, "5m"),
	} {
		var fault *constraint.RuleError
		require.ErrorAs(t, instance{Model: cluster(t), Constraints: rules{constraint.Root(a), rule}}.Validate(), &fault, want)
		assert.Equal(t, 1, fault.Constraint)
		assert.EqualError(t, fault, want)
	}
}

func TestValidateTheRest(t *testing.T) {
	attribute := func(name string, value model.Value) func(*instance) {
		return func(inst *instance) { inst.Model.VMAttributes().Set(b, name, value) }
	}
	balance := func(tolerance float64, resources ...string) func(*instance) {
		return func(inst *instance) { inst.Objective = constraint.Balance{Resources: resources, Tolerance: tolerance} }
	}
	for want, setUp := range map[string]func(*instance){
		"the instance has no model":                                  func(inst *instance) { inst.Model = nil },
		"it cannot be negative":                                      func(inst *instance) { inst.MaxEnd = -1 },
		"a is on off, which is offline":                              func(inst *instance) { inst.Model.SetRunning(a, off) },
		`attribute clone of b is "yes"; it must be a boolean`:        attribute("clone", model.String("yes")),
		"attribute template of b is 3; it must be a string":          attribute("template", model.Int(3)),
		"attribute migrate of b is 2.0; it must be a whole number":   attribute("migrate", model.Float(2)),
		"balance(tolerance 0): it names no resource":                 balance(0),
		`the resource "mem" is listed twice`:                         balance(0, "mem", "mem"),
		"balance(mem, tolerance 5): the tolerance must be between 0": balance(5, "mem"),
		"soft(1, offline(n3)) would leave the mean open": func(inst *instance) {
			balance(0, "mem")(inst)
			inst.Constraints = rules{constraint.Soft(1, constraint.Offline(n3))}
		},
	} {
		inst := instance{Model: cluster(t)}
		setUp(&inst)
		assert.ErrorContains(t, inst.Validate(), want)
	}
}

func TestConstraintsMayNameAVMThatIsKilledOrToForge(t *testing.T) {
	inst := instance{Model: cluster(t), Constraints: rules{constraint.Spread(a, 8, 9), constraint.Killed(8), constraint.Ready(9)}}
	inst.Model.VMAttributes().Set(9, "template", model.String("debian"))
	assert.NoError(t, inst.Validate())
}
