package script

import (
	"errors"
	"fmt"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
)

type builder = func(Args) ([]constraint.Constraint, error)

func builtinCalls() []Call {
	call := func(name string, build builder, params ...Param) Call {
		return Call{Name: name, Params: params, Build: build}
	}
	alwaysContinuous := func(name string, build builder, params ...Param) Call {
		return Call{Name: name, Params: params, Build: build, AlwaysContinuous: true}
	}
	return []Call{
		call("running", perVM(constraint.Running), VMs),
		call("ready", perVM(constraint.Ready), VMs),
		call("sleeping", perVM(constraint.Sleeping), VMs),
		call("killed", perVM(constraint.Killed), VMs),
		call("noDelay", perVM(constraint.NoDelay), VMs),
		call("online", perNode(constraint.Online), Nodes),
		call("offline", perNode(constraint.Offline), Nodes),
		call("preserve", preserve, VMs, String, Integer),
		call("runningCapacity", runningCapacity, Nodes, Integer),
		call("ban", ban, VMs, Nodes),
		call("fence", fence, VMs, Nodes),
		call("spread", spread, VMs),
		call("gather", gather, VMs),
		call("lonely", lonely, VMs),
		call("among", among, VMs, NodeGroups),
		call("split", split, VMGroups),
		call("splitAmong", splitAmong, VMGroups, NodeGroups),
		call("overbook", overbook, Nodes, String, Number),
		call("resourceCapacity", resourceCapacity, Nodes, String, Integer),
		call("maxOnline", maxOnline, Nodes, Integer),
		alwaysContinuous("root", perVM(constraint.Root), VMs),
		alwaysContinuous("quarantine", perNode(constraint.Quarantine), Nodes),
		alwaysContinuous("seq", seq, VMs),
		alwaysContinuous("sync", ofSeveral(constraint.Sync), VMs),
		alwaysContinuous("serialize", ofSeveral(constraint.Serialize), VMs),
		alwaysContinuous("before", precedence, VMs, VMs),
		alwaysContinuous("before", deadline, VMs, String),

		call("spreadAcross", spreadAcross, VMs, NodeGroups, Integer),
		alwaysContinuous("concurrentMigrations", concurrentMigrations, Integer, Integer),
		alwaysContinuous("concurrentMigrations", oneMigrationLimit, String, Integer),
		alwaysContinuous("migrationBudget", migrationBudget, Integer),
		alwaysContinuous("soft", soft, Integer, Constraints),
	}
}

func (a Args) mode() constraint.Mode { return constraint.Mode{Continuous: a.Continuous} }

func one(c constraint.Constraint) ([]constraint.Constraint, error) {
	return []constraint.Constraint{c}, nil
}

func each[E any, C constraint.Constraint](list []E, rule func(E) C) ([]constraint.Constraint, error) {
	made := make([]constraint.Constraint, len(list))
	for i, e := range list {
		made[i] = rule(e)
	}
	return made, nil
}

func perVM[C constraint.Constraint](rule func(model.VM) C) builder {
	return func(a Args) ([]constraint.Constraint, error) { return each(a.VMList(0), rule) }
}

func perNode[C constraint.Constraint](rule func(model.Node) C) builder {
	return func(a Args) ([]constraint.Constraint, error) { return each(a.Nodes(0).Elements(), rule) }
}

func ofSeveral[C constraint.Constraint](rule func(...model.VM) C) builder {
	return func(a Args) ([]constraint.Constraint, error) {
		if a.VMs(0).Len() < 2 {
			return nil, errors.New("it takes at least two VMs")
		}
		return one(rule(a.VMList(0)...))
	}
}

func preserve(a Args) ([]constraint.Constraint, error) {
	return each(a.VMList(0), func(v model.VM) constraint.PreserveRule {
		return constraint.PreserveRule{VM: v, Resource: a.String(1), Amount: a.Integer(2)}
	})
}

func runningCapacity(a Args) ([]constraint.Constraint, error) {
	return one(constraint.RunningCapacityRule{Nodes: a.Nodes(0), Amount: a.Integer(1)})
}

func ban(a Args) ([]constraint.Constraint, error) {
	nodes := a.Nodes(1)
	return each(a.VMList(0), func(v model.VM) constraint.BanRule {
		return constraint.BanRule{VM: v, Nodes: nodes, Mode: a.mode()}
	})
}

func fence(a Args) ([]constraint.Constraint, error) {
	nodes := a.Nodes(1)
	return each(a.VMList(0), func(v model.VM) constraint.FenceRule {
		return constraint.FenceRule{VM: v, Nodes: nodes, Mode: a.mode()}
	})
}

func spread(a Args) ([]constraint.Constraint, error) {
	return one(constraint.SpreadRule{VMs: a.VMs(0), Mode: a.mode()})
}

func gather(a Args) ([]constraint.Constraint, error) {
	return one(constraint.GatherRule{VMs: a.VMs(0), Mode: a.mode()})
}

func lonely(a Args) ([]constraint.Constraint, error) {
	return one(constraint.LonelyRule{VMs: a.VMs(0), Mode: a.mode()})
}

func among(a Args) ([]constraint.Constraint, error) {
	return one(constraint.AmongRule{VMs: a.VMs(0), Parts: a.NodeGroups(1), Mode: a.mode()})
}

var errOverlap = errors.New("its groups must not overlap")

func split(a Args) ([]constraint.Constraint, error) {
	if !a.VMGroups(0).Disjoint() {
		return nil, errOverlap
	}
	return one(constraint.SplitRule{Groups: a.VMGroups(0), Mode: a.mode()})
}

func splitAmong(a Args) ([]constraint.Constraint, error) {
	if !a.VMGroups(0).Disjoint() || !a.NodeGroups(1).Disjoint() {
		return nil, errOverlap
	}
	return one(constraint.SplitAmongRule{Groups: a.VMGroups(0), Parts: a.NodeGroups(1), Mode: a.mode()})
}

func overbook(a Args) ([]constraint.Constraint, error) {
	if a.Number(2) < 1 {
		return nil, fmt.Errorf("the ratio must be at least 1, not %v", a.Number(2))
	}
	return each(a.Nodes(0).Elements(), func(n model.Node) constraint.OverbookRule {
		return constraint.OverbookRule{Node: n, Resource: a.String(1), Ratio: a.Number(2), Mode: a.mode()}
	})
}

func resourceCapacity(a Args) ([]constraint.Constraint, error) {
	return one(constraint.ResourceCapacityRule{Nodes: a.Nodes(0), Resource: a.String(1), Amount: a.Integer(2), Mode: a.mode()})
}

func maxOnline(a Args) ([]constraint.Constraint, error) {
	return one(constraint.MaxOnlineRule{Nodes: a.Nodes(0), Amount: a.Integer(1), Mode: a.mode()})
}

func seq(a Args) ([]constraint.Constraint, error) {
	vms := a.VMList(0)
	if len(vms) > a.VMs(0).Len() {
		return nil, errors.New("a VM comes twice")
	}
	return one(constraint.SeqRule{VMs: vms})
}

func precedence(a Args) ([]constraint.Constraint, error) {
	firsts, seconds := a.VMList(0), a.VMList(1)
	if int64(len(firsts))*int64(len(seconds)) > maxMembers {
		return nil, errMembers
	}
	var made []constraint.Constraint
	for _, first := range firsts {
		for _, second := range seconds {
			made = append(made, constraint.PrecedenceRule{First: first, Second: second})
		}
	}
	return made, nil
}

func deadline(a Args) ([]constraint.Constraint, error) {
	if _, err := (constraint.DeadlineRule{Timestamp: a.String(1)}).Seconds(time.Unix(0, 0)); err != nil {
		return nil, err
	}
	return each(a.VMList(0), func(v model.VM) constraint.DeadlineRule {
		return constraint.DeadlineRule{VM: v, Timestamp: a.String(1)}
	})
}

func spreadAcross(a Args) ([]constraint.Constraint, error) {
	if !a.NodeGroups(1).Disjoint() {
		return nil, errOverlap
	}
	return one(constraint.SpreadAcrossRule{VMs: a.VMs(0), Parts: a.NodeGroups(1), Max: a.Integer(2), Mode: a.mode()})
}

func concurrentMigrations(a Args) ([]constraint.Constraint, error) {
	return one(constraint.ConcurrentMigrationsRule{PerNode: a.Integer(0), Total: a.Integer(1)})
}

func oneMigrationLimit(a Args) ([]constraint.Constraint, error) {
	switch a.String(0) {
	case "perNode":
		return one(constraint.ConcurrentMigrationsRule{PerNode: a.Integer(1), Total: constraint.NoLimit})
	case "total":
		return one(constraint.ConcurrentMigrationsRule{PerNode: constraint.NoLimit, Total: a.Integer(1)})
	}
	return nil, fmt.Errorf(`the limit is "perNode" or "total", not %q`, a.String(0))
}

func migrationBudget(a Args) ([]constraint.Constraint, error) {
	return one(constraint.MigrationBudgetRule{Amount: a.Integer(0)})
}

func soft(a Args) ([]constraint.Constraint, error) {
	if a.Integer(0) < 1 {
		return nil, errors.New("the weight must be at least 1")
	}
	return each(a.Constraints(1), func(c constraint.Constraint) constraint.SoftRule {
		return constraint.SoftRule{Weight: a.Integer(0), Constraint: c}
	})
}
