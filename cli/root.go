// Package cli is the reseat command as a library, so that a program of a few
// lines can be that command with its own plugins in it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/internal/version"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/script"
)

// The exit codes. Scripts depend on them.
const (
	exitBadInput  = 1 // or bad usage
	exitInvalid   = 3 // no plan exists, or the given one is invalid
	exitUndecided = 4
)

// exitError ends a command with another code than exitBadInput. A nil err means
// that the command has already said why.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// answer prints a command's last words, and returns what ends it with that exit code.
func answer(out io.Writer, text string, code int) error {
	if _, err := io.WriteString(out, printable.Text(text)); err != nil || code == 0 {
		return err
	}
	return exitError{code: code}
}

// app is what the commands share.
type app struct {
	plugins     plugin.Plugin // all of them, joined
	codecs      *json.Registry
	ownsProcess bool // and so its signals
}

// Main runs the reseat command with the given plugins, and exits.
func Main(plugins ...plugin.Plugin) {
	delayGarbageCollection()
	cobra.EnableCommandSorting = false // a global, so only for a process that is ours
	a := &app{plugins: plugin.Join(plugins...), ownsProcess: true}
	os.Exit(a.run(interruptible(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run is Main for a caller that keeps its process: it returns the exit code,
// and cancelling ctx stands for Ctrl-C. It leaves signals to the caller.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, plugins ...plugin.Plugin) int {
	a := &app{plugins: plugin.Join(plugins...)}
	return a.run(ctx, args, stdin, stdout, stderr)
}

func (a *app) run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var err error
	a.codecs, err = json.NewRegistry(a.plugins.Codecs...)
	if err == nil {
		root := a.rootCommand()
		root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
		root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return refuseEmptyFlags(cmd, args) }
		root.SetIn(stdin)
		root.SetOut(stdout)
		root.SetErr(stderr)
		err = root.ExecuteContext(ctx)
	}
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitBadInput, err}
	}
	if faults, ok := errors.AsType[script.Errors](err); ok {
		fmt.Fprintln(stderr, printable.Text(faults.Error())) // editors expect the position first
	} else if exit.err != nil {
		fmt.Fprintln(stderr, "reseat:", printable.Text(err.Error()))
	}
	return exit.code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reseat",
		Short: "Plan how to reconfigure a cluster",
		Long: `reseat plans the migrations, boots and shutdowns that take a cluster to a state
that meets your constraints, safely at every instant. It reads a cluster file in
your own names, or BtrPlace's JSON.

Exit codes: 0 success; 1 bad input or usage; 3 no plan exists, or the given one
is invalid or stale; 4 undecided in the time allowed;
5 apply stopped before the end.`,
		Example: `  reseat status cluster.yaml
  reseat drain cluster.yaml pve03 --output plan.json
  reseat apply cluster.yaml plan.json -- ./driver.sh`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(flagError)
	addGroup(root, "Everyday jobs",
		a.importCommand(),
		a.statusCommand(),
		a.drainCommand(),
		a.restoreCommand(),
		a.repairCommand(),
		a.balanceCommand(),
		a.consolidateCommand(),
		a.failoverCommand(),
		a.fitCommand(),
		a.rollCommand(),
	)
	addGroup(root, "Plans",
		a.checkCommand(),
		a.reportCommand(),
		a.applyCommand(),
	)
	addGroup(root, "The solver",
		a.solveCommand(),
		a.replayCommand(),
		a.benchCommand(),
		a.generateCommand(),
	)
	addGroup(root, "Load balancers", a.lbCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
