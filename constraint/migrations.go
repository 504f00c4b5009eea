package constraint

import (
	"fmt"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// NoLimit stands for a limit of ConcurrentMigrationsRule that is absent.
const NoLimit = -1

// ConcurrentMigrationsRule bounds the migrations under way at once: those from
// or to any one node, and all of them. Re-instantiations do not count.
type ConcurrentMigrationsRule struct{ PerNode, Total int64 }

// ConcurrentMigrations bounds the migrations under way at once. Either limit may be NoLimit.
func ConcurrentMigrations(perNode, total int64) ConcurrentMigrationsRule {
	return ConcurrentMigrationsRule{perNode, total}
}

// Check implements Constraint.
func (c ConcurrentMigrationsRule) Check(t *plan.Timeline) error {
	usages, nodes := c.underWay(t)
	for i, n := range nodes {
		count, time := usages.At(i).Peak()
		switch {
		case count <= c.limit(n):
		case n == model.NoNode:
			return fmt.Errorf("the number of migrations is %d %s", count, When(time))
		default:
			return fmt.Errorf("the number of migrations from or to %s is %d %s", t.Origin().NodeName(n), count, When(time))
		}
	}
	return nil
}

// Order implements Orderer.
func (c ConcurrentMigrationsRule) Order(t *plan.Timeline, o *plan.Orderings) {
	usages, nodes := c.underWay(t)
	for i, n := range nodes {
		o.Within(usages.At(i), c.limit(n))
	}
}

// limit takes NoNode for the whole cluster.
func (c ConcurrentMigrationsRule) limit(n model.Node) int64 {
	if n == model.NoNode {
		return c.Total
	}
	return c.PerNode
}

// underWay counts the migrations of each place that has a limit, and says which places those are.
func (c ConcurrentMigrationsRule) underWay(t *plan.Timeline) (plan.Levels, []model.Node) {
	moves := t.AllMoves()
	usages := plan.MakeLevels(min(2*len(moves), t.Origin().NodeCount())+1, 6*len(moves))
	var places []model.Node
	usageOf := model.NodeTable[int](t.Origin())
	for _, move := range moves {
		for _, n := range [...]model.Node{model.NoNode, move.From, move.To} {
			if move.Forge != plan.NoAction || c.limit(n) == NoLimit {
				continue
			}
			usage, known := usageOf.Get(n)
			if !known {
				usage, places = len(places), append(places, n)
				usageOf.Set(n, usage)
			}
			usages.Hold(usage, move.Span, 1)
		}
	}
	return usages, places
}

// Degree implements Graded: it is the most migrations beyond a limit at any one place and time.
func (c ConcurrentMigrationsRule) Degree(t *plan.Timeline) (degree int64) {
	usages, nodes := c.underWay(t)
	for i, n := range nodes {
		count, _ := usages.At(i).Peak()
		degree = max(degree, count-c.limit(n))
	}
	return degree
}

// Describe implements Constraint.
func (c ConcurrentMigrationsRule) Describe(*model.Model) string {
	var limits []string
	if c.PerNode != NoLimit {
		limits = append(limits, fmt.Sprint(c.PerNode, " per node"))
	}
	if c.Total != NoLimit {
		limits = append(limits, fmt.Sprint(c.Total, " in all"))
	}
	return call("concurrentMigrations", limits...)
}

// Validate implements Validator.
func (c ConcurrentMigrationsRule) Validate(v *Validation) {
	if c.PerNode != NoLimit {
		v.Amount("perNode", c.PerNode)
	}
	if c.Total != NoLimit {
		v.Amount("total", c.Total)
	}
}

// MigrationBudgetRule bounds the moves of a plan: its migrations, of which a
// stop-over has two, and its re-instantiations.
type MigrationBudgetRule struct{ Amount int64 }

// MigrationBudget allows at most that many moves.
func MigrationBudget(amount int64) MigrationBudgetRule { return MigrationBudgetRule{amount} }

// Check implements Constraint.
func (c MigrationBudgetRule) Check(t *plan.Timeline) error {
	if moves := len(t.AllMoves()); int64(moves) > c.Amount {
		return fmt.Errorf("the number of moves is %d", moves)
	}
	return nil
}

// Degree implements Graded: it is the moves beyond Amount.
func (c MigrationBudgetRule) Degree(t *plan.Timeline) int64 {
	return int64(len(t.AllMoves())) - c.Amount
}

// Describe implements Constraint.
func (c MigrationBudgetRule) Describe(*model.Model) string {
	return call("migrationBudget", fmt.Sprint(c.Amount))
}

// Validate implements Validator.
func (c MigrationBudgetRule) Validate(v *Validation) { v.Amount("amount", c.Amount) }
