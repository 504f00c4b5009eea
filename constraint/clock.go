package constraint

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// NoDelayRule makes a VM's move or change of state, if it has one, start at 0.
// That rules out re-instantiation. It holds only in a plan run by the clock.
type NoDelayRule struct{ VM model.VM }

// NoDelay makes a VM's action start at once.
func NoDelay(vm model.VM) NoDelayRule { return NoDelayRule{vm} }

// Check implements Constraint.
func (c NoDelayRule) Check(t *plan.Timeline) error {
	if span, ok := t.Transition(c.VM); ok && span.Start > 0 {
		return fmt.Errorf("%s starts %s", t.Origin().VMName(c.VM), When(span.Start))
	}
	return nil
}

// Describe implements Constraint.
func (c NoDelayRule) Describe(m *model.Model) string { return call("noDelay", m.VMName(c.VM)) }

// Validate implements Validator.
func (c NoDelayRule) Validate(v *Validation) { v.VM(c.VM) }

// Substitute implements Substituter.
func (c NoDelayRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return NoDelay(successor(c.VM))
}

// SyncRule makes those of its VMs that move switch over at one instant: the end
// of the move, or its start for a VM whose attribute postCopy is true. Of a
// stop-over it binds the second leg. It holds only in a plan run by the clock.
type SyncRule struct{ VMs model.VMSet }

// Sync makes the VMs switch over together.
func Sync(vms ...model.VM) SyncRule { return SyncRule{model.SetOf(vms...)} }

// Check implements Constraint.
func (c SyncRule) Check(t *plan.Timeline) error {
	m := t.Origin()
	leader, agreed := model.VM(0), plan.Before
	for _, vm := range c.VMs.Elements() {
		moves := t.Moves(vm)
		if len(moves) == 0 {
			continue
		}
		instant := moves[len(moves)-1].End
		if postCopy, _ := m.VMAttributes().Get(vm, "postCopy").Bool(); postCopy {
			instant = moves[len(moves)-1].Start
		}
		if agreed != plan.Before && instant != agreed {
			return fmt.Errorf("%s switches over %s, but %s %s", m.VMName(leader), When(agreed), m.VMName(vm), When(instant))
		}
		leader, agreed = vm, instant
	}
	return nil
}

// Describe implements Constraint.
func (c SyncRule) Describe(m *model.Model) string { return call("sync", ListVMs(m, c.VMs.Elements())) }

// Validate implements Validator.
func (c SyncRule) Validate(v *Validation) { v.VMs(c.VMs) }

// Substitute implements Substituter.
func (c SyncRule) Substitute(successor func(model.VM) model.VM) Constraint {
	return SyncRule{SubstituteSet(c.VMs, successor)}
}

// DeadlineRule makes a VM's move, if it has one, end in time. It holds only in a
// plan run by the clock.
type DeadlineRule struct {
	VM model.VM
	// Timestamp is "+hh:mm:ss" after the start of the plan, or "hh:mm:ss": the
	// next time that a 24-hour clock shows that, from Instance.Now and in its zone.
	Timestamp string
}

// Deadline makes a VM's move end by the timestamp.
func Deadline(vm model.VM, timestamp string) DeadlineRule { return DeadlineRule{vm, timestamp} }

// Seconds returns the deadline as a time of a plan that starts now. A time of
// day needs a now that is not zero.
func (c DeadlineRule) Seconds(now time.Time) (int, error) {
	clock, err := c.parse()
	switch {
	case err != nil:
		return 0, err
	case clock.offset:
		return clock.hours*3600 + clock.minutes*60 + clock.seconds, nil
	case now.IsZero():
		return 0, fmt.Errorf("%q is a time of day, so Instance.Now must be set", c.Timestamp)
	}
	year, month, day := now.Date()
	due := time.Date(year, month, day, clock.hours, clock.minutes, clock.seconds, 0, now.Location())
	if due.Unix() < now.Unix() {
		due = time.Date(year, month, day+1, clock.hours, clock.minutes, clock.seconds, 0, now.Location())
	}
	return int(due.Sub(now) / time.Second), nil
}

type timestamp struct {
	offset                  bool
	hours, minutes, seconds int
}

func (c DeadlineRule) parse() (timestamp, error) {
	text, offset := strings.CutPrefix(c.Timestamp, "+")
	var numbers []int
	fields := strings.Split(text, ":")
	for _, field := range fields {
		if n, err := strconv.ParseUint(field, 10, 19); err == nil {
			numbers = append(numbers, int(n))
		}
	}
	if len(fields) != 3 || len(numbers) != 3 || !offset && (numbers[0] > 23 || numbers[1] > 59 || numbers[2] > 59) {
		return timestamp{}, fmt.Errorf(`%q is neither an offset, like "+00:05:00", nor a time of day, like "23:30:00"`, c.Timestamp)
	}
	return timestamp{offset, numbers[0], numbers[1], numbers[2]}, nil
}

// Check implements Constraint.
func (c DeadlineRule) Check(t *plan.Timeline) error {
	moves := t.Moves(c.VM)
	if len(moves) == 0 {
		return nil
	}
	due, err := c.Seconds(t.Now)
	if end := moves[len(moves)-1].End; err == nil && end > due {
		return fmt.Errorf("%s arrives %s, and is due %s", t.Origin().VMName(c.VM), When(end), When(due))
	}
	return err
}

// Describe implements Constraint.
func (c DeadlineRule) Describe(m *model.Model) string {
	return call("deadline", m.VMName(c.VM), c.Timestamp)
}

// Validate implements Validator.
func (c DeadlineRule) Validate(v *Validation) {
	v.VM(c.VM)
	if _, err := c.parse(); err != nil {
		v.Failf("%w", err)
	}
}

// Substitute implements Substituter.
func (c DeadlineRule) Substitute(successor func(model.VM) model.VM) Constraint {
	c.VM = successor(c.VM)
	return c
}
