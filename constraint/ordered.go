package constraint

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// MaxLevels is the most levels that the cost of an objective may have.
const MaxLevels = 5

// Ordered is several objectives in one, each of which only settles the ties of those
// before it. Balance and MinimizeOnlineNodes end with time, but only if they come last.
type Ordered struct{ Objectives []Objective }

// InOrder ranks objectives, the most important first.
func InOrder(objectives ...Objective) Ordered { return Ordered{slices.Clone(objectives)} }

// timeEnded is an objective whose last level, time, is only there to settle ties.
type timeEnded interface{ endsWithTime() }

// concatenate joins what each objective has for its levels.
func concatenate[T any](o Ordered, levels func(Objective) []T) (all []T) {
	for i, part := range o.Objectives {
		all = append(all, levels(part)...)
		if _, timed := part.(timeEnded); timed && i < len(o.Objectives)-1 {
			all = all[:len(all)-1]
		}
	}
	return all
}

// Cost implements Objective.
func (o Ordered) Cost(t *plan.Timeline) Cost {
	return concatenate(o, func(part Objective) []int64 { return part.Cost(t) })
}

// Describe implements Objective.
func (o Ordered) Describe(m *model.Model) string {
	var parts []string
	for _, part := range o.Objectives {
		if part != nil {
			parts = append(parts, part.Describe(m))
		}
	}
	return call("inOrder", parts...)
}

// Validate implements Validator.
func (o Ordered) Validate(v *Validation) {
	if len(o.Objectives) == 0 {
		v.Failf("it holds no objective")
	}
	for _, part := range o.Objectives {
		switch part := part.(type) {
		case nil:
			v.Failf("one of its objectives is nil")
			return
		case Ordered:
			v.Failf("it holds another inOrder: list the objectives in one")
		case Validator:
			part.Validate(v)
		}
	}
	if Balances(o) && slices.ContainsFunc(o.Objectives, consolidates) {
		v.Failf("under balance no node is switched unless a constraint asks, so minimizeOnlineNodes could do nothing: solve for it first, and balance the result")
	}
	// A plugin that names no levels has at least one.
	levels := concatenate(o, func(part Objective) []Level { return namedLevels(part, 1) })
	if len(levels) > MaxLevels {
		v.Failf("its cost has %d levels; the limit is %d", len(levels), MaxLevels)
	}
	for _, once := range []Level{timeLevel(), moveTimeLevel(), wishLevel()} {
		same := func(l Level) bool { return l.Name == once.Name }
		if first := slices.IndexFunc(levels, same); first >= 0 && slices.ContainsFunc(levels[first+1:], same) {
			v.Failf("it counts the %s twice", once.Name)
		}
	}
}

func consolidates(o Objective) bool {
	_, ok := o.(MinimizeOnlineNodes)
	return ok
}

// Wishes is the cost of the instance's wishes. Within InOrder, it says where they rank.
type Wishes struct{}

// Cost implements Objective.
func (Wishes) Cost(t *plan.Timeline) Cost {
	var cost int64
	if t.Rules == nil {
		return Cost{0}
	}
	for rule := range t.Rules {
		if w, ok := rule.(wish); ok {
			cost = addProduct(cost, w.soft().Weight, w.soft().Degree(t))
		}
	}
	return Cost{cost}
}

// Levels implements Leveled.
func (Wishes) Levels() []Level { return []Level{wishLevel()} }

// Describe implements Objective.
func (Wishes) Describe(*model.Model) string { return "wishes" }

// ranksWishes reports whether an objective says where wishes count.
func ranksWishes(o Objective) bool {
	if ordered, ok := o.(Ordered); ok {
		return slices.ContainsFunc(ordered.Objectives, ranksWishes)
	}
	_, ok := o.(Wishes)
	return ok
}
