package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/grace"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
	"github.com/reseat-go/reseat/solver/inject"
	"github.com/reseat-go/reseat/solver/problem"
)

// ponderous is a plugin's rule that always holds. It takes its time to say so of a restart, by
// the clock of the test's bubble, so that the analysis of a cluster lasts as long as a test wants.
type ponderous struct{ Milliseconds int64 }

func (ponderous) Describe(*model.Model) string { return "ponderous" }

func (c ponderous) Check(t *plan.Timeline) error {
	if actions := t.Actions(); len(actions) > 0 && actions[0].Kind == plan.BootVM {
		time.Sleep(time.Duration(c.Milliseconds) * time.Millisecond)
	}
	return nil
}

const (
	pause = 500 * time.Millisecond
	// lateness allows for a check that is under way as the time is up, and for another as the grace is.
	lateness = grace.Period + 2*pause
)

// ponderousCluster has such a rule, and another.
func ponderousCluster(t *testing.T, rule string) (*cluster.Cluster, cluster.Options) {
	codecs, err := json.NewRegistry(json.Constraint("ponderous", func(f *json.Fields, c *ponderous) { f.Amount("milliseconds", &c.Milliseconds) }))
	require.NoError(t, err)
	c := mixedCluster(24, 0.1, 0.3)
	c.Rules = clusterOf(t, fmt.Sprintf("%srules: [{ponderous: %d}, %s]", quiet, pause.Milliseconds(), rule)).Rules
	free := inject.Constraint(func(*problem.Problem, ponderous) error { return nil })
	return c, cluster.Options{Codecs: codecs, Solver: []solver.Option{solver.With(free)}}
}

type job func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (said string, err error)

func unresolved(r *cluster.Result, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return fmt.Sprint(r.Unresolved), nil
}

func everyJob() map[string]job {
	first := cluster.Selection{"pve-00000"}
	return map[string]job{
		"drain": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			return unresolved(cluster.Drain(ctx, c, cluster.DrainJob{Nodes: first}, o))
		},
		"repair": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			return unresolved(cluster.Repair(ctx, c, o))
		},
		"balance": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			return unresolved(cluster.Balance(ctx, c, cluster.BalanceJob{}, o))
		},
		"solve": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			return unresolved(cluster.Solve(ctx, c, cluster.SolveJob{Offline: first}, o))
		},
		"fix": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			return unresolved(cluster.FixFailover(ctx, c, cluster.FailoverJob{}, o))
		},
		"consolidate": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			made, err := cluster.Consolidate(ctx, c, cluster.ConsolidateJob{}, o)
			if err != nil {
				return "", err
			}
			return unresolved(made.Result, nil)
		},
		"fit": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			made, err := cluster.Fit(ctx, c, largeVM, o)
			if err != nil {
				return "", err
			}
			return unresolved(made.Result, nil)
		},
		"roll": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			made, err := cluster.Roll(ctx, c, cluster.RollJob{Nodes: first}, o)
			if err != nil {
				return "", err
			}
			return unresolved(made.Result, nil)
		},
		"status": func(ctx context.Context, c *cluster.Cluster, o cluster.Options) (string, error) {
			report, err := cluster.Status(ctx, c, o)
			if err != nil {
				return "", err
			}
			return fmt.Sprint(report.Broken, report.Failover.Summary), nil
		},
	}
}

// onTwoCores makes an analysis of ponderousCluster last 6 s.
func onTwoCores(t *testing.T) {
	cores := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(cores) })
}

// The time is up in each of a job's analyses in turn. Every loss is survived, so no answer may say that one is not.
func TestAJobWithAFailoverRuleEndsSoonAfterItsTime(t *testing.T) {
	onTwoCores(t)
	for _, rule := range []string{"{failover: node}", "{failover: node, weight: 1}"} {
		c, o := ponderousCluster(t, rule)
		for name, do := range everyJob() {
			for _, deadline := range []bool{true, false} {
				t.Run(fmt.Sprint(name, rule, deadline), func(t *testing.T) {
					for allowed, done := time.Second, false; !done; allowed += 5 * time.Second {
						synctest.Test(t, func(t *testing.T) {
							done = endsInTime(t, allowed, deadline, func(ctx context.Context) (string, error) { return do(ctx, c, o) })
						})
					}
				})
			}
		}
	}
}

// endsInTime ends a context by its deadline, or as Ctrl-C would. It reports whether the work was done before.
func endsInTime(t *testing.T, allowed time.Duration, deadline bool, work func(context.Context) (string, error)) (done bool) {
	ctx, cancel := context.WithCancel(t.Context())
	if deadline {
		ctx, cancel = context.WithTimeout(ctx, allowed)
	}
	defer cancel()
	if !deadline {
		defer time.AfterFunc(allowed, cancel).Stop()
	}
	began := time.Now()
	said, err := work(ctx)
	assert.LessOrEqual(t, time.Since(began), allowed+lateness)
	assert.NotRegexp(t, "is broken|not be survived|failover is lost|none fits", said)
	if err != nil {
		refusal, refused := errors.AsType[*cluster.Refusal](err)
		require.True(t, refused && !refusal.Proved() && ctx.Err() != nil, "after %v of %v: %v", time.Since(began), allowed, err)
	}
	return ctx.Err() == nil || t.Failed()
}

func TestAnInterruptedCheckDoesNotCallAPlanStale(t *testing.T) {
	onTwoCores(t)
	c, o := ponderousCluster(t, "{failover: node}")
	synctest.Test(t, func(t *testing.T) {
		made, err := cluster.Balance(t.Context(), c, cluster.BalanceJob{}, o)
		require.NoError(t, err)
		for _, allowed := range []time.Duration{time.Second, 8 * time.Second, 14 * time.Second} {
			ctx, cancel := context.WithTimeout(t.Context(), allowed)
			began := time.Now()
			_, err = made.Plan.Check(ctx, c, nil, o)
			cancel()
			require.Equal(t, context.DeadlineExceeded, err)
			assert.LessOrEqual(t, time.Since(began), allowed+lateness)
		}
	})
}

func TestARollThatIsStoppedSaysHowFarItCame(t *testing.T) {
	onTwoCores(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := cluster.Roll(ctx, mixedCluster(12, 0.5), cluster.RollJob{}, cluster.Options{OnProgress: func(h cluster.Headway) {
		if h.Stage == "waves" && h.Done > 0 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorAs(t, err, new(*solver.UndecidedError))
	assert.Regexp(t, `^undecided: the search was stopped with [1-9]\d? of 12 waves planned$`, err.Error())
}

func TestAnInterruptedConsolidationKeepsItsDraft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var shown int
		made, err := cluster.Consolidate(ctx, mixedCluster(40, 0.5), cluster.ConsolidateJob{}, cluster.Options{OnProgress: func(h cluster.Headway) {
			shown = h.Done
			cancel()
		}})
		require.NoError(t, err)
		assert.Positive(t, shown)
		assert.Equal(t, 40-shown, made.On)
		assert.True(t, made.Solved.Interrupted)
	})
}

func TestAConsolidationWithNoTimeToJudgeItsDraftDoesNothing(t *testing.T) {
	onTwoCores(t)
	c, o := ponderousCluster(t, "{failover: node}")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		o.OnProgress = func(cluster.Headway) { cancel() }
		made, err := cluster.Consolidate(ctx, c, cluster.ConsolidateJob{}, o)
		require.NoError(t, err)
		assert.Empty(t, made.Actions)
		assert.True(t, made.Solved.Interrupted)
	})
}

func TestAnInterruptedFitKeepsItsDraft(t *testing.T) {
	c, o := mixedCluster(40, 0.8), cluster.Options{Limits: cluster.Limits{MaxMoves: new(int64(10))}}
	whole, err := cluster.Fit(t.Context(), c, largeVM, o)
	require.NoError(t, err)
	require.NotEmpty(t, whole.Actions)
	assert.False(t, whole.Solved.Interrupted)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		o.Solver = []solver.Option{solver.With(inject.Constraint(func(*problem.Problem, constraint.ConcurrentMigrationsRule) error {
			cancel() // as the draft is about to be scheduled
			return nil
		}))}
		c.Migration.PerNode = 10 // which that injector no longer keeps
		fit, err := cluster.Fit(ctx, c, largeVM, o)
		require.NoError(t, err)
		assert.Equal(t, whole.Filling, fit.Filling)
		assert.True(t, fit.Solved.Interrupted)
	})
}
