package solvertest

import (
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// A task is actions that start together or back to back, timed from 0.
type task struct {
	actions []plan.Action
	// from and to are the nodes that it leaves and reaches, or model.NoNode.
	from, to model.Node
}

func (t *task) length() int { return t.actions[len(t.actions)-1].End }

// taskSet has a bit for each task of an outline.
type taskSet uint64

func (s taskSet) has(i int) bool { return s>>i&1 == 1 }

// An outline is all that a plan does, but for when.
type outline struct {
	steps []step
	// shrinks happen at once, and growths last of all: no other time leaves more room.
	shrinks, growths []plan.Action
}

type step struct {
	*task
	after taskSet // earlier steps that must end first
	start int
}

func (s *step) end() int { return s.start + s.length() }

func (o *outline) clone() *outline {
	return &outline{slices.Clone(o.steps), slices.Clone(o.shrinks), slices.Clone(o.growths)}
}

func (o *outline) all() taskSet { return 1<<len(o.steps) - 1 }

// add appends a task, after the earlier ones that it must wait for.
func (o *outline) add(t *task, waitsFor func(i int, earlier *task) bool) {
	s := step{task: t}
	for i, earlier := range o.steps {
		if waitsFor(i, earlier.task) {
			s.after |= 1 << i
		}
	}
	o.steps = append(o.steps, s)
}

func (o *outline) start(tasks taskSet, now int) {
	for i := range o.steps {
		if tasks.has(i) {
			o.steps[i].start = now
		}
	}
}

// hasten gives the tasks that have not started their earliest time from now.
func (o *outline) hasten(started taskSet, now int) {
	o.start(^started, now)
	for i := range o.steps {
		for j := range i {
			if s := &o.steps[i]; s.after.has(j) {
				s.start = max(s.start, o.steps[j].end())
			}
		}
	}
}

// at returns the tasks of a hastened outline that can start now, and whether any is under way.
func (o *outline) at(started taskSet, now int) (ready taskSet, busy bool) {
	for i, s := range o.steps {
		if started.has(i) {
			busy = busy || s.end() > now
		} else if s.start == now {
			ready |= 1 << i
		}
	}
	return ready, busy
}

func (o *outline) appendActions(actions []plan.Action) []plan.Action {
	actions = append(actions, o.shrinks...)
	appendAt := func(time int, more []plan.Action) {
		for _, a := range more {
			a.Start, a.End = a.Start+time, a.End+time
			actions = append(actions, a)
		}
	}
	length := 0
	for _, s := range o.steps {
		appendAt(s.start, s.actions)
		length = max(length, s.end())
	}
	appendAt(length, o.growths)
	return actions
}
