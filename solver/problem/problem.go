// Package problem is the vocabulary in which injectors tell the solver what a
// view, a constraint or an objective means.
//
// An injector posts a few terms, in time proportional to its own size. Every
// term works in both the fast search and the exact engine, and remembers the
// constraint that posted it.
//
//   - Where VMs may be: [Problem.Restrict], [Problem.Exclude], [Problem.Close], [Problem.Quarantine].
//   - How much fits: [Dimension], [Problem.Limit], [Problem.LimitFinal], [Problem.LimitArrivals].
//   - Who shares a zone: [Problem.Apart], [Problem.Isolate], [Problem.Scatter], [Problem.Together],
//     [Problem.Span], [Problem.Follow].
//   - When transitions happen: [Problem.Order], [Problem.Sync], [Problem.Share], [Problem.Carry].
//   - A number that follows from the placement: [Quantity] and [Problem.Bound].
//   - Anything else: [Problem.Require] and [Problem.AtMost] over a [Lit].
//   - How far a constraint is from holding: [Degree], [Problem.Cap] and [Problem.Charge].
//   - What a plan costs: [Problem.NewLevel].
//
// Terms pass over the VMs that they cannot be about, such as those that the
// model lacks. A misuse, such as an unknown node, fails the solve with an error
// that names the injector, so the methods return none.
package problem

import (
	"fmt"
	"iter"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Problem is a reconfiguration problem under construction. It is valid only
// during the call that received it.
type Problem struct {
	*builder
	condition spec.Lit
}

// builder is the state that a Problem shares with its guarded forms.
type builder struct {
	out      *spec.Problem
	instance constraint.Instance
	vms      numbering[model.VM, spec.VM]
	nodes    numbering[model.Node, spec.Node]
	nextVM   int64 // the id of the first copy
	settled  bool
	resizes  int // how many next sizes were set
	views    []injectedView
	count    *Dimension

	// Equal sets are translated and intersected once.
	sets    map[model.NodeSet]spec.NodeSet
	zones   map[model.NodeGroups]*spec.Zones
	domains map[narrowing]int32
	latest  struct {
		narrowing
		domain int32
	}
	moves model.Table[spec.VM, spec.Lit]
	// demanded marks the VMs whose next state is demanded.
	demanded model.Table[spec.VM, bool]
	// starters has, for an explanation, the constraint that boots or resumes each VM.
	starters model.Table[spec.VM, spec.Owner]
	scratch  apartScratch
	groups   map[groupKey]int32
	// derivedBy names, for each quantity, the part that made it.
	derivedBy  []string
	totalSizes map[int]int64 // by dimension
	// enclosing is the guard of the call of Inject that is under way.
	enclosing spec.Lit
	// postponed has the parts of constraints that wait until all sizes are known.
	postponed []func()
	baseline  *plan.Timeline // nil until it is needed

	// underWay and switching have, for a VM and a node, the index of its action in the instance's list.
	underWay  model.Table[model.VM, int]
	switching map[model.Node]int
	arriving  map[model.Node][]model.VM

	watch     *spec.Watch
	part      string // the view or objective being injected
	err       error
	injectors Injectors
}

// Model returns the cluster at the start of the plan. It must not be changed.
func (p *Problem) Model() *model.Model { return p.instance.Model }

// Now returns the time at which the plan starts.
func (p *Problem) Now() time.Time { return p.instance.Now }

// Objective returns the instance's objective, which is nil for the default one.
func (p *Problem) Objective() constraint.Objective { return p.instance.Objective }

// VMs yields the transition of each VM.
func (p *Problem) VMs() iter.Seq[VM] {
	return func(yield func(VM) bool) {
		for v, id := range p.out.VMIDs {
			if !yield(VM{p, id, spec.VM(v)}) {
				return
			}
		}
	}
}

// Nodes yields the transition of each node.
func (p *Problem) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for n := range p.out.Nodes {
			if !yield(Node{p, spec.Node(n)}) {
				return
			}
		}
	}
}

// Inject posts the terms of a constraint that the caller's own wraps. Under a
// condition, all that its injector does is conditional, even through a [VM], a
// [Node] or a [Dimension] that was obtained earlier.
func (p *Problem) Inject(c constraint.Constraint) error {
	defer func(outer spec.Lit) { p.enclosing = outer }(p.enclosing)
	p.enclosing = p.guard()
	if err := p.injectors.Constraint(p, c, true); err != nil {
		return fmt.Errorf("%s: %w", spec.NameOf(c), err)
	}
	return nil
}

// Later runs the rest of a constraint's injector once every constraint has been injected,
// and so all sizes and capacities are known. The problem is valid during that call too.
func (p *Problem) Later(post func()) {
	owner, enclosing := p.watch.Owner, p.enclosing
	p.postponed = append(p.postponed, func() {
		p.watch.Owner, p.enclosing = owner, enclosing
		post()
	})
}

// InjectObjective adds the levels of an objective that the caller's own wraps.
func (p *Problem) InjectObjective(o constraint.Objective) error {
	if err := p.injectors.Objective(p, o); err != nil {
		return fmt.Errorf("%s: %w", spec.NameOf(o), err)
	}
	return nil
}

// Invalid returns the error by which an injector finds fault with the instance rather than itself.
func Invalid(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// When returns a form of the problem whose terms bind only if condition holds.
func (p *Problem) When(condition Lit) *Problem {
	isChoice := p.out.Atoms[condition.lit.Atom()].Kind == spec.Choice && !condition.lit.Negated()
	switch {
	case condition.lit == spec.True:
		return p
	case isChoice && p.guard() == spec.True:
		return &Problem{p.builder, condition.lit}
	}
	// The engines take only fresh variables as guards.
	guard := p.NewBool()
	p.Require(condition.Not(), guard)
	return &Problem{p.builder, guard.lit}
}

// Refute states that the constraint cannot hold. The claim follows its name in
// the explanation, as in "needs a template".
func (p *Problem) Refute(claim string) { p.refute(spec.Refutation{Claim: claim}) }

// refuteUnderWay is Refute for a claim that blames an action under way, so that the
// explanation need not say so again.
func (p *Problem) refuteUnderWay(claim string) {
	p.refute(spec.Refutation{Claim: claim, UnderWay: true})
}

func (p *Problem) refute(r spec.Refutation) {
	p.note("refutation")
	if p.guard() != spec.True {
		p.note("clause")
		p.out.Sums = append(p.out.Sums, spec.Sum{Term: spec.Term{Owner: p.watch.Owner}, Lits: []spec.Weighted{{Lit: p.guard(), Weight: 1}}})
	} else if p.out.Refuted == nil {
		r.Subject, p.out.Refuted = p.watch.Owner, &r
	}
}

// RefuteStart states that a continuous constraint is broken before the plan begins.
func (p *Problem) RefuteStart() {
	p.Refute("is continuous and already broken at the start; its discrete form would repair it, and keep(…) would let it get no worse")
}

// FreesRoom states that the constraint makes room for others, as stopping a VM
// does. Explanations take such constraints as given.
func (p *Problem) FreesRoom() { p.watch.Frees() }

// guard returns the literal under which the terms posted now bind.
func (p *Problem) guard() spec.Lit {
	if p.condition != spec.True {
		return p.condition
	}
	return p.enclosing
}

func (p *Problem) term(name string) spec.Term {
	p.note(name)
	return spec.Term{Owner: p.watch.Owner, Guard: p.guard()}
}

func (p *Problem) note(term string) { p.watch.Posted(term) }

func (b *builder) fail(format string, args ...any) { b.refuse(fmt.Errorf(format, args...)) }

func (b *builder) refuse(err error) {
	if b.err == nil {
		b.err = err
	}
}

// failForeign fails an injector that uses what another problem made.
func (b *builder) failForeign(what string) {
	b.fail("it uses a %s of another problem: each solve, and each step of an explanation, must make its own", what)
}

// unconditional reports whether p has no guard, and fails the injector if it has.
func (p *Problem) unconditional(what string) bool {
	if p.guard() != spec.True {
		p.fail("%s cannot be conditional or soft", what)
	}
	return p.guard() == spec.True
}

func (b *builder) vm(id model.VM) spec.VM {
	v, ok := b.vms.find(id)
	if !ok {
		return spec.NoVM
	}
	b.watch.Named(v)
	return v
}

func (b *builder) node(id model.Node) spec.Node {
	n, ok := b.nodes.find(id)
	if !ok {
		b.fail("the model has no node %d", id)
		return spec.NoNode
	}
	return n
}

func (b *builder) nodeSet(ids model.NodeSet) spec.NodeSet {
	set, known := b.sets[ids]
	if !known {
		nodes := make([]spec.Node, 0, ids.Len())
		for _, id := range ids.Elements() {
			if n := b.node(id); n != spec.NoNode {
				nodes = append(nodes, n)
			}
		}
		set = model.SetOf(nodes...)
		b.sets[ids] = set
	}
	return set
}
