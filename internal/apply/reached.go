package apply

import (
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// remainder returns the instance that asks for the rest of the plan's work.
func (j *Job) remainder(reached *model.Model, finished []int) constraint.Instance {
	next := j.Instance
	next.Model, next.Constraints = reached, slices.Clone(next.Constraints)
	copies := make(map[model.VM]model.VM)
	var leftovers []constraint.Constraint
	for _, a := range j.Plan.Only(finished).Actions {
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
	return next
}
