package json

import (
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/model"
)

func rule[C constraint.Constraint](id string, fields func(*Fields, *C)) codec[constraint.Constraint] {
	return byValue[constraint.Constraint](id, fields)
}

func constraintCodecs() []codec[constraint.Constraint] {
	return []codec[constraint.Constraint]{
		stateCodec(model.Running), stateCodec(model.Ready), stateCodec(model.Sleeping), stateCodec(model.Killed),
		powerCodec("online", true), powerCodec("offline", false),

		rule("ban", func(f *Fields, c *constraint.BanRule) {
			f.VM("vm", &c.VM)
			f.NodeSet("nodes", &c.Nodes)
			mode(f, &c.Mode)
		}),
		rule("fence", func(f *Fields, c *constraint.FenceRule) {
			f.VM("vm", &c.VM)
			f.NodeSet("nodes", &c.Nodes)
			mode(f, &c.Mode)
		}),
		rule("root", func(f *Fields, c *constraint.RootRule) { f.VM("vm", &c.VM) }),
		rule("quarantine", func(f *Fields, c *constraint.QuarantineRule) { f.Node("node", &c.Node) }),
		rule("spread", func(f *Fields, c *constraint.SpreadRule) {
			f.VMSet("vms", &c.VMs)
			mode(f, &c.Mode)
		}),
		rule("gather", func(f *Fields, c *constraint.GatherRule) {
			f.VMSet("vms", &c.VMs)
			mode(f, &c.Mode)
		}),
		rule("lonely", func(f *Fields, c *constraint.LonelyRule) {
			f.VMSet("vms", &c.VMs)
			mode(f, &c.Mode)
		}),
		rule("among", func(f *Fields, c *constraint.AmongRule) {
			f.VMSet("vms", &c.VMs)
			f.NodeGroups("parts", &c.Parts)
			mode(f, &c.Mode)
		}),
		rule("split", func(f *Fields, c *constraint.SplitRule) {
			f.VMGroups("parts", &c.Groups)
			mode(f, &c.Mode)
		}),
		rule("splitAmong", func(f *Fields, c *constraint.SplitAmongRule) {
			f.VMGroups("vParts", &c.Groups)
			f.NodeGroups("pParts", &c.Parts)
			mode(f, &c.Mode)
		}),

		rule("preserve", func(f *Fields, c *constraint.PreserveRule) {
			f.VM("vm", &c.VM)
			f.Text("rc", &c.Resource)
			f.Amount("amount", &c.Amount)
		}),
		rule("overbook", func(f *Fields, c *constraint.OverbookRule) {
			f.Node("node", &c.Node)
			f.Text("rc", &c.Resource)
			f.Float("ratio", &c.Ratio)
			mode(f, &c.Mode)
		}),
		rule("resourceCapacity", func(f *Fields, c *constraint.ResourceCapacityRule) {
			f.NodeSet("nodes", &c.Nodes)
			f.Text("rc", &c.Resource)
			f.Amount("amount", &c.Amount)
			mode(f, &c.Mode)
		}),
		rule("runningCapacity", func(f *Fields, c *constraint.RunningCapacityRule) {
			f.NodeSet("nodes", &c.Nodes)
			f.Amount("amount", &c.Amount)
		}),
		rule("maxOnline", func(f *Fields, c *constraint.MaxOnlineRule) {
			f.NodeSet("nodes", &c.Nodes)
			f.Amount("amount", &c.Amount)
			mode(f, &c.Mode)
		}),

		rule("seq", func(f *Fields, c *constraint.SeqRule) { f.VMs("vms", &c.VMs) }),
		rule("noDelay", func(f *Fields, c *constraint.NoDelayRule) {
			f.VM("vm", &c.VM)
			noMode(f)
		}),
		rule("Deadline", func(f *Fields, c *constraint.DeadlineRule) {
			f.VM("vm", &c.VM)
			f.Text("timestamp", &c.Timestamp)
			noMode(f)
		}),
		rule("Precedence", func(f *Fields, c *constraint.PrecedenceRule) {
			f.VM("vm1", &c.First)
			f.VM("vm2", &c.Second)
			noMode(f)
		}),
		rule("Serialize", func(f *Fields, c *constraint.SerializeRule) {
			f.VMSet("vms", &c.VMs)
			noMode(f)
		}),
		rule("Sync", func(f *Fields, c *constraint.SyncRule) {
			f.VMSet("vms", &c.VMs)
			noMode(f)
		}),

		// BtrPlace has none of the rest.
		rule("soft", func(f *Fields, c *constraint.SoftRule) {
			f.Amount("weight", &c.Weight)
			f.Constraint("constraint", &c.Constraint)
		}),
		rule("keep", func(f *Fields, c *constraint.KeepRule) { f.Constraint("constraint", &c.Constraint) }),
		rule("cordon", func(f *Fields, c *constraint.CordonRule) { f.Node("node", &c.Node) }),
		rule("drain", func(f *Fields, c *constraint.DrainRule) { f.Node("node", &c.Node) }),
		rule("allowOverload", func(f *Fields, c *constraint.AllowOverloadRule) { f.NodeSet("nodes", &c.Nodes) }),
		rule("concurrentMigrations", func(f *Fields, c *constraint.ConcurrentMigrationsRule) {
			limit(f, "perNode", &c.PerNode)
			limit(f, "total", &c.Total)
		}),
		rule("migrationBudget", func(f *Fields, c *constraint.MigrationBudgetRule) { f.Amount("amount", &c.Amount) }),
		rule("failover", func(f *Fields, c *failover.Rule) {
			if f.Optional("parts", c.Domains.Len() > 0) {
				f.NodeGroups("parts", &c.Domains)
			}
		}),
		rule("spreadAcross", func(f *Fields, c *constraint.SpreadAcrossRule) {
			f.VMSet("vms", &c.VMs)
			f.NodeGroups("parts", &c.Parts)
			f.Amount("max", &c.Max)
			mode(f, &c.Mode)
		}),
	}
}

func objectiveCodecs() []codec[constraint.Objective] {
	return []codec[constraint.Objective]{
		byValue[constraint.Objective, constraint.MinimizeMTTR]("minimizeMTTR", nil),
		byValue[constraint.Objective, constraint.MinimizeMigrations]("minimizeMigrations", nil),
		byValue[constraint.Objective, constraint.MinimizeMTTRMigrationScheduling]("minimizeMTTRMigrationScheduling", nil),
		byValue[constraint.Objective, constraint.MinimizeOnlineNodes]("minimizeOnlineNodes", nil),
		byValue[constraint.Objective]("balance", func(f *Fields, o *constraint.Balance) {
			f.Texts("rcs", &o.Resources)
			f.Float("tolerance", &o.Tolerance)
			if f.Optional("weights", len(o.Weights) > 0) {
				f.Value("weights", &o.Weights)
			}
			if f.Optional("leastGain", o.LeastGain != 0) {
				f.Float("leastGain", &o.LeastGain)
			}
			if f.Optional("except", o.Except.Len() > 0) {
				f.NodeSet("except", &o.Except)
			}
		}),
		byValue[constraint.Objective]("minimizeMoves", func(f *Fields, o *constraint.MinimizeMoves) {
			if f.Optional("except", o.Except.Len() > 0) {
				f.VMSet("except", &o.Except)
			}
		}),
		byValue[constraint.Objective, constraint.Wishes]("wishes", nil),
		byValue[constraint.Objective]("inOrder", func(f *Fields, o *constraint.Ordered) { f.Objectives("objectives", &o.Objectives) }),
	}
}

func stateCodec(state model.State) codec[constraint.Constraint] {
	c := rule(state.String(), func(f *Fields, c *constraint.StateRule) {
		c.State = state
		f.VM("vm", &c.VM)
	})
	c.accepts = func(c constraint.Constraint) bool { return c.(constraint.StateRule).State == state }
	return c
}

func powerCodec(id string, online bool) codec[constraint.Constraint] {
	c := rule(id, func(f *Fields, c *constraint.PowerRule) {
		c.Online = online
		f.Node("node", &c.Node)
	})
	c.accepts = func(c constraint.Constraint) bool { return c.(constraint.PowerRule).Online == online }
	return c
}

func mode(f *Fields, m *constraint.Mode) { f.Bool("continuous", &m.Continuous) }

// noMode is for the constraints on which BtrPlace writes a mode that nothing reads.
func noMode(f *Fields) {
	if !f.Reading() {
		mode(f, new(constraint.Mode))
	}
}

func limit(f *Fields, key string, amount *int64) {
	if f.Optional(key, *amount != constraint.NoLimit) {
		f.Amount(key, amount)
	} else {
		*amount = constraint.NoLimit
	}
}
