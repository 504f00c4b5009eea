package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// tabu keeps a repair from undoing its latest changes. A VM or a variable is left
// alone until the step that stands beside it.
type tabu struct {
	step           int32
	vms, variables []int32
}

// untilCleared is a tenure that outlasts any chain of steps.
const untilCleared = 1000

func newTabu(p *spec.Problem, a *eval.Assignment) tabu {
	return tabu{vms: make([]int32, len(p.VMs)), variables: make([]int32, a.Variables())}
}

func (t *tabu) forbid(c eval.Change, tenure int) {
	if c.VM != spec.NoVM {
		t.vms[c.VM] = t.step + int32(tenure)
	} else {
		t.variables[c.Flip] = t.step + int32(tenure)
	}
}

func (t *tabu) holdsVM(v spec.VM) bool { return t.vms[v] > t.step }

func (t *tabu) holdsVariable(x eval.Variable) bool { return t.variables[x] > t.step }

func (t *tabu) advance(steps int32) {
	t.step += steps
	if t.step > 1<<30 {
		t.step = 0
		clear(t.vms)
		clear(t.variables)
	}
}

func (t *tabu) clear() { t.advance(untilCleared) }
