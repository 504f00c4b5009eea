package stack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/plan"
)

// Change is a plan that the solver has made for a cloud as it then was.
type Change struct {
	// Plan has the migrations, and then the shutdowns of the machines that leave
	// or the boot of the instance that comes.
	Plan *plan.Plan
	// Fewest is false if time ran out before the solver could tell that no plan has fewer migrations.
	Fewest bool

	cloud    *Cloud
	revision uint64
	newcomer order
}

func (c *Cloud) newChange(p *plan.Plan) *Change {
	return &Change{Plan: p, Fewest: true, cloud: c, revision: c.revision}
}

// Migrations returns how many migrations the plan has.
func (ch *Change) Migrations() int64 {
	var n int64
	for _, a := range ch.Plan.Actions {
		if a.Kind == plan.MigrateVM {
			n++
		}
	}
	return n
}

// String lists the actions, each after its start and its end.
func (ch *Change) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "plan with %s", english.Count(int(ch.Migrations()), "migration"))
	if !ch.Fewest {
		b.WriteString(" (the fewest found in the time)")
	}
	b.WriteString("\n")
	for line := range strings.Lines(ch.Plan.String()) {
		b.WriteString("  " + line)
	}
	return b.String()
}

// Apply carries out a change. The rack to which an instance goes caches its
// image, as for a create, unless the whole cache is too small. Apply fails if
// the cloud has changed since the plan was made.
func (c *Cloud) Apply(ch *Change) error {
	if ch.cloud != c || ch.revision != c.revision {
		return errors.New("the plan was not made for the cloud as it is now")
	}
	actions := slices.Clone(ch.Plan.Actions)
	slices.SortStableFunc(actions, func(a, b plan.Action) int { return cmp.Compare(a.Start, b.Start) })
	for _, a := range actions {
		switch a.Kind {
		case plan.MigrateVM:
			c.changed(a.From)
			c.arrive(a.VM, c.imageOf(a.VM), a.To)
		case plan.BootVM:
			if err := c.start(a.VM, ch.newcomer, a.Node); err != nil {
				return err
			}
		case plan.ShutdownNode:
			c.uninstall(a.Node)
			c.reconfigured()
		}
	}
	return nil
}
