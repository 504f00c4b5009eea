package cli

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
	"sync"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// commandDriver carries each action out by running the user's command.
type commandDriver struct {
	command        []string
	names          *model.Model
	stdout, stderr io.Writer
}

func (d commandDriver) Do(ctx context.Context, step plan.Step) error {
	text, err := json.MarshalAction(step.Action)
	if err != nil {
		return err
	}
	text = bytes.TrimSpace(text)
	cmd := exec.CommandContext(ctx, d.command[0], d.command[1:]...)
	cmd.Env = slices.Concat(os.Environ(), d.variables(step), []string{"RESEAT_JSON=" + string(text)})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(text, '\n')), d.stdout, d.stderr
	cmd.SysProcAttr = awayFromTerminal()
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
func (d commandDriver) variables(step plan.Step) []string {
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
		elementVariables("RESEAT_VM", vm, d.names.VMName),
		elementVariables("RESEAT_REPLACES", replaced, d.names.VMName),
		elementVariables("RESEAT_NODE", node, d.names.NodeName),
		elementVariables("RESEAT_FROM", from, d.names.NodeName),
		elementVariables("RESEAT_TO", to, d.names.NodeName),
	)
}

// elementVariables gives the id and the name of an element, or nothing for a negative id.
func elementVariables[E model.Element](variable string, e E, name func(E) string) []string {
	if e < 0 {
		return []string{variable + "=", variable + "_NAME="}
	}
	return []string{variable + "=" + strconv.Itoa(int(e)), variable + "_NAME=" + name(e)}
}

// shareOutputs makes a command's outputs safe for several goroutines. Files are
// so already, and a child process inherits them as they are.
func shareOutputs(cmd *cobra.Command) {
	mu := new(sync.Mutex)
	share := func(w io.Writer) io.Writer {
		if _, isFile := w.(*os.File); isFile {
			return w
		}
		if _, shared := w.(sharedWriter); shared {
			return w
		}
		return sharedWriter{mu, w}
	}
	cmd.SetOut(share(cmd.OutOrStdout()))
	cmd.SetErr(share(cmd.ErrOrStderr()))
}

type sharedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (s sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}
