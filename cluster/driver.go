package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reseat-go/reseat/plan"
)

// Driver carries a plan out on a platform. It is a [plan.Driver] that believes only
// what it then reads of the cluster.
type Driver struct {
	// Fallback, if it is not nil, carries out what the platform cannot.
	Fallback plan.Driver
	// Timeout is how long the platform has for an action, or 0 for no limit.
	Timeout time.Duration
	// OnProgress, if it is not nil, is called from several goroutines at once.
	OnProgress func(plan.Step, Progress)

	platform Platform
	plan     *plan.Plan
	start    *Cluster
	vms      map[string]VM

	mu   sync.Mutex
	down map[string]bool // the nodes that this run has taken down, or is about to
}

var _ plan.Awaiter = (*Driver)(nil)

// NewDriver returns the driver of a plan on a platform, which was just read as c.
func NewDriver(platform Platform, c *Cluster, p *plan.Plan) *Driver {
	d := &Driver{platform: platform, plan: p, start: c, vms: make(map[string]VM, len(c.VMs)), down: make(map[string]bool)}
	for _, vm := range c.VMs {
		d.vms[vm.Name] = vm
	}
	return d
}

func (d *Driver) operation(a plan.Action) Operation {
	names, o := d.plan.Origin, Operation{Kind: a.Kind}
	if !a.Kind.OnNode() {
		o.VM = d.vms[names.VMName(a.VM)]
		o.VM.Name = names.VMName(a.VM)
	}
	if a.Kind == plan.MigrateVM {
		o.From, o.To = names.NodeName(a.From), names.NodeName(a.To)
	} else {
		o.Node = names.NodeName(a.Node)
	}
	return o
}

// Can reports whether the platform or the fallback carries an action out.
func (d *Driver) Can(a plan.Action) bool {
	return a.UnderWay || d.Fallback != nil || d.platform.Can(d.operation(a))
}

// Do implements [plan.Driver]. It takes a node down only if no guest runs there and
// the quorum can spare it. It returns nil once it has seen a VM run on its target,
// or a node that was booted or maintained answer.
func (d *Driver) Do(ctx context.Context, step plan.Step) error {
	o := d.operation(step.Action)
	if o.takesNodeDown() {
		if err := d.clearToTakeDown(ctx, o.Node); err != nil {
			return err
		}
	}
	ctx, cancel := d.withTimeout(ctx)
	defer cancel()
	err := d.perform(ctx, step, o)
	switch {
	case o.Kind == plan.ShutdownNode: // a node that is off looks like one that is cut off
		return err
	case err == nil:
		return d.confirm(ctx, step, o)
	case o.Kind.OnNode():
		return err
	}
	// A platform may lose track of an action that succeeds, or fail in tidying up.
	switch seen, _ := d.awaitRest(ctx, step, o); {
	case seen.stage == finished:
		d.report(step, Progress{Note: "it has finished, in spite of an error: " + err.Error()})
		d.Finish(ctx, step)
		return nil
	case seen.stage == moving && !errors.Is(err, plan.ErrOutcomeUnknown):
		return fmt.Errorf("%w, but %s, so %w", err, seen.account, plan.ErrOutcomeUnknown)
	}
	return err
}

// Finish has a platform that is a [Finisher] do what is left of a migration that ended
// unseen. A failure is only reported as progress, since the VM has moved all the same.
func (d *Driver) Finish(ctx context.Context, step plan.Step) {
	finisher, ok := d.platform.(Finisher)
	if !ok || step.Action.Kind != plan.MigrateVM {
		return
	}
	if err := finisher.Finish(context.WithoutCancel(ctx), d.operation(step.Action)); err != nil {
		d.report(step, Progress{Note: err.Error()})
	}
}

func (d *Driver) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d.Timeout, fmt.Errorf("it had not ended after %v", d.Timeout))
}

func (d *Driver) perform(ctx context.Context, step plan.Step, o Operation) error {
	switch {
	case d.platform.Can(o):
		return d.platform.Do(ctx, o, func(p Progress) { d.report(step, p) })
	case d.Fallback != nil:
		return d.Fallback.Do(ctx, step)
	}
	return errors.New("the platform cannot do that")
}

func (d *Driver) report(step plan.Step, p Progress) {
	if d.OnProgress != nil {
		d.OnProgress(step, p)
	}
}

func (o Operation) takesNodeDown() bool {
	return o.Kind == plan.ShutdownNode || o.Kind == plan.MaintainNode
}

// clearToTakeDown reads a node again, since guests come and go while a plan runs.
func (d *Driver) clearToTakeDown(ctx context.Context, node string) error {
	// Two nodes that go down at once must not each count on the other.
	d.mu.Lock()
	defer d.mu.Unlock()
	nodes := []string{node}
	if d.start.Quorum > 0 {
		nodes = nil
	}
	now, err := d.platform.Read(ctx, nodes...)
	if err != nil {
		return fmt.Errorf("looking for guests on %s: %w", node, err)
	}
	if !answers(now, node) {
		return fmt.Errorf("%s cannot be read, so guests may be running there", node)
	}
	var guests []string
	for _, vm := range now.VMs {
		if vm.State == Running && (vm.Node == node || vm.MovingTo == node) {
			guests = append(guests, vm.Name)
		}
	}
	if len(guests) > 0 {
		slices.Sort(guests)
		return fmt.Errorf("%s is not empty: it runs %s", node, strings.Join(guests, ", "))
	}
	left := 0
	for _, n := range now.Nodes {
		if n.answers() && n.Name != node && !d.down[n.Name] {
			left++
		}
	}
	if left < d.start.Quorum {
		return fmt.Errorf("the quorum needs %d nodes, and %d would be left", d.start.Quorum, left)
	}
	d.down[node] = true
	return nil
}

func (d *Driver) isBack(node string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.down, node)
}

func (n Node) answers() bool { return n.State.Online() && n.State != Unreachable }

func answers(c *Cluster, node string) bool {
	return slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Name == node && n.answers() })
}
