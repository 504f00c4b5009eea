package plan_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// planOfMoves has action i migrate VM i from node 0 to node 1.
func planOfMoves(dependencies ...[]int) *plan.Plan {
	m := model.New()
	from, to := m.AddNode(), m.AddNode()
	p := &plan.Plan{Origin: m, Dependencies: dependencies}
	for range dependencies {
		p.Actions = append(p.Actions, plan.Action{Kind: plan.MigrateVM, End: 1, VM: m.AddRunningVM(from), From: from, To: to})
	}
	return p
}

// sleeper is a driver whose actions take time on synctest's clock.
type sleeper struct {
	seconds []int
	fails   map[int]error

	mu     sync.Mutex
	began  time.Time
	starts map[int]int // the second at which each action started
}

func newSleeper(seconds ...int) *sleeper {
	return &sleeper{seconds: seconds, began: time.Now(), starts: make(map[int]int)}
}

func (s *sleeper) Do(ctx context.Context, step plan.Step) error {
	s.mu.Lock()
	s.starts[step.Index] = s.now()
	s.mu.Unlock()
	time.Sleep(time.Duration(s.seconds[step.Index]) * time.Second)
	return errors.Join(s.fails[step.Index], ctx.Err())
}

func (s *sleeper) now() int { return int(time.Since(s.began) / time.Second) }

func TestRunStartsEachActionAsSoonAsItMay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 12).Draw(t, "actions")
		seconds := rapid.SliceOfN(rapid.IntRange(1, 9), n, n).Draw(t, "real durations")
		p := planOfMoves(make([][]int, n)...)
		for i := range n {
			p.Actions[i].Start = rapid.IntRange(0, 4).Draw(t, "start")
			p.Actions[i].End = p.Actions[i].Start + rapid.IntRange(1, 3).Draw(t, "duration")
		}
		known := rapid.Bool().Draw(t, "dependencies are known")
		waits := p.Dependencies
		for i, a := range p.Actions {
			for j, b := range p.Actions {
				if b.End <= a.Start && (!known || rapid.Bool().Draw(t, "edge")) {
					waits[i] = append(waits[i], j)
				}
			}
		}
		if !known {
			p.Dependencies = nil
		}

		rapid.SyncTest(t, func(t *rapid.T) {
			driver := newSleeper(seconds...)
			reached, err := plan.Run(context.Background(), p, driver)
			require.NoError(t, err)
			assert.Len(t, reached.VMsOn(1), n)
			for i := range n {
				earliest := 0
				for _, j := range waits[i] {
					earliest = max(earliest, driver.starts[j]+seconds[j])
				}
				assert.Equal(t, earliest, driver.starts[i], "action %d", i)
			}
		})
	})
}

func TestRunKeepsToItsLimitAndReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver := newSleeper(5, 2, 2)
		var log []string
		_, err := plan.Run(t.Context(), planOfMoves(nil, nil, nil), driver, plan.Parallel(2), plan.OnProgress(func(p plan.Progress) {
			log = append(log, fmt.Sprintf("%ds: %d %s, %d/%d", driver.now(), p.Index, p.Stage, p.Done, p.Total))
		}))
		require.NoError(t, err)
		assert.Equal(t, []string{
			"0s: 0 started, 0/3", "0s: 1 started, 0/3", "2s: 1 finished, 1/3",
			"2s: 2 started, 1/3", "4s: 2 finished, 2/3", "5s: 0 finished, 3/3",
		}, log)
	})
}

func TestRunStopsAtAFailureAndResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := planOfMoves(nil, nil, []int{0}, []int{1})
		full := errors.New("disk full")
		driver := newSleeper(1, 5, 1, 1)
		driver.fails = map[int]error{0: full}

		reached, err := plan.Run(t.Context(), p, driver)
		require.ErrorIs(t, err, full)
		require.EqualError(t, err, "stopped after 1 of 4 actions: migrate vm#0 from node#0 to node#1: disk full")
		assert.Equal(t, map[int]int{0: 0, 1: 0}, driver.starts)
		assert.Equal(t, []model.VM{1}, reached.VMsOn(1), "the action under way was waited for")
		assert.Empty(t, p.Origin.VMsOn(1))

		var stopped *plan.RunError
		require.ErrorAs(t, err, &stopped)
		driver = newSleeper(1, 5, 1, 1)
		reached, err = plan.Run(t.Context(), p, driver, plan.Resume(stopped.Finished))
		require.NoError(t, err)
		assert.Equal(t, map[int]int{0: 0, 2: 1, 3: 0}, driver.starts)
		assert.Len(t, reached.VMsOn(1), 4)
	})
}

func TestRunLetsActionsFinishWhenCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		p, driver := planOfMoves(nil, []int{0}, []int{1}), newSleeper(2, 2, 2)
		reached, err := plan.Run(ctx, p, driver)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []model.VM{0, 1}, reached.VMsOn(1))

		reached, err = plan.Run(ctx, p, driver)
		require.EqualError(t, err, "stopped after 0 of 3 actions: context deadline exceeded")
		assert.True(t, reached.Equal(p.Origin))
	})
}

func TestRunSurvivesItsDriver(t *testing.T) {
	for want, quit := range map[string]func(){"panicked: oops": func() { panic("oops") }, "ended its goroutine": runtime.Goexit} {
		reached, err := plan.Run(t.Context(), planOfMoves(nil, []int{0}), plan.DriverFunc(func(_ context.Context, step plan.Step) error {
			if step.Index == 1 {
				quit()
			}
			return nil
		}))
		require.ErrorContains(t, err, want)
		assert.Equal(t, []model.VM{0}, reached.VMsOn(1))
	}
}

func TestRunWithoutDependenciesShrinksBeforeItGrows(t *testing.T) {
	p := planOfMoves(nil, nil, nil)
	p.Origin.Attach(view.NewResource("mem", 12, 4))
	p.Dependencies = nil
	p.Actions[1] = plan.Action{Kind: plan.Allocate, VM: 1, Resource: "mem", Amount: 6}
	p.Actions[2] = plan.Action{Kind: plan.Allocate, VM: 2, Resource: "mem", Amount: 2}
	synctest.Test(t, func(t *testing.T) {
		driver := newSleeper(1, 1, 1)
		_, err := plan.Run(t.Context(), p, driver)
		require.NoError(t, err)
		assert.Equal(t, map[int]int{2: 0, 1: 1, 0: 2}, driver.starts)
	})
}

func TestRunStartsNothingOfAPlanThatCannotEnd(t *testing.T) {
	short, misfit := planOfMoves(nil, nil), planOfMoves(nil, nil)
	short.Dependencies = short.Dependencies[:1]
	misfit.Origin.SetReady(1)
	for want, c := range map[string]struct {
		plan    *plan.Plan
		options []plan.RunOption
	}{
		"needs a plan":         {},
		"dependencies for 1":   {plan: short},
		"vm#1 is ready":        {plan: misfit},
		"which the plan lacks": {plan: planOfMoves(nil, []int{2})},
		"have a cycle":         {plan: planOfMoves(nil, []int{2}, []int{1})},
		"cannot be negative":   {planOfMoves(nil), []plan.RunOption{plan.Parallel(-1)}},
		"cannot resume":        {planOfMoves(nil), []plan.RunOption{plan.Resume([]int{1})}},
		"cannot have finished": {planOfMoves(nil, []int{0}), []plan.RunOption{plan.Resume([]int{1})}},
	} {
		_, err := plan.Run(t.Context(), c.plan, plan.DriverFunc(func(context.Context, plan.Step) error {
			t.Errorf("%s: an action started", want)
			return nil
		}), c.options...)
		assert.ErrorContains(t, err, want)
	}
}

func ExampleRun() {
	m := model.New()
	a, b := m.AddNode(), m.AddNode()
	vm := m.AddRunningVM(a)
	p := &plan.Plan{Origin: m, Actions: []plan.Action{
		{Kind: plan.MigrateVM, Start: 0, End: 1, VM: vm, From: a, To: b},
		{Kind: plan.ShutdownNode, Start: 1, End: 2, Node: a},
	}}

	reached, err := plan.Run(context.Background(), p, plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		if step.Action.Kind == plan.ShutdownNode {
			return errors.New("no answer from its power switch")
		}
		return nil
	}))
	fmt.Println(err)
	fmt.Println(m.NodeName(reached.Host(vm)), reached.Online(a))
	// Output:
	// stopped after 1 of 2 actions: shut down node#0: no answer from its power switch
	// node#1 true
}

func BenchmarkRun(b *testing.B) {
	idle := plan.DriverFunc(func(context.Context, plan.Step) error { return nil })
	for _, n := range []int{10, 100_000} {
		known := planOfMoves(make([][]int, n)...)
		for i := 100; i < n; i++ {
			known.Dependencies[i] = []int{i - 100}
			known.Actions[i].Start, known.Actions[i].End = i/100, i/100+1
		}
		unknown := &plan.Plan{Origin: known.Origin, Actions: slices.Clone(known.Actions)}
		for _, p := range []*plan.Plan{known, unknown} {
			b.Run(fmt.Sprintf("actions=%d/dependencies=%t", n, p == known), func(b *testing.B) {
				for b.Loop() {
					if _, err := plan.Run(b.Context(), p, idle); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestKeepGoingHoldsBackOnlyWhatDependsOnAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver := newSleeper(1, 1, 1, 5, 1, 1)
		driver.fails = map[int]error{0: errors.New("no route")}
		p := planOfMoves(nil, []int{0}, []int{1}, nil, []int{3}, []int{0, 3})
		reached, err := plan.Run(t.Context(), p, driver, plan.KeepGoing())

		stopped, ok := errors.AsType[*plan.RunError](err)
		require.True(t, ok)
		assert.Equal(t, []int{3, 4}, stopped.Finished)
		assert.Equal(t, map[int]int{0: 0, 3: 0, 4: 5}, driver.starts)
		assert.Len(t, reached.VMsOn(1), 2)
	})
}

func TestDriverIsToldThatTheRunIsStopping(t *testing.T) {
	noRoute := errors.New("no route")
	driver := plan.DriverFunc(func(ctx context.Context, step plan.Step) error {
		if step.Index == 0 {
			time.Sleep(time.Second)
			return noRoute
		}
		select {
		case <-plan.Stopping(ctx):
			return plan.ErrCalledOff
		case <-time.After(time.Minute):
			return nil
		}
	})
	synctest.Test(t, func(t *testing.T) {
		_, err := plan.Run(t.Context(), planOfMoves(nil, nil), driver)
		require.EqualError(t, err, "stopped after 0 of 2 actions: migrate vm#0 from node#0 to node#1: no route")
		_, err = plan.Run(t.Context(), planOfMoves(nil, nil), driver, plan.KeepGoing())
		require.EqualError(t, err, "stopped after 1 of 2 actions: migrate vm#0 from node#0 to node#1: no route")
	})

	unasked := plan.DriverFunc(func(context.Context, plan.Step) error { return plan.ErrCalledOff })
	_, err := plan.Run(t.Context(), planOfMoves(nil), unasked)
	require.ErrorIs(t, err, plan.ErrCalledOff, "with nothing to stop the run, it is a failure")
}
