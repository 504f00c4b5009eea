package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

func briefOf(job Job, limits Limits) Brief {
	return (&Plan{Plan: &plan.Plan{Origin: model.New()}, Job: job, Limits: limits}).Brief()
}

func TestBriefHasAGoalForEveryJob(t *testing.T) {
	for name, decode := range jobs {
		job, err := decode([]byte("{}"))
		if assert.NoError(t, err) {
			assert.NotEmpty(t, briefOf(job, Limits{}).Goal, name)
		}
	}
}

func TestBriefWordsOptionsAndLimits(t *testing.T) {
	for _, c := range []struct {
		job    Job
		limits Limits
		want   []string // the goal, and then the terms
	}{
		{DrainJob{Nodes: Selection{"a", "rack=b"}, Partial: true}, Limits{}, []string{"Drain a, rack=b", "The VMs that cannot leave may stay."}},
		{DrainJob{Nodes: Selection{"a", "b", "c", "d", "e"}}, Limits{}, []string{"Drain a, b and 3 more", "They are a, b, c, d, e."}},
		{RollJob{Nodes: Selection{"a", "b", "c", "d", "e"}, Parallel: 2, By: "rack"}, Limits{}, []string{
			"Maintain 5 nodes in turn", "A wave has at most 2 nodes.", "The nodes of a wave have the same rack.",
		}},
		{BalanceJob{By: []Measure{{Name: Mem, Weight: 2}, {Name: CPU}}, Tolerance: new(0.07), Above: 0.8}, Limits{}, []string{
			"Balance the load of mem, cpu", "The weight of mem is 2.", "Bring each node within 7 points of the mean.", "Act only if a node is above 80%.",
		}},
		{FitJob{VM: Size{CPU: 4, Mem: 8 * GiB}, Room: map[string]int{"a": 2, "b": 1}}, Limits{}, []string{"Make room for 3 new VMs", "Each has 4 cpu and 8 GiB."}},
		{FailoverJob{By: "rack"}, Limits{MaxMoves: new(int64(0)), PerNode: 1, MaxEnd: 90}, []string{
			"Survive the loss of any rack", "There may be at most 0 moves.", "At most 1 migration at once may touch a node.", "Every action must end within 90 s.",
		}},
	} {
		b := briefOf(c.job, c.limits)
		assert.Equal(t, c.want, append([]string{b.Goal}, b.Terms...))
	}
}
