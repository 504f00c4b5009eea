package sat

import (
	"reflect"
	"slices"

	"github.com/go-air/gini"
	"github.com/go-air/gini/inter"
	"github.com/go-air/gini/z"
)

// Status is the answer of a call.
type Status int

// The answers, with gini's values.
const (
	Unknown       Status = 0
	Satisfiable   Status = 1
	Unsatisfiable Status = -1
)

// What gini's other work takes, in propagations.
const (
	solverWork    = 200 // making a solver
	varWork       = 2
	loadWork      = 2 // taking a clause
	checksPerUnit = 8 // checking that many clauses against a model takes 1
)

// call is gini's side of a Formula.
type call struct {
	solver *gini.Gini
	loaded int // how many of the formula's literals it has
	// counter is gini's count of its propagations, for which its API has no method.
	counter reflect.Value

	paused      inter.Solve // nil once gini has answered
	status      Status
	assumptions []Lit
	// paid is the count of propagations that the budgets so far have paid for.
	paid int64
}

// Start begins a call. If Run has not answered the one before, gini starts afresh:
// how far it had got depends on timing.
func (f *Formula) Start(assumptions ...Lit) {
	if f.unanswered() {
		f.Close()
	}
	f.assumptions = assumptions
	f.work += 1 + len(assumptions)
	switch {
	case f.contradicted:
		f.status = Unsatisfiable
		return
	case f.vars == 1 && len(assumptions) == 0:
		f.status = Satisfiable
		return
	}
	f.load()
	if f.status = Unknown; f.void {
		return
	}
	for _, l := range assumptions {
		f.solver.Assume(z.Lit(l))
	}
	f.paid = f.counter.Int()
	f.paused = f.solver.GoSolve()
	f.pause()
}

// load gives gini the variables and the clauses that it lacks.
func (f *Formula) load() {
	if f.solver == nil {
		f.solver, f.loaded = gini.NewVc(f.vars, f.clauses), 0
		f.counter = reflect.ValueOf(f.solver).Elem().FieldByName("xo").Elem().FieldByName("Trail").Elem().FieldByName("Props")
		f.work += solverWork
	}
	for int(f.solver.MaxVar()) < f.vars {
		f.solver.Lit()
		f.work += varWork
	}
	// Adding a clause, even one that holds, also has gini forget the last call's conflict.
	// It would learn from it first, which corrupts its state if that refutes the formula.
	f.solver.Add(z.Lit(True))
	f.solver.Add(z.LitNull)
	for clauses := 0; f.loaded < len(f.literals) && !f.void; f.loaded++ {
		l := f.literals[f.loaded]
		f.solver.Add(z.Lit(l))
		if l == 0 {
			clauses++
			f.work += loadWork
			f.void = clauses%pollClauses == 0 && f.stop()
		}
	}
}

// Run lets the call make that many more propagations, and returns its answer.
// After Unknown, another Run goes on with the same call.
//
// gini may overshoot before it pauses. That changes nothing: its course does not
// depend on pauses, and an answer is held back until the budgets have paid for it.
func (f *Formula) Run(work int) Status {
	limit := f.work + work
	status := f.run(work)
	for status == Satisfiable && f.cutsOff() {
		f.Start(f.assumptions...)
		status = f.run(limit - f.work)
	}
	return status
}

// Check has each answer Satisfiable wait for the word of a function, which reads the
// model and returns clauses that it breaks, if any. They are added, and the call goes on.
func (f *Formula) Check(check func() (cuts [][]Lit)) { f.checks = append(f.checks, check) }

func (f *Formula) cutsOff() bool {
	var cuts [][]Lit
	for _, check := range f.checks {
		cuts = append(cuts, check()...)
	}
	for _, clause := range cuts {
		f.Add(clause...)
	}
	return len(cuts) > 0
}

func (f *Formula) run(work int) Status {
	if f.void {
		return Unknown
	}
	if f.solver == nil || f.contradicted {
		return f.status
	}
	allowed := f.paid + int64(max(0, work))
	for f.paused != nil && f.counter.Int() <= allowed && !f.stop() {
		f.paused.Unpause()
		f.pause()
	}
	paid := min(f.counter.Int(), allowed)
	f.work, f.paid = f.work+int(paid-f.paid), paid
	switch {
	case f.unanswered():
		return Unknown
	case f.status == Satisfiable:
		f.work += f.clauses / checksPerUnit
	case len(f.Core()) == 0:
		f.contradicted = true // gini does not remember that
	}
	return f.status
}

func (f *Formula) unanswered() bool {
	return f.paused != nil || f.solver != nil && f.counter.Int() > f.paid
}

func (f *Formula) pause() {
	if status, paused := f.paused.Pause(); !paused {
		f.paused, f.status = nil, Status(status)
	}
}

// Close ends any call, and its goroutine.
func (f *Formula) Close() {
	if f.paused != nil {
		f.paused.Unpause()
		f.paused.Stop()
	}
	f.call = call{}
}

// Value returns the value of a literal after the answer Satisfiable.
func (f *Formula) Value(l Lit) bool { return l == True || l != False && f.solver.Value(z.Lit(l)) }

// Core returns assumptions that caused the answer Unsatisfiable, in their order.
func (f *Formula) Core() []Lit {
	if f.contradicted || len(f.assumptions) == 0 {
		return nil
	}
	failed := map[z.Var]bool{}
	for _, l := range f.solver.Why(nil) {
		failed[l.Var()] = true
	}
	return slices.DeleteFunc(slices.Clone(f.assumptions), func(l Lit) bool { return !failed[z.Lit(l).Var()] })
}
