package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/apply"
	"github.com/reseat-go/reseat/internal/relay"
)

// exitStopped is the exit code of a run that did not reach the end of its plan.
const exitStopped = 5

// application is one use of reseat apply.
type application struct {
	*app
	cmd *cobra.Command

	instancePath, planPath string
	command                apply.Command
	question               *questionFlags
	balancer               balancerFlags
	dryRun, yes            bool
	reachedPath            string
	trial                  *trial
	job                    apply.Job
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply CLUSTER PLAN [flags] [-- COMMAND...]",
		Short: "Carry a plan out, on a live source or through your command",
		Long: `Apply verifies a plan, and then runs COMMAND once for each action, as soon as
the actions that it depends on have finished. No shell is involved. The command
gets the action as JSON on standard input, and in variables such as RESEAT_ACTION,
RESEAT_VM_NAME and RESEAT_TO_NAME. It exits 0 once the action is over, 1 if it
changed nothing, and 124 if it cannot tell.

If CLUSTER has a live source, apply shows the plan, asks, and has that platform
carry it out. COMMAND then gets only what the platform cannot do, such as
maintaining or switching a node.

After a failure, Ctrl-C or a hang-up, nothing more starts, and the actions under
way finish. A journal records the run: repeat the same command line to resume
it, whether or not CLUSTER shows the finished actions yet.

The plan of a job needs no flag, and is refused if it has gone stale. For a plan
that solve made of an instance, give the flags that it was solved with.

Exit codes: 0 done; 1 bad input or usage; 3 invalid or stale; 5 stopped early.`,
		Example: `  reseat apply cluster.yaml plan.json --dry-run
  reseat apply live.yaml plan.json --yes
  reseat apply cluster.yaml plan.json --parallel 4 -- ./driver.sh`,
	}
	run := &application{app: a, cmd: cmd, question: addQuestionFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&run.dryRun, "dry-run", false, "show what would be done, and change nothing")
	flags.BoolVar(&run.yes, "yes", false, "on a live source, do not ask before starting")
	flags.IntVar(&run.job.Parallel, "parallel", 16, "run at most `N` actions at once; 0 is no limit")
	flags.BoolVar(&run.job.KeepGoing, "keep-going", false, "after a failure, go on with every action that does not depend on it")
	flags.DurationVar(&run.command.Timeout, "action-timeout", 0, "give an action up after `DURATION` (default never)")
	flags.StringVar(&run.job.Journal, "journal", "", "keep the journal in `FILE` (default PLAN.journal)")
	flags.IntSliceVar(&run.job.Done, "done", nil, "the `ACTIONS` of unknown outcome that did finish")
	flags.IntSliceVar(&run.job.Redo, "redo", nil, "the `ACTIONS` of unknown outcome to run again")
	flags.StringVar(&run.reachedPath, "reached", "", "write to `FILE` the cluster as the run leaves it, to plan again from")
	run.balancer.register(flags, "lb-")
	flags.DurationVar(&run.job.Grace, "lb-grace", service.DefaultGrace, "how long a VM stays untouched after it leaves the load balancer")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := run.takeArguments(args); err != nil {
			return usageError(cmd, err)
		}
		err := run.apply()
		if errors.As(err, new(*apply.StoppedError)) || errors.Is(err, errUnchecked) {
			return exitError{exitStopped, err}
		}
		return err
	}
	return cmd
}

func (r *application) takeArguments(args []string) error {
	if dash := r.cmd.ArgsLenAtDash(); dash >= 0 {
		args, r.command.Words = args[:dash], args[dash:]
	}
	if len(args) != 2 {
		return errors.New("give CLUSTER and PLAN, then -- and the command")
	}
	r.instancePath, r.planPath = args[0], args[1]
	if r.job.Journal == "" && r.planPath != standardStream {
		r.job.Journal = r.planPath + ".journal"
	}
	switch {
	case r.job.Journal == standardStream, r.job.Journal == "" && !r.dryRun:
		return errors.New("the journal needs a file: name one with --journal")
	case r.reachedPath == standardStream:
		return errors.New("--reached needs a file: standard output has the progress")
	case r.job.Parallel < 0 || r.job.Grace < 0 || r.command.Timeout < 0:
		return errors.New("--parallel, --action-timeout and --lb-grace cannot be negative")
	case r.balancer.given():
		_, err := r.balancer.config()
		return err
	}
	return nil
}

func (r *application) apply() error {
	if len(r.command.Words) > 0 {
		if _, err := exec.LookPath(r.command.Words[0]); err != nil {
			return err
		}
	}
	if err := r.load(); err != nil {
		return err
	}
	if r.dryRun {
		r.job.Stdout = r.cmd.OutOrStdout()
		return r.job.DryRun(r.cmd.Context())
	}
	inputs := append([]string{r.instancePath, r.planPath}, r.question.scripts...)
	if err := checkOutputs(inputs, r.job.Journal, r.reachedPath, r.balancer.output); err != nil {
		return err
	}
	if r.live() {
		if err := r.approve(); err != nil {
			return err
		}
	}
	return r.run()
}

// load reads and verifies the plan.
func (r *application) load() (err error) {
	if r.trial, err = r.readTrial(r.cmd, r.instancePath, r.planPath, r.question); err != nil {
		return err
	}
	if len(r.command.Words) == 0 && !r.dryRun && !r.live() {
		return usageError(r.cmd, errors.New("missing -- COMMAND, which carries each action out"))
	}
	t := r.trial
	served := t.plan.Origin
	if t.question != nil {
		served = t.question.Model
	}
	if _, ok := service.FindView(served); !ok && r.balancer.given() {
		return fmt.Errorf("%s has no %s view, which says what the load balancer is to serve", inputName(r.instancePath), service.ViewID)
	}
	if r.live() {
		return r.loadLive()
	}
	if t.cluster != nil {
		return r.loadForCluster()
	}
	verdict, err := t.checkInstance()
	if err != nil {
		return err
	}
	r.job.Instance, r.job.Plan = t.question.Instance, apply.Runnable(t.question.Model, t.plan.Plan, verdict)
	return nil
}

// loadForCluster verifies what the journal leaves of the plan, against the cluster as it is now.
func (r *application) loadForCluster() error {
	t := r.trial
	r.job.Instance, r.job.Plan = t.in.instance, t.plan.Plan
	finished, err := r.job.Finished()
	if err != nil {
		return err
	}
	if r.job.Plan, err = t.checkCluster(finished); err != nil {
		return err
	}
	return r.refuseToWait(finished)
}

// refuseToWait stops a run that would have to wait for a migration which the file
// shows under way, since nothing would tell when that ends.
func (r *application) refuseToWait(finished []int) error {
	p, moving := r.job.Plan, map[string]bool{}
	for _, vm := range r.trial.cluster.VMs {
		if vm.MovingTo != "" {
			moving[vm.Name] = true
		}
	}
	for i, awaited := range p.Dependencies {
		for _, k := range awaited {
			if a := p.Actions[k]; a.UnderWay && moving[p.Origin.VMName(a.VM)] && !slices.Contains(finished, i) {
				return &apply.StoppedError{Err: fmt.Errorf("the plan must wait for %s, which %s shows as migrating: once that has ended, update the file and repeat the command",
					p.Origin.VMName(a.VM), inputName(r.instancePath))}
			}
		}
	}
	return nil
}

func (r *application) saveReached(reached constraint.Instance, finished []int) error {
	return writeFile(r.cmd, r.reachedPath, func(w io.Writer) error {
		if t := r.trial; t.in.file != nil {
			return t.in.file.WriteAfter(w, t.plan.Reached(t.cluster, finished))
		}
		return r.codecs.WriteInstance(w, reached)
	})
}

func (r *application) run() error {
	r.outliveTerminal(r.cmd)
	ctx, stop := context.WithCancelCause(r.cmd.Context())
	defer stop(nil)
	shareOutputs(r.cmd)
	output, err := relay.Start(r.cmd.OutOrStdout(), r.cmd.ErrOrStderr(), func() { stop(errors.New("the output was closed")) })
	if err != nil {
		return err
	}
	defer output.Close()
	r.cmd.SetOut(output.Stdout)
	r.cmd.SetErr(output.Stderr)
	r.job.Stdout, r.job.Stderr = output.Stdout, output.Stderr
	r.command.Stdout, r.command.Stderr, r.command.Names = output.Stdout, output.Stderr, r.job.Plan.Origin

	if r.balancer.given() {
		r.job.WithBalancer = func(use func(*balancer.LoadBalancer) error) error { return r.balancer.with(r.cmd, use) }
	}
	if r.reachedPath != "" {
		r.job.SaveReached = r.saveReached
	}
	if r.live() {
		return r.job.RunLive(ctx, r.liveDriver())
	}
	return r.job.Run(ctx, r.command)
}
