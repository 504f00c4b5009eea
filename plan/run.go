package plan

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// Step is an action, and its index in the plan that is running.
type Step struct {
	Index  int
	Action Action
}

// Driver carries actions out on a real cluster.
type Driver interface {
	// Do returns once the action and its events are over. An error means that the
	// cluster is as it was before. Calls come from several goroutines at once.
	Do(ctx context.Context, step Step) error
}

// Awaiter is a Driver that can run a plan in which some actions are under way already.
type Awaiter interface {
	// Await is called for those in place of Do. It starts nothing, and returns as Do would.
	Await(ctx context.Context, step Step) error
}

// ErrOutcomeUnknown is wrapped by the error of a driver that cannot tell whether
// its action took place. Run counts that as a failure like any other.
var ErrOutcomeUnknown = errors.New("its outcome is unknown")

// ErrCalledOff is wrapped by the error of a driver that left its action undone
// because the run is [Stopping]. It is not among the Failures of a RunError.
var ErrCalledOff = errors.New("it was called off before it began")

type stoppingKey struct{}

// Stopping returns a channel that is closed once the run that gave a driver ctx
// starts nothing more. It is for a driver that prepares or waits before it
// touches the cluster. Outside a run the channel is nil, and so never ready.
func Stopping(ctx context.Context) <-chan struct{} {
	stopping, _ := ctx.Value(stoppingKey{}).(<-chan struct{})
	return stopping
}

// DriverFunc makes a Driver of a function.
type DriverFunc func(ctx context.Context, step Step) error

// Do calls f.
func (f DriverFunc) Do(ctx context.Context, step Step) error { return f(ctx, step) }

// Stage is how far an action has come.
type Stage string

// The stages. An action that started then finishes or fails.
const (
	Started  Stage = "started"
	Finished Stage = "finished"
	Failed   Stage = "failed"
)

// Progress tells that an action has reached a stage.
type Progress struct {
	Step
	Stage       Stage
	Err         error // why it failed
	Done, Total int   // the plan's finished actions, and all of them
}

// RunOption changes how Run works.
type RunOption func(*runner)

// Parallel limits how many actions are under way at once. The default, 0, is no limit.
func Parallel(limit int) RunOption { return func(r *runner) { r.limit = limit } }

// OnProgress has the start and the end of each action reported, on the
// goroutine that called Run.
func OnProgress(report func(Progress)) RunOption { return func(r *runner) { r.report = report } }

// KeepGoing has a run go on after a failure, with every action that does not
// depend on a failed one.
func KeepGoing() RunOption { return func(r *runner) { r.keepGoing = true } }

// Resume gives the indexes of the actions that an earlier run of the same plan
// finished. They are not carried out again.
func Resume(finished []int) RunOption { return func(r *runner) { r.resumed = finished } }

// RunError says why a run stopped before the end of its plan.
type RunError struct {
	// Finished has the indexes of the finished actions, ascending, for Resume.
	Finished []int
	// Failures has the report of each action that failed.
	Failures []Progress
	// Canceled is the cause of the context's end, if it ended.
	Canceled error

	plan *Plan
}

func (e *RunError) Error() string {
	var reasons []string
	for _, f := range e.Failures {
		reasons = append(reasons, fmt.Sprintf("%s: %v", f.Action.Describe(e.plan.Origin), f.Err))
	}
	if e.Canceled != nil {
		reasons = append(reasons, e.Canceled.Error())
	}
	return fmt.Sprintf("stopped after %d of %d actions: %s", len(e.Finished), len(e.plan.Actions), strings.Join(reasons, "; "))
}

// Unwrap returns the driver's errors, and the context's.
func (e *RunError) Unwrap() []error {
	var errs []error
	for _, f := range e.Failures {
		errs = append(errs, f.Err)
	}
	if e.Canceled != nil {
		errs = append(errs, e.Canceled)
	}
	return errs
}

// Run has a driver carry a plan out, and starts each action as soon as those
// that it depends on have finished. If p.Dependencies is nil, an action depends
// on all that the plan ends no later than its start.
//
// When an action fails or ctx ends, Run starts nothing more, waits for the
// actions under way, and returns a *RunError. So that those can finish, the
// driver's context has the values of ctx but is never canceled. With KeepGoing,
// a failure holds back only the actions that depend on it.
//
// Whatever the error, the model is the one that was really reached: the origin
// and the finished actions. It is nil only if those do not apply to the origin.
func Run(ctx context.Context, p *Plan, driver Driver, options ...RunOption) (*model.Model, error) {
	if p == nil || p.Origin == nil || driver == nil {
		return nil, errors.New("a run needs a plan, its origin and a driver")
	}
	r := &runner{plan: p, driver: driver, report: func(Progress) {}, finished: make([]bool, len(p.Actions))}
	for _, option := range options {
		option(r)
	}
	err := r.prepare()
	if err == nil {
		err = r.run(ctx)
	}
	reached, misfit := p.Only(r.finishedIndexes()).Result()
	if misfit != nil {
		return nil, errors.Join(err, misfit)
	}
	return reached, err
}

// Only returns the plan that has just the actions with these indexes, such as
// the finished ones of a run. Its dependencies and reasons are unknown.
func (p *Plan) Only(indexes []int) *Plan {
	part := &Plan{Origin: p.Origin, Actions: make([]Action, len(indexes))}
	for k, i := range indexes {
		part.Actions[k] = p.Actions[i]
	}
	return part
}

type runner struct {
	plan      *Plan
	driver    Driver
	limit     int
	report    func(Progress)
	resumed   []int
	keepGoing bool

	queue    *runQueue
	finished []bool
	done     int
	failures []Progress
}

// prepare finds all that could stop the run half-way before anything starts.
func (r *runner) prepare() (err error) {
	for _, i := range r.resumed {
		if i < 0 || i >= len(r.finished) {
			return fmt.Errorf("cannot resume after action %d: the plan has %d actions", i, len(r.finished))
		}
		r.markFinished(i)
	}
	if r.limit < 0 {
		return fmt.Errorf("the limit on parallel actions is %d: it cannot be negative", r.limit)
	}
	if _, err := r.plan.Result(); err != nil {
		return err
	}
	_, awaits := r.driver.(Awaiter)
	for i, a := range r.plan.Actions {
		if a.UnderWay && !r.finished[i] && !awaits {
			return fmt.Errorf("action %d (%s) is under way already, and the driver cannot wait for it: run the plan once that has ended",
				i, a.Describe(r.plan.Origin))
		}
	}
	r.queue, err = newRunQueue(r.plan, r.finished)
	return err
}

func (r *runner) markFinished(i int) {
	if !r.finished[i] {
		r.finished[i] = true
		r.done++
	}
}

func (r *runner) finishedIndexes() []int {
	indexes := make([]int, 0, r.done)
	for i, finished := range r.finished {
		if finished {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

type runOutcome struct {
	index int
	err   error
}

func (r *runner) run(ctx context.Context) error {
	starting, stop := context.WithCancel(ctx)
	defer stop()
	steady := context.WithValue(context.WithoutCancel(ctx), stoppingKey{}, starting.Done())
	outcomes := make(chan runOutcome, len(r.finished))
	for underWay := 0; ; {
		// Outcomes go first, since one that is waiting may be a failure.
		mayStart := len(outcomes) == 0 && ctx.Err() == nil && starting.Err() == nil
		if mayStart && r.queue.hasReady() && (r.limit == 0 || underWay < r.limit) {
			i := r.queue.next()
			r.report(r.progress(i, Started, nil))
			underWay++
			go r.do(steady, i, outcomes)
			continue
		}
		if underWay == 0 {
			break
		}
		o := <-outcomes
		calledOff := starting.Err() != nil && errors.Is(o.err, ErrCalledOff)
		if o.err != nil && !r.keepGoing {
			stop()
		}
		r.record(o, calledOff)
		underWay--
	}
	if r.done == len(r.finished) {
		return nil
	}
	return &RunError{Finished: r.finishedIndexes(), Failures: r.failures, Canceled: context.Cause(ctx), plan: r.plan}
}

// do sends an outcome whatever the driver does: were its panic to end the
// program, nobody would know what the other actions have reached.
func (r *runner) do(ctx context.Context, i int, outcomes chan<- runOutcome) {
	err := errDriverQuit
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("the driver panicked: %v\n%s", v, debug.Stack())
		}
		outcomes <- runOutcome{i, err}
	}()
	if step := (Step{i, r.plan.Actions[i]}); step.Action.UnderWay {
		err = r.driver.(Awaiter).Await(ctx, step)
	} else {
		err = r.driver.Do(ctx, step)
	}
}

var errDriverQuit = errors.New("the driver ended its goroutine")

func (r *runner) record(o runOutcome, calledOff bool) {
	if o.err != nil {
		failure := r.progress(o.index, Failed, o.err)
		if !calledOff {
			r.failures = append(r.failures, failure)
		}
		r.report(failure)
		return
	}
	r.markFinished(o.index)
	r.queue.finish(o.index)
	r.report(r.progress(o.index, Finished, nil))
}

func (r *runner) progress(i int, stage Stage, err error) Progress {
	return Progress{Step: Step{i, r.plan.Actions[i]}, Stage: stage, Err: err, Done: r.done, Total: len(r.finished)}
}
