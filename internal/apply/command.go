package apply

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/reseat-go/reseat/internal/process"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

const (
	// exitUnknown is how a command says that it cannot tell whether its action
	// took place. It is also the exit code of timeout(1).
	exitUnknown = 124
	// From exitKilled up, a shell reports a child that a signal killed, and ssh a lost connection.
	exitKilled = 128
	// patience is how long a command that is out of time has to tidy up.
	patience = 5 * time.Second
)

// Command is a [plan.Driver] that runs the user's command for each action.
type Command struct {
	Words          []string      // the program and its arguments
	Names          *model.Model  // names the VMs and the nodes
	Timeout        time.Duration // for each action, or 0 for none
	Stdout, Stderr *os.File
}

// Do implements plan.Driver. Its error wraps plan.ErrOutcomeUnknown unless the
// command said that it changed nothing, or could not be started.
func (c Command) Do(ctx context.Context, step plan.Step) error {
	text, err := json.MarshalAction(step.Action)
	if err != nil {
		return err
	}
	text = bytes.TrimSpace(text)
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("it had not ended after %v", c.Timeout))
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, c.Words[0], c.Words[1:]...)
	cmd.Env = slices.Concat(os.Environ(), c.variables(step), []string{"RESEAT_JSON=" + string(text)})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(text, '\n')), c.Stdout, c.Stderr
	process.Detach(cmd)
	var cutShort error
	cmd.Cancel = func() error {
		cutShort = context.Cause(ctx)
		return process.Terminate(cmd.Process, patience)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = cmd.Wait()
	switch code := cmd.ProcessState.ExitCode(); {
	case cutShort != nil: // whatever it then exits with
		return fmt.Errorf("%w, so %w", cutShort, plan.ErrOutcomeUnknown)
	case code == 0:
		return nil
	case code < 0, code == exitUnknown, code >= exitKilled:
		return fmt.Errorf("%w, so %w", err, plan.ErrOutcomeUnknown)
	}
	return err
}

// Await implements plan.Awaiter. A command cannot wait for what it did not start, so
// the caller must have made sure that the action has ended, or that nothing depends on it.
func (Command) Await(context.Context, plan.Step) error { return nil }

// variables sets every variable, empty if the action has no use for it, so that
// none is inherited.
func (c Command) variables(step plan.Step) []string {
	const noVM model.VM = -1
	a := step.Action
	vm, replaced, node, from, to := a.VM, noVM, model.NoNode, model.NoNode, model.NoNode
	var bandwidth, amount string
	switch a.Kind {
	case plan.BootNode, plan.ShutdownNode, plan.MaintainNode:
		vm, node = noVM, a.Node
	case plan.MigrateVM, plan.SuspendVM, plan.ResumeVM:
		from, to = a.From, a.To
	case plan.Allocate:
		node, amount = a.Node, strconv.FormatInt(a.Amount, 10)
	case plan.BootVM, plan.ShutdownVM, plan.KillVM:
		node = a.Node
	case plan.ForgeVM:
	}
	if a.Bandwidth != 0 {
		bandwidth = strconv.FormatInt(a.Bandwidth, 10)
	}
	for _, e := range slices.Concat(a.Pre, a.Post) {
		if e.Kind == plan.SubstituteEvent {
			replaced = e.VM
		}
	}
	return slices.Concat(
		[]string{
			"RESEAT_INDEX=" + strconv.Itoa(step.Index), "RESEAT_ACTION=" + a.Kind.String(),
			"RESEAT_BANDWIDTH=" + bandwidth, "RESEAT_RESOURCE=" + a.Resource, "RESEAT_AMOUNT=" + amount,
		},
		elementVariables("RESEAT_VM", vm, c.Names.VMName),
		elementVariables("RESEAT_REPLACES", replaced, c.Names.VMName),
		elementVariables("RESEAT_NODE", node, c.Names.NodeName),
		elementVariables("RESEAT_FROM", from, c.Names.NodeName),
		elementVariables("RESEAT_TO", to, c.Names.NodeName),
	)
}

// elementVariables gives the id and the name of an element, or nothing for a negative id.
func elementVariables[E model.Element](variable string, e E, name func(E) string) []string {
	if e < 0 {
		return []string{variable + "=", variable + "_NAME="}
	}
	return []string{variable + "=" + strconv.Itoa(int(e)), variable + "_NAME=" + name(e)}
}
