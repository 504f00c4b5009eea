package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/reseat-go/reseat/internal/process"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// Command is a [plan.Driver] that runs the user's command for each action.
type Command struct {
	Words          []string     // the program and its arguments
	Names          *model.Model // names the VMs and the nodes
	Stdout, Stderr io.Writer
}

// Do implements plan.Driver.
func (c Command) Do(ctx context.Context, step plan.Step) error {
	text, err := json.MarshalAction(step.Action)
	if err != nil {
		return err
	}
	text = bytes.TrimSpace(text)
	cmd := exec.CommandContext(ctx, c.Words[0], c.Words[1:]...)
	cmd.Env = slices.Concat(os.Environ(), c.variables(step), []string{"RESEAT_JSON=" + string(text)})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(text, '\n')), c.Stdout, c.Stderr
	process.Detach(cmd)
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return fmt.Errorf("%w, so %w", err, plan.ErrOutcomeUnknown)
	}
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil // the action is over, even if its output could not be passed on
	}
	return err
}

// variables sets every variable, empty if the action has no use for it, so that
// none is inherited.
func (c Command) variables(step plan.Step) []string {
	const noVM model.VM = -1
	a := step.Action
	vm, replaced, node, from, to := a.VM, noVM, model.NoNode, model.NoNode, model.NoNode
	var bandwidth, amount string
	switch a.Kind {
	case plan.BootNode, plan.ShutdownNode:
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
