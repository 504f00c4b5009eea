package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plan/journal"
)

// exitStopped is the exit code of a run that did not reach the end of its plan.
const exitStopped = 5

// application is one use of reseat apply.
type application struct {
	*app
	cmd *cobra.Command

	instancePath, planPath string
	command                []string
	question               *questionFlags
	balancer               balancerFlags
	grace                  time.Duration
	parallel               int
	dryRun                 bool
	journalPath            string
	reachedPath            string
	done, redo             []int

	instance constraint.Instance
	plan     *plan.Plan
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply INSTANCE PLAN [flags] -- COMMAND...",
		Short: "Carry a plan out, by running a command for each action",
		Long: `Apply verifies a plan, and then runs COMMAND once for each action, as soon as
the actions that it depends on have finished. No shell is involved. The command
gets the action as JSON on standard input, and in variables such as RESEAT_ACTION,
RESEAT_VM_NAME and RESEAT_TO_NAME. It exits 0 once the action is over.

After a failure or Ctrl-C, nothing more starts, and the actions under way finish.
A journal records the run: repeat the same command line to resume it. Give apply
the flags that the plan was solved with.

Exit codes: 0 done; 1 bad input or usage; 3 the plan is invalid; 5 stopped early.`,
		Example: `  reseat apply cluster.json plan.json --dry-run
  reseat apply cluster.json plan.json --parallel 4 -- ./driver.sh`,
	}
	run := &application{app: a, cmd: cmd, question: addQuestionFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&run.dryRun, "dry-run", false, "show what would be done, and change nothing")
	flags.IntVar(&run.parallel, "parallel", 16, "run at most `N` actions at once; 0 is no limit")
	flags.StringVar(&run.journalPath, "journal", "", "keep the journal in `FILE` (default PLAN.journal)")
	flags.IntSliceVar(&run.done, "done", nil, "the `ACTIONS` of unknown outcome that did finish")
	flags.IntSliceVar(&run.redo, "redo", nil, "the `ACTIONS` of unknown outcome to run again")
	flags.StringVar(&run.reachedPath, "reached", "", "write to `FILE` the instance as the run leaves it, to solve again from")
	run.balancer.register(flags, "lb-")
	flags.DurationVar(&run.grace, "lb-grace", service.DefaultGrace, "how long a VM stays untouched after it leaves the load balancer")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := run.takeArguments(args); err != nil {
			return usageError(cmd, err)
		}
		return run.apply()
	}
	return cmd
}

func (r *application) takeArguments(args []string) error {
	if dash := r.cmd.ArgsLenAtDash(); dash >= 0 {
		args, r.command = args[:dash], args[dash:]
	}
	if len(args) != 2 {
		return errors.New("give INSTANCE and PLAN, then -- and the command")
	}
	r.instancePath, r.planPath = args[0], args[1]
	if r.journalPath == "" && r.planPath != standardStream {
		r.journalPath = r.planPath + ".journal"
	}
	switch {
	case len(r.command) == 0 && !r.dryRun:
		return errors.New("missing -- COMMAND, which carries each action out")
	case r.journalPath == standardStream, r.journalPath == "" && !r.dryRun:
		return errors.New("the journal needs a file: name one with --journal")
	case r.reachedPath == standardStream:
		return errors.New("--reached needs a file: standard output has the progress")
	case r.parallel < 0 || r.grace < 0:
		return errors.New("--parallel and --lb-grace cannot be negative")
	case r.balancer.given():
		_, err := r.balancer.config()
		return err
	}
	return nil
}

func (r *application) apply() error {
	if len(r.command) > 0 {
		if _, err := exec.LookPath(r.command[0]); err != nil {
			return err
		}
	}
	if err := r.load(); err != nil {
		return err
	}
	if r.dryRun {
		return r.rehearse()
	}
	inputs := append([]string{r.instancePath, r.planPath}, r.question.scripts...)
	if err := checkOutputs(inputs, r.journalPath, r.reachedPath, r.balancer.output); err != nil {
		return err
	}
	j, err := journal.Open(r.journalPath, r.plan)
	if err != nil {
		return err
	}
	return errors.Join(r.resume(j), j.Close())
}

// load reads and verifies the plan. It derives the dependencies afresh, since
// those of a file may be missing or too few, and keeps the file's as well.
func (r *application) load() error {
	q, p, verdict, err := r.judge(r.cmd, r.instancePath, r.planPath, r.question)
	if err != nil {
		return err
	}
	if _, ok := service.FindView(q.Model); !ok && r.balancer.given() {
		return fmt.Errorf("%s has no %s view, which says what the load balancer is to serve", inputName(r.instancePath), service.ViewID)
	}
	dependencies := verdict.Dependencies()
	for i, given := range p.Dependencies {
		dependencies[i] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(dependencies[i], given))))
	}
	r.instance, r.plan = q.Instance, &plan.Plan{Origin: q.Model, Actions: p.Actions, Dependencies: dependencies}
	return nil
}

// rehearse lists the actions that are left, in an order in which they could run.
func (r *application) rehearse() error {
	state, err := journal.Read(r.journalPath, r.plan)
	if err == nil {
		err = r.requireDecisions(state.Unknown)
	}
	if err != nil {
		return err
	}
	out, left := r.cmd.OutOrStdout(), 0
	_, err = plan.Run(r.cmd.Context(), r.plan, plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		left++
		after := ""
		if awaited := r.plan.Dependencies[step.Index]; len(awaited) > 0 {
			after = " (after " + commaSeparated(awaited) + ")"
		}
		_, err := fmt.Fprintf(out, "would run %s%s\n", r.describe(step.Index), after)
		return err
	}), plan.Parallel(1), plan.Resume(slices.Concat(state.Finished, r.done)))
	if err != nil {
		return err
	}
	return answer(out, fmt.Sprintf("dry run: %d of %d actions to run\n", left, len(r.plan.Actions)), 0)
}

func (r *application) resume(j *journal.Journal) error {
	unknown := j.State().Unknown
	if err := r.requireDecisions(unknown); err != nil {
		return err
	}
	for _, i := range unknown {
		if err := j.Settle(i, slices.Contains(r.done, i)); err != nil {
			return err
		}
	}
	shareOutputs(r.cmd)
	finished := j.State().Finished
	if len(finished) > 0 {
		fmt.Fprintf(r.cmd.OutOrStdout(), "resuming from %s: %d of %d actions have finished\n",
			printable.Text(r.journalPath), len(finished), len(r.plan.Actions))
	}
	driver := j.Wrap(commandDriver{r.command, r.plan.Origin, r.cmd.OutOrStdout(), r.cmd.ErrOrStderr()})
	if !r.balancer.given() {
		return r.run(driver, j)
	}
	return r.balancer.with(r.cmd, func(lb *balancer.LoadBalancer) error {
		present, err := r.plan.Only(finished).Result()
		if err != nil {
			return err
		}
		driver, err := service.NewDriver(r.cmd.Context(), present, lb, driver, service.Grace(r.grace))
		if err != nil {
			return err
		}
		return r.run(driver, j)
	})
}

func (r *application) run(driver plan.Driver, j *journal.Journal) error {
	ctx, out := r.cmd.Context(), r.cmd.OutOrStdout()
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(r.cmd.ErrOrStderr(), "reseat: interrupted: waiting for the actions under way")
	})()
	reached, err := plan.Run(ctx, r.plan, driver, plan.Parallel(r.parallel), plan.Resume(j.State().Finished),
		plan.OnProgress(func(p plan.Progress) {
			fmt.Fprintf(out, "[%d/%d] %-8s %s\n", p.Done, p.Total, p.Stage, r.describe(p.Index))
		}))
	state := j.State()
	if stopped, ok := errors.AsType[*plan.RunError](err); ok {
		err = fmt.Errorf("%w\nRepeat the command to resume", err)
		if len(state.Unknown) > 0 { // and so is the model
			return exitError{exitStopped, errors.Join(stopped, r.unknownOutcomes(state.Unknown))}
		}
		return exitError{exitStopped, errors.Join(err, r.writeReached(reached, stopped.Finished))}
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "done: %d of %[1]d actions have finished\n", len(r.plan.Actions))
	return r.writeReached(reached, state.Finished)
}

// writeReached writes the instance that asks for the rest of the plan's work.
func (r *application) writeReached(reached *model.Model, finished []int) error {
	if r.reachedPath == "" || reached == nil {
		return nil
	}
	next := r.instance
	next.Model, next.Constraints = reached, slices.Clone(next.Constraints)
	copies := make(map[model.VM]model.VM)
	var leftovers []constraint.Constraint
	for _, a := range r.plan.Only(finished).Actions {
		for _, e := range slices.Concat(a.Pre, a.Post) {
			if e.Kind != plan.SubstituteEvent {
				continue
			}
			copies[e.VM] = e.NewVM
			if reached.State(e.VM) == model.Running { // the run stopped half-way through its re-instantiation
				leftovers = append(leftovers, constraint.Ready(e.VM))
			}
		}
	}
	for i, c := range next.Constraints {
		if substituter, ok := c.(constraint.Substituter); ok {
			next.Constraints[i] = substituter.Substitute(func(vm model.VM) model.VM {
				if fresh, copied := copies[vm]; copied {
					return fresh
				}
				return vm
			})
		}
	}
	next.Constraints = append(next.Constraints, leftovers...)
	return writeFile(r.cmd, r.reachedPath, func(w io.Writer) error { return r.codecs.WriteInstance(w, next) })
}
