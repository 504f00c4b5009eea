package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/failover"
	"github.com/reseat-go/reseat/plan"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check CLUSTER PLAN",
		Short: "Tell whether a plan is valid, and still safe",
		Long: `Check judges a plan at every instant: life cycles, capacities and each rule.

The plan of a job says what was asked, so it needs no flag. It is judged against
CLUSTER as that is now, and if it has gone stale, check says what has changed.

For a plan that solve made of an instance, give the flags that it was solved with.
Check then prints its cost, or what breaks, where and when. "-" is standard input.

Exit codes: 0 valid; 1 bad input or usage; 3 invalid or stale; 4 interrupted.`,
		Example: `  reseat check cluster.yaml plan.json
  reseat check cluster.json plan.json --drain n2 --script rules.btrp`,
		Args: arguments("CLUSTER", "PLAN"),
	}
	flags := addQuestionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.check(cmd, args[0], args[1], flags) }
	return cmd
}

func (a *app) check(cmd *cobra.Command, inputPath, planPath string, flags *questionFlags) error {
	t, err := a.readTrial(cmd, inputPath, planPath, flags)
	if err != nil {
		return err
	}
	if t.cluster != nil {
		if _, err := t.checkCluster(nil); err != nil {
			return err
		}
		return answer(cmd.OutOrStdout(), "valid: the plan is safe on the cluster as it is now\n", 0)
	}
	verdict, err := t.checkInstance()
	if err != nil {
		return err
	}
	return answer(cmd.OutOrStdout(), fmt.Sprintf("valid: %s\n%s", t.question.Legend().Describe(verdict.Cost), t.question.brokenWishes(verdict.Broken)), 0)
}

// trial is a plan, and what it is to be judged against: a cluster, or else a question.
type trial struct {
	cmd      *cobra.Command
	in       *input
	plan     *cluster.Plan
	cluster  *cluster.Cluster
	options  cluster.Options
	question *question
}

func (a *app) readTrial(cmd *cobra.Command, inputPath, planPath string, f *questionFlags) (t *trial, err error) {
	if inputPath == standardStream && planPath == standardStream {
		return nil, errors.New("standard input can be the instance or the plan, but not both")
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	t = &trial{cmd: cmd}
	if t.in, err = a.readInput(cmd, inputPath); err != nil {
		return nil, err
	}
	if t.plan, err = a.readClusterPlan(cmd, planPath); err != nil {
		return nil, err
	}
	if t.in.file == nil && t.plan.Job == nil {
		t.question, err = a.question(cmd, t.in.instance, f)
		return t, err
	}
	if t.cluster, err = a.clusterOf(cmd, t.in); err != nil {
		return nil, err
	}
	if t.options, err = a.clusterOptions(f); err != nil {
		return nil, err
	}
	// No flag is needed. Those that are given all the same replace what the plan says.
	if _, solves := t.plan.Job.(cluster.SolveJob); f.drain != nil && !solves && t.plan.Job != nil {
		return nil, fmt.Errorf("--drain is for a plan of solve, and this is one of %s, which needs no flag", t.plan.Job.Name())
	} else if f.drain != nil {
		t.plan.Job = cluster.SolveJob{Offline: f.drain}
	}
	return t, f.setLimits(&t.plan.Limits)
}

// checkCluster returns the plan, ready to run after its finished actions. If it is
// stale it says why, and its error ends the command with exitInvalid.
func (t *trial) checkCluster(finished []int) (*plan.Plan, error) {
	runnable, err := t.runnable(finished)
	if stale, ok := errors.AsType[*cluster.StaleError](err); ok {
		return nil, cmp.Or[error](newPage(false).stale(stale).print(t.cmd.OutOrStdout()), exitError{code: exitInvalid})
	}
	return runnable, t.orInterrupted(inFile(t.in.path, err))
}

func (t *trial) runnable(finished []int) (*plan.Plan, error) {
	defer startProgress(t.cmd.ErrOrStderr(), checking).erase()
	return t.plan.Check(t.cmd.Context(), t.cluster, finished, t.options)
}

func (t *trial) verdict(p *plan.Plan) (*constraint.Verdict, error) {
	defer startProgress(t.cmd.ErrOrStderr(), checking).erase()
	return failover.Judge(t.cmd.Context(), t.question.Instance, p)
}

const checking = "checking the plan"

// errUnchecked tells that Ctrl-C came before the verdict on a plan.
var errUnchecked = errors.New("interrupted before the plan was checked")

func (t *trial) orInterrupted(err error) error {
	if err != nil && t.cmd.Context().Err() != nil {
		return exitError{exitUndecided, errUnchecked}
	}
	return err
}

// checkInstance is checkCluster for a question.
func (t *trial) checkInstance() (*constraint.Verdict, error) {
	verdict, err := t.verdict(t.plan.Plan)
	if violation, ok := errors.AsType[*constraint.Violation](err); ok {
		text := fmt.Sprintf("invalid: %v\n", violation)
		if violation.Constraint >= 0 {
			text += t.question.list([]int{violation.Constraint})
		}
		return nil, answer(t.cmd.OutOrStdout(), text, exitInvalid)
	}
	return verdict, t.orInterrupted(err)
}
