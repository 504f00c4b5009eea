// Package apply carries a verified plan out, as reseat apply does: with a
// journal, a report of progress, and perhaps a load balancer in step.
package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plan/journal"
)

// Job is a plan to carry out, and how.
type Job struct {
	Instance constraint.Instance
	Plan     *plan.Plan // as Runnable returns it

	Journal    string // the path of the journal
	Done, Redo []int  // what became of the actions whose outcome is unknown
	Parallel   int    // the most actions at once, or 0 for no limit
	KeepGoing  bool   // go on with what does not depend on a failed action

	// WithBalancer, if not nil, calls use with the load balancer to keep in step.
	WithBalancer func(use func(*balancer.LoadBalancer) error) error
	Grace        time.Duration
	// SaveReached, if not nil, is given the instance as the run leaves it and the
	// indexes of the finished actions, unless an outcome is unknown.
	SaveReached func(reached constraint.Instance, finished []int) error

	Stdout, Stderr io.Writer // each is written to from several goroutines
}

// StoppedError is the error of a job that did not reach the end of its plan.
type StoppedError struct{ Err error }

func (e *StoppedError) Error() string { return e.Err.Error() }
func (e *StoppedError) Unwrap() error { return e.Err }

// Runnable returns the plan that a verdict is on, ready for a Job. It has the
// verdict's dependencies, since those of a file may be missing or too few, and
// keeps the file's as well.
func Runnable(origin *model.Model, p *plan.Plan, verdict *constraint.Verdict) *plan.Plan {
	dependencies := verdict.Dependencies()
	for i, given := range p.Dependencies {
		dependencies[i] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(dependencies[i], given))))
	}
	return &plan.Plan{Origin: origin, Actions: p.Actions, Dependencies: dependencies}
}

// Finished returns the actions that a run would not carry out again. It changes nothing.
func (j *Job) Finished() ([]int, error) {
	state, err := journal.Read(j.Journal, j.Plan)
	if err != nil {
		return nil, err
	}
	return slices.Concat(state.Finished, j.Done), j.requireDecisions(state.Unknown)
}

// DryRun lists the actions that are left, in an order in which they could run.
func (j *Job) DryRun(ctx context.Context) error {
	finished, err := j.Finished()
	if err != nil {
		return err
	}
	for i, a := range j.Plan.Actions {
		if a.UnderWay && !slices.Contains(finished, i) { // a run would only wait for it
			finished = append(finished, i)
		}
	}
	left := 0
	list := plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		left++
		after := ""
		if awaited := j.Plan.Dependencies[step.Index]; len(awaited) > 0 {
			after = " (after " + commaSeparated(awaited) + ")"
		}
		_, err := fmt.Fprintf(j.Stdout, "would run %s%s\n", j.describe(step.Index), after)
		return err
	})
	_, err = plan.Run(ctx, j.Plan, list, plan.Parallel(1), plan.Resume(finished))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(j.Stdout, "dry run: %d of %d actions to run\n", left, len(j.Plan.Actions))
	return err
}

// Run has a driver carry out the actions that the journal does not have as
// finished. When ctx ends, nothing more starts and the actions under way finish.
func (j *Job) Run(ctx context.Context, driver plan.Driver) (err error) {
	record, err := journal.Open(j.Journal, j.Plan)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, record.Close()) }()
	if err := j.settle(record); err != nil {
		return err
	}
	finished := record.State().Finished
	if len(finished) > 0 {
		fmt.Fprintf(j.Stdout, "resuming from %s: %d of %d actions have finished\n",
			printable.Text(j.Journal), len(finished), len(j.Plan.Actions))
	}
	driver = record.Wrap(driver)
	if j.WithBalancer == nil {
		return j.run(ctx, driver, record)
	}
	present, err := j.Plan.Only(finished).Result()
	if err != nil {
		return err
	}
	return j.WithBalancer(func(lb *balancer.LoadBalancer) error {
		inStep, err := service.NewDriver(ctx, present, lb, driver, service.Grace(j.Grace))
		if err != nil {
			return err
		}
		return j.run(ctx, inStep, record)
	})
}

func (j *Job) run(ctx context.Context, driver plan.Driver, record *journal.Journal) error {
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(j.Stderr, "reseat: interrupted: waiting for the actions under way")
	})()
	options := []plan.RunOption{plan.Parallel(j.Parallel), plan.Resume(record.State().Finished), plan.OnProgress(j.report)}
	if j.KeepGoing {
		options = append(options, plan.KeepGoing())
	}
	reached, err := plan.Run(ctx, j.Plan, driver, options...)

	state := record.State()
	stopped, early := errors.AsType[*plan.RunError](err)
	switch {
	case early && len(state.Unknown) > 0: // and so is the model
		return &StoppedError{errors.Join(stopped, j.unknownOutcomes(state.Unknown))}
	case early:
		unsaved := j.saveReached(reached, stopped.Finished)
		return &StoppedError{errors.Join(fmt.Errorf("%w\nRepeat the command to resume", err), unsaved)}
	case err != nil:
		return err
	}
	fmt.Fprintf(j.Stdout, "done: %d of %[1]d actions have finished\n", len(j.Plan.Actions))
	return j.saveReached(reached, state.Finished)
}

func (j *Job) report(p plan.Progress) {
	stage := string(p.Stage)
	if errors.Is(p.Err, plan.ErrCalledOff) {
		stage = "canceled"
	}
	fmt.Fprintf(j.Stdout, "[%d/%d] %-8s %s\n", p.Done, p.Total, stage, j.describe(p.Index))
}

func (j *Job) saveReached(reached *model.Model, finished []int) error {
	if j.SaveReached == nil || reached == nil {
		return nil
	}
	return j.SaveReached(j.remainder(reached, finished), finished)
}
