package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reseat-go/reseat/plan"
)

const (
	// lookPeriod is the time between two looks at an action.
	lookPeriod = time.Second
	// vmPatience is how long a platform has to show a VM where it says that it is.
	vmPatience = 30 * time.Second
	// nodePatience is how long a node has to answer, once it has been told to boot.
	nodePatience = 15 * time.Minute
)

// stage is how far an action has come, to judge by the cluster.
type stage uint8

const (
	unclear stage = iota
	undone        // all is as it was before
	moving
	finished
)

// sighting is what one look at the cluster shows of an action.
type sighting struct {
	stage   stage
	account string
}

// Settle finds out what became of an action whose outcome is unknown, as after a
// kill, and waits for a migration that is still under way. If the cluster does not
// tell, its error wraps [plan.ErrOutcomeUnknown].
func (d *Driver) Settle(ctx context.Context, step plan.Step) (done bool, err error) {
	o := d.operation(step.Action)
	if o.takesNodeDown() {
		return false, fmt.Errorf("the state of %s does not show it, so %w", o.Node, plan.ErrOutcomeUnknown)
	}
	ctx, cancel := d.withTimeout(ctx)
	defer cancel()
	seen, err := d.awaitRest(ctx, step, o)
	switch {
	case err != nil:
		return false, fmt.Errorf("%w, and %s, so %w", err, seen.account, plan.ErrOutcomeUnknown)
	case seen.stage == finished:
		return true, nil
	case seen.stage == undone && d.platform.Can(o): // the fallback's command may be running yet
		return false, nil
	}
	return false, fmt.Errorf("%s, so %w", seen.account, plan.ErrOutcomeUnknown)
}

// Await implements [plan.Awaiter], for a migration that someone else started.
func (d *Driver) Await(ctx context.Context, step plan.Step) error {
	if o := d.operation(step.Action); o.VM.MovingTo != o.To {
		return nil // it had ended before the plan was checked, against where it left its VM
	}
	done, err := d.Settle(ctx, step)
	if err == nil && !done {
		return errors.New("it was under way, and has been given up")
	}
	return err
}

// awaitRest looks at an action until it is not moving, or there is cause to stop.
// Nodes are not read at one instant, so a VM that changes hands may seem paused or
// lost for a moment. It takes two looks to say that it has not arrived.
func (d *Driver) awaitRest(ctx context.Context, step plan.Step, o Operation) (sighting, error) {
	for before := moving; ; {
		seen := d.look(ctx, o)
		switch seen.stage {
		case moving:
			d.report(step, Progress{Note: seen.account})
		case finished, before:
			return seen, nil
		}
		before = seen.stage
		if err := pause(ctx, plan.Stopping(ctx)); err != nil {
			return seen, err
		}
	}
}

// confirm looks at an action that is said to be over until the cluster agrees.
func (d *Driver) confirm(ctx context.Context, step plan.Step, o Operation) error {
	patience, stopping := vmPatience, (<-chan struct{})(nil)
	if o.Kind.OnNode() { // too long a wait for someone who has pressed Ctrl-C
		patience, stopping = nodePatience, plan.Stopping(ctx)
	}
	for deadline := time.Now().Add(patience); ; {
		seen := d.look(ctx, o)
		if seen.stage == finished {
			d.isBack(o.Node)
			return nil
		}
		d.report(step, Progress{Note: seen.account})
		if seen.stage == moving {
			deadline = time.Now().Add(patience)
		}
		if time.Now().After(deadline) || pause(ctx, stopping) != nil {
			return fmt.Errorf("it was said to be over, but %s, so %w", seen.account, plan.ErrOutcomeUnknown)
		}
	}
}

func pause(ctx context.Context, stopping <-chan struct{}) error {
	select {
	case <-time.After(lookPeriod):
		return nil
	case <-stopping:
		return errors.New("the run is stopping")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// look is not cut short by ctx: an action that is out of time may still have finished.
func (d *Driver) look(ctx context.Context, o Operation) sighting {
	nodes := []string{o.Node}
	if o.Kind == plan.MigrateVM {
		nodes = []string{o.To, o.From}
	}
	now, err := d.platform.Read(context.WithoutCancel(ctx), nodes...)
	switch {
	case err != nil:
		return sighting{unclear, "the cluster cannot be read (" + err.Error() + ")"}
	case !answers(now, nodes[0]):
		return sighting{unclear, nodes[0] + " does not answer"}
	case o.Kind.OnNode():
		return d.lookAtNode(now, o.Node)
	}
	return lookAtVM(now, o, nodes[0])
}

// lookAtNode does not take a node for back while the platform has it in a maintenance of the run's making.
func (d *Driver) lookAtNode(now *Cluster, node string) sighting {
	inMaintenance := func(n Node) bool { return n.Name == node && n.State == Maintenance }
	if slices.ContainsFunc(now.Nodes, inMaintenance) && !slices.ContainsFunc(d.start.Nodes, inMaintenance) {
		return sighting{unclear, node + " is still in maintenance"}
	}
	return sighting{stage: finished}
}

func lookAtVM(now *Cluster, o Operation, target string) sighting {
	i := slices.IndexFunc(now.VMs, func(vm VM) bool {
		if o.VM.ID != "" { // a name may depend on which namesakes were read
			return vm.ID == o.VM.ID
		}
		return vm.Name == o.VM.Name
	})
	switch {
	case i < 0 && o.Kind == plan.MigrateVM:
		return sighting{unclear, fmt.Sprintf("%s is seen on neither %s nor %s", o.VM.Name, o.From, o.To)}
	case i < 0:
		return sighting{undone, o.VM.Name + " is not on " + target}
	}
	switch vm := now.VMs[i]; {
	case vm.MovingTo != "":
		return sighting{moving, o.VM.Name + " is migrating to " + vm.MovingTo}
	case vm.Paused:
		return sighting{unclear, o.VM.Name + " is paused on " + vm.Node}
	case vm.State == Running && vm.Node == target:
		return sighting{stage: finished}
	case vm.State == Running && vm.Node == o.From && answers(now, o.From):
		return sighting{undone, o.VM.Name + " still runs on " + vm.Node}
	case vm.State != Running && o.Kind != plan.MigrateVM:
		return sighting{undone, o.VM.Name + " does not run"}
	default:
		return sighting{unclear, fmt.Sprintf("%s is %v on %s", o.VM.Name, vm.State, vm.Node)}
	}
}
