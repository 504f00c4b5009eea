package solvertest

import (
	"reflect"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/view"
)

// An outlook spares the brute force the plans that no delay can mend.
type outlook struct {
	inst      constraint.Instance
	resources []*view.Resource
	lasting   []lasting
	// wishes is the weight that every plan breaks, and is empty if there is no wish.
	wishes constraint.Cost
	// hopeless tells that a constraint is broken before the plan begins.
	hopeless bool
}

// lasting is a check that, once it fails, also does if actions start later.
type lasting struct {
	constraint.Constraint
	weight int64 // 0 unless it is a wish
}

func newOutlook(inst constraint.Instance, untimed func(constraint.Constraint) bool) *outlook {
	o := &outlook{inst: inst, resources: model.ViewsOf[*view.Resource](inst.Model)}
	if inst.Objective == nil {
		o.inst.Objective = constraint.MinimizeMTTR{}
	}
	start, _ := inst.Timeline(&plan.Plan{}) // the empty plan suits every model
	var lost int64
	for _, c := range inst.Constraints {
		var weight int64
		if wish, ok := c.(constraint.SoftRule); ok {
			c, weight, o.wishes = wish.Constraint, wish.Weight, constraint.Cost{0}
		}
		mode, modal := c.(interface{ IsContinuous() bool })
		switch {
		case modal && mode.IsContinuous() && c.Check(start) != nil:
			lost += weight
			o.hopeless = o.hopeless || weight == 0
		case delayNeverMends(c), modal && !mode.IsContinuous(), untimed != nil && untimed(c):
			o.lasting = append(o.lasting, lasting{c, weight})
		case modal:
			if relaxed, ok := discrete(c); ok {
				o.lasting = append(o.lasting, lasting{relaxed, weight})
			}
		}
	}
	if o.wishes != nil {
		o.wishes[0] = lost
	}
	return o
}

func delayNeverMends(c constraint.Constraint) bool {
	switch c := c.(type) {
	case constraint.PrecedenceRule:
		return c.First == c.Second
	case constraint.ConcurrentMigrationsRule:
		return c.PerNode == 0 || c.Total == 0
	case constraint.StateRule, constraint.PowerRule, constraint.RootRule, constraint.QuarantineRule,
		constraint.GatherRule, constraint.AmongRule, constraint.SplitAmongRule,
		constraint.RunningCapacityRule, constraint.MigrationBudgetRule,
		constraint.NoDelayRule, constraint.DeadlineRule:
		return true
	}
	return false
}

// discrete is constraint.Discrete for a type that is known only at run time.
func discrete(c constraint.Constraint) (constraint.Constraint, bool) {
	relaxed := reflect.New(reflect.TypeOf(c)).Elem()
	if relaxed.Set(reflect.ValueOf(c)); relaxed.Kind() != reflect.Struct {
		return nil, false
	}
	mode := relaxed.FieldByName("Mode")
	if !mode.CanSet() || mode.Type() != reflect.TypeFor[constraint.Mode]() {
		return nil, false
	}
	mode.SetZero()
	return reflect.TypeAssert[constraint.Constraint](relaxed)
}

// bound returns at most the cost of any valid plan that differs from p by delaying
// actions that start from now on. It returns false if there is none.
func (o *outlook) bound(p *plan.Plan, now int) (constraint.Cost, bool) {
	if o.inst.MaxEnd > 0 && p.Length() > o.inst.MaxEnd {
		return nil, false
	}
	t, err := o.inst.Timeline(p)
	if err != nil || o.overloads(t, now) {
		return nil, false
	}
	bound := append(constraint.Cost{}, o.wishes...)
	for _, c := range o.lasting {
		if c.Check(t) == nil {
			continue
		}
		if c.weight == 0 {
			return nil, false
		}
		bound[0] += c.weight
	}
	return append(bound, o.inst.Objective.Cost(t)...), true
}

// overloads reports whether a node takes too much before now, or ends with too much.
func (o *outlook) overloads(t *plan.Timeline, now int) bool {
	for _, r := range o.resources {
		for n := range t.Origin().Nodes() {
			level, capacity := t.Load(r.Name(), n), t.Capacity(r.Name(), n)
			load := level.Initial
			for _, change := range level.Changes() {
				if load += change.Amount; load > capacity && change.Amount > 0 && change.Time < now {
					return true
				}
			}
			if load > capacity {
				return true
			}
		}
	}
	return false
}
