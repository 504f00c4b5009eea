package plan

import (
	"sync"

	"github.com/reseat-go/reseat/model"
)

// Rule is a constraint, as package constraint has them.
type Rule interface {
	Check(t *Timeline) error
	Describe(m *model.Model) string
}

// memo holds what a timeline works out only if it is asked.
type memo struct {
	baselineOnce, typicalOnce sync.Once
	baseline                  *Timeline
	typical                   []int64 // by resource
}

// Baseline returns the timeline of the plan that starts nothing: it has only the
// actions that are under way. It is what "no worse than before" is measured against.
func (t *Timeline) Baseline() *Timeline {
	t.memo.baselineOnce.Do(func() { t.memo.baseline = t.newBaseline() })
	return t.memo.baseline
}

func (t *Timeline) newBaseline() *Timeline {
	var underWay []Action
	for i := range t.actions {
		if t.actions[i].UnderWay {
			underWay = append(underWay, t.actions[i])
		}
	}
	if len(underWay) == len(t.actions) {
		return t
	}
	// These start at 0, so they need no other action, and are as sound alone.
	baseline, err := NewTimeline(&Plan{Origin: t.origin, Actions: underWay})
	if err != nil {
		panic(err)
	}
	baseline.Now, baseline.Rules, baseline.resources = t.Now, t.Rules, t.resources
	return baseline
}

// TypicalConsumption returns the mean of what the origin's VMs consume of a resource
// when they run, rounded up, and at least 1.
func (t *Timeline) TypicalConsumption(resource string) int64 {
	t.memo.typicalOnce.Do(func() {
		count := int64(max(1, t.origin.VMCount()))
		for _, r := range t.resources {
			var total int64
			for vm := range t.origin.VMs() {
				total += r.Consumption(vm)
			}
			t.memo.typical = append(t.memo.typical, max(1, (total+count-1)/count))
		}
	})
	if r := t.resourceIndex(resource); r >= 0 {
		return t.memo.typical[r]
	}
	return 1
}
