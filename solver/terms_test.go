package solver_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/plugin"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/solver/solvertest"
)

// The plugins of this file each post one term in its general form, which no
// built-in constraint does.

// plain describes a test's type by its Go name.
type plain[T any] struct{}

func (plain[T]) Describe(*model.Model) string { return fmt.Sprintf("%T", *new(T)) }

func holds(ok bool) error {
	if !ok {
		return errors.New("it does not hold")
	}
	return nil
}

// fact is a weighted literal.
type fact struct {
	Kind    string
	VM      model.VM
	Nodes   []model.Node
	Negated bool
	Weight  int64
}

func drawFact(t *rapid.T, m *model.Model) fact {
	return fact{
		Kind: rapid.SampledFrom([]string{"on", "moves", "within", "online", "stopsOver"}).Draw(t, "fact"),
		VM:   solvertest.VM(t, m), Nodes: solvertest.Nodes(t, m), Negated: rapid.Bool().Draw(t, "negated"), Weight: amount(t, -3, 4),
	}
}

func drawList[T any](t *rapid.T, m *model.Model, least, most int64, draw func(*rapid.T, *model.Model) T) (list []T) {
	for range amount(t, least, most) {
		list = append(list, draw(t, m))
	}
	return list
}

func (f fact) holds(t *plan.Timeline) bool {
	host, _ := t.Host(f.VM)
	switch f.Kind {
	case "on":
		return f.Negated != (host == f.Nodes[0])
	case "within":
		return f.Negated != slices.Contains(f.Nodes, host)
	case "moves":
		return f.Negated != (len(t.Moves(f.VM)) > 0)
	case "stopsOver":
		return f.Negated != (len(t.Moves(f.VM)) > 1)
	default:
		return f.Negated != t.Online(f.Nodes[0])
	}
}

func (f fact) lit(p *problem.Problem) (lit problem.Lit) {
	switch vm := p.VM(f.VM); f.Kind {
	case "on":
		lit = vm.On(f.Nodes[0])
	case "within":
		lit = vm.Within(model.SetOf(f.Nodes...))
	case "moves":
		lit = vm.Moves()
	case "stopsOver":
		lit = vm.StopsOver()
	default:
		lit = p.Node(f.Nodes[0]).Online()
	}
	if f.Negated {
		return lit.Not()
	}
	return lit
}

func weightOf(t *plan.Timeline, facts []fact) (total int64) {
	for _, f := range facts {
		if f.holds(t) {
			total += f.Weight
		}
	}
	return total
}

func weighted(p *problem.Problem, facts []fact) (sum []problem.Weighted) {
	for _, f := range facts {
		sum = append(sum, f.lit(p).Times(f.Weight))
	}
	return sum
}

type clause struct {
	plain[clause]
	Facts []fact
}

func (c clause) Check(t *plan.Timeline) error {
	return holds(slices.ContainsFunc(c.Facts, func(f fact) bool { return f.holds(t) }))
}

func (c clause) inject(p *problem.Problem) {
	var lits []problem.Lit
	for _, f := range c.Facts {
		lits = append(lits, f.lit(p))
	}
	p.Require(lits...)
}

type linearSum struct {
	plain[linearSum]
	Facts []fact
	Limit int64
}

func (c linearSum) Check(t *plan.Timeline) error { return holds(weightOf(t, c.Facts) <= c.Limit) }
func (c linearSum) inject(p *problem.Problem)    { p.AtMost(c.Limit, weighted(p, c.Facts)...) }

// implication binds a constraint only if a fact holds.
type implication struct {
	plain[implication]
	If   fact
	Then constraint.Constraint
}

func (c implication) Check(t *plan.Timeline) error {
	return holds(!c.If.holds(t) || c.Then.Check(t) == nil)
}

// either chooses between two constraints with a fresh variable.
type either struct {
	plain[either]
	A, B constraint.Constraint
}

func (c either) Check(t *plan.Timeline) error {
	return holds(c.A.Check(t) == nil || c.B.Check(t) == nil)
}

// moment is the start or the end of a VM's or a node's transition, or the plan's origin.
type moment struct {
	Of           string
	ID           int32
	End          bool
	Raise, Lower int64
}

func drawMoment(t *rapid.T, m *model.Model) moment {
	at := moment{Of: "vm", End: rapid.Bool().Draw(t, "end"), Raise: amount(t, 0, 2), Lower: amount(t, 0, 2)}
	if at.ID = int32(solvertest.VM(t, m)); amount(t, 0, 3) == 3 {
		at.Of, at.ID = "node", int32(solvertest.Node(t, m))
	}
	return at
}

// legs returns a span for each move of a stop-over, and else that of the transition.
func (at moment) legs(t *plan.Timeline) []plan.Span {
	span, happens := plan.Span{}, true
	switch moves := t.Moves(model.VM(at.ID)); {
	case at.Of == "node":
		span, happens = t.Power(model.Node(at.ID))
	case at.Of == "vm" && len(moves) > 1:
		return []plan.Span{moves[0].Span, moves[1].Span}
	case at.Of == "vm":
		span, happens = t.Transition(model.VM(at.ID))
	}
	if !happens {
		return nil
	}
	return []plan.Span{span}
}

func (at moment) within(legs []plan.Span) int {
	if at.End {
		return legs[len(legs)-1].End
	}
	return legs[0].Start
}

func (at moment) transition(p *problem.Problem) problem.Transition {
	if at.Of == "node" {
		return p.Node(model.Node(at.ID))
	}
	return p.VM(model.VM(at.ID))
}

func (at moment) instant(p *problem.Problem) problem.Instant {
	switch {
	case at.Of == "origin":
		return problem.Origin()
	case at.End:
		return at.transition(p).End()
	default:
		return at.transition(p).Start()
	}
}

type gap struct {
	plain[gap]
	Earlier, Later moment
	Seconds        int
}

const widestGap = 2

func (c gap) Check(t *plan.Timeline) error {
	earlier, later := c.Earlier.legs(t), c.Later.legs(t)
	return holds(earlier == nil || later == nil || c.Earlier.within(earlier)+c.Seconds <= c.Later.within(later))
}

func (c gap) inject(p *problem.Problem) { p.Order(c.Earlier.instant(p), c.Seconds, c.Later.instant(p)) }

type coincidence struct {
	plain[coincidence]
	Moments []moment
}

func (c coincidence) Check(t *plan.Timeline) error {
	var times []int
	for _, at := range c.Moments {
		if legs := at.legs(t); legs != nil {
			times = append(times, at.within(legs[len(legs)-1:]))
		}
	}
	return holds(len(slices.Compact(times)) < 2)
}

func (c coincidence) inject(p *problem.Problem) {
	var instants []problem.Instant
	for _, at := range c.Moments {
		instants = append(instants, at.instant(p))
	}
	p.Sync(instants...)
}

type sharedLevel struct {
	plain[sharedLevel]
	Uses           []moment
	Initial, Limit int64
}

func (c sharedLevel) Check(t *plan.Timeline) error {
	level := plan.Level{Initial: c.Initial}
	for _, use := range c.Uses {
		for _, leg := range use.legs(t) {
			level.Take(leg, use.Raise)
			level.Free(leg, use.Lower)
		}
	}
	peak, _ := level.Peak()
	return holds(peak <= c.Limit)
}

func (c sharedLevel) inject(p *problem.Problem) {
	var uses []problem.Use
	for _, use := range c.Uses {
		uses = append(uses, problem.Use{By: use.transition(p), Raise: use.Raise, Lower: use.Lower})
	}
	p.Share(c.Initial, c.Limit, uses...)
}

// fees is an objective of weighted literals, with the end times on its level or the next.
type fees struct {
	plain[fees]
	Facts    []fact
	OneLevel bool
}

func (o fees) Cost(t *plan.Timeline) constraint.Cost {
	paid, ends := weightOf(t, o.Facts), constraint.MinimizeMTTR{}.Cost(t)[0]
	if o.OneLevel {
		return constraint.Cost{paid + ends}
	}
	return constraint.Cost{paid, ends}
}

func injectFees(p *problem.Problem, o fees) error {
	level := p.NewLevel()
	if level.Add(weighted(p, o.Facts)...); !o.OneLevel {
		level = p.NewLevel()
	}
	level.AddEnds()
	return nil
}

func whole[T any](f *json.Fields, value *T) { f.Value("value", value) }

func termPlugin[C interface {
	constraint.Constraint
	inject(*problem.Problem)
}](id string) plugin.Plugin {
	return plugin.Constraint(id, whole[C], func(p *problem.Problem, c C) error {
		c.inject(p)
		return nil
	})
}

func termPlugins() plugin.Plugin {
	return plugin.Join(
		termPlugin[clause]("clause"), termPlugin[linearSum]("sum"),
		termPlugin[gap]("gap"), termPlugin[coincidence]("coincidence"), termPlugin[sharedLevel]("level"),
		plugin.Constraint("implication", func(f *json.Fields, c *implication) {
			f.Value("if", &c.If)
			f.Constraint("then", &c.Then)
		}, func(p *problem.Problem, c implication) error { return p.When(c.If.lit(p)).Inject(c.Then) }),
		plugin.Constraint("either", func(f *json.Fields, c *either) {
			f.Constraint("a", &c.A)
			f.Constraint("b", &c.B)
		}, func(p *problem.Problem, c either) error {
			first := p.NewBool()
			return errors.Join(p.When(first).Inject(c.A), p.When(first.Not()).Inject(c.B))
		}),
		plugin.Objective("fees", whole[fees], injectFees),
	)
}

func terms() map[string]drawer {
	type (
		T = *rapid.T
		M = *model.Model
		C = constraint.Constraint
	)
	inner := anyOf(wishable())
	return map[string]drawer{
		"clause": func(t T, m M) C { return clause{Facts: drawList(t, m, 1, 3, drawFact)} },
		"sum":    func(t T, m M) C { return linearSum{Facts: drawList(t, m, 2, 5, drawFact), Limit: amount(t, -1, 3)} },
		"when":   func(t T, m M) C { return implication{If: drawFact(t, m), Then: inner(t, m)} },
		"either": func(t T, m M) C { return either{A: inner(t, m), B: inner(t, m)} },
		"order": func(t T, m M) C {
			c := gap{Earlier: drawMoment(t, m), Later: drawMoment(t, m), Seconds: int(amount(t, -3, widestGap))}
			if side := amount(t, 0, 5); side > 3 {
				[]*moment{&c.Earlier, &c.Later}[side-4].Of = "origin"
			}
			return c
		},
		"sync": func(t T, m M) C { return coincidence{Moments: drawList(t, m, 2, 3, drawMoment)} },
		"share": func(t T, m M) C {
			return sharedLevel{Uses: drawList(t, m, 2, 4, drawMoment), Initial: amount(t, 0, 1), Limit: 3 - amount(t, 0, 3)}
		},
	}
}

func untimed(c constraint.Constraint) bool {
	switch c := c.(type) {
	case implication:
		return untimed(c.Then)
	case either:
		return untimed(c.A) && untimed(c.B)
	case interface{ IsContinuous() bool }:
		return !c.IsContinuous()
	case clause, linearSum, span, follow, nodeLimit, bounded, constraint.PowerRule, constraint.RootRule, constraint.QuarantineRule,
		constraint.RunningCapacityRule, constraint.MigrationBudgetRule:
		return true
	}
	return false
}

func TestTerms(t *testing.T) {
	cases := map[string]feature{}
	for name, draw := range terms() {
		cases[name] = several(1, 2, draw)
		cases["soft "+name] = several(1, 2, soft(draw))
	}
	cases["fees"] = func(t *rapid.T, inst *constraint.Instance) {
		inst.Objective = fees{Facts: drawList(t, inst.Model, 1, 5, drawFact), OneLevel: rapid.Bool().Draw(t, "one level")}
	}
	cases["mixed"] = all(anything(), several(1, 2, anyOf(terms())), sometimes(cases["fees"]))
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		kit := solvertest.Kit{
			Plugin: termPlugins(), Generate: cases[name],
			Idle: widestGap, Untimed: untimed, Transient: true, Instances: 10,
		}
		t.Run(name, func(t *testing.T) { kit.Run(t) })
	}
}
