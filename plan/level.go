package plan

import (
	"cmp"
	"slices"
)

// Change is a rise or a fall of a Level. A level rises when an action starts, and falls when one ends.
type Change struct {
	Time   int
	Amount int64 // negative for a fall
	Action int
}

// Level is an amount in use that changes over a plan, such as the load of a
// node or the number of migrations under way. The zero Level is 0 throughout.
type Level struct {
	Initial int64
	changes []Change
}

// Take raises the level when a span starts. The amount must not be negative, here and below.
func (l *Level) Take(s Span, amount int64) { l.add(Change{s.Start, amount, s.First}) }

// Free lowers the level when a span ends.
func (l *Level) Free(s Span, amount int64) { l.add(Change{s.End, -amount, s.Last}) }

// Hold raises the level for the length of a span.
func (l *Level) Hold(s Span, amount int64) {
	l.Take(s, amount)
	l.Free(s, amount)
}

// Occupy raises the level for the length of a stay.
func (l *Level) Occupy(s Stay, amount int64) {
	if s.From == Before {
		l.Initial += amount
	} else {
		l.add(Change{s.From, amount, s.Arrival})
	}
	if s.Until != Forever {
		l.add(Change{s.Until, -amount, s.Departure})
	}
}

// Add adds another level to this one.
func (l *Level) Add(other Level) {
	l.Initial += other.Initial
	for _, s := range other.changes {
		l.add(s)
	}
}

func (l *Level) add(s Change) {
	if s.Amount != 0 {
		l.changes = append(l.changes, s)
	}
}

// Changes returns the rises and falls by time, with the falls of an instant ahead of its
// rises. The caller must not change them.
func (l Level) Changes() []Change {
	if len(l.changes) > 1 {
		sortChanges(l.changes)
	}
	return slices.Clip(l.changes)
}

// sortChanges writes nothing if they are in order, as those of a timeline are.
func sortChanges(changes []Change) {
	for i := 1; i < len(changes); i++ {
		if a, b := &changes[i-1], &changes[i]; a.Time >= b.Time && compareChanges(*a, *b) > 0 {
			slices.SortFunc(changes, compareChanges)
			return
		}
	}
}

func compareChanges(a, b Change) int {
	switch {
	case a.Time != b.Time:
		return cmp.Compare(a.Time, b.Time)
	case a.Amount < 0 != (b.Amount < 0):
		return cmp.Compare(a.Amount, b.Amount)
	default:
		return a.Action - b.Action
	}
}

// Final returns the level at the end.
func (l Level) Final() int64 {
	total := l.Initial
	for _, s := range l.changes {
		total += s.Amount
	}
	return total
}

// Peak returns the highest level, and the first time that it is reached.
func (l Level) Peak() (amount int64, time int) {
	total := l.Initial
	amount, time = total, Before
	for _, s := range l.Changes() {
		if total += s.Amount; total > amount {
			amount, time = total, s.Time
		}
	}
	return amount, time
}

// Levels is a numbered family of levels that share their storage. Give it all
// its changes before the first call of At.
type Levels struct {
	initial []int64
	pending []pendingChange
	first   []int32 // by level: where its changes begin
	changes []Change
}

type pendingChange struct {
	time          int
	amount        int64
	level, action int32
}

// MakeLevels returns count levels, all 0, with room for about that many changes.
func MakeLevels(count, changes int) Levels {
	return Levels{initial: make([]int64, count), pending: make([]pendingChange, 0, changes)}
}

// Len returns the number of levels.
func (ls *Levels) Len() int { return len(ls.initial) }

// Hold raises a level for the length of a span.
func (ls *Levels) Hold(level int, s Span, amount int64) {
	ls.add(level, Change{s.Start, amount, s.First})
	ls.add(level, Change{s.End, -amount, s.Last})
}

func (ls *Levels) add(level int, s Change) {
	if s.Amount != 0 {
		ls.pending = append(ls.pending, pendingChange{s.Time, s.Amount, int32(level), int32(s.Action)})
	}
}

// At returns one of the levels.
func (ls *Levels) At(level int) Level {
	if ls.first == nil {
		ls.seal()
	}
	from, to := ls.first[level], ls.first[level+1]
	return Level{Initial: ls.initial[level], changes: ls.changes[from:to:to]}
}

// changeCount returns how often a level changes. The levels must be sealed.
func (ls *Levels) changeCount(level int) int32 { return ls.first[level+1] - ls.first[level] }

func (ls *Levels) seal() {
	ls.first, ls.changes = make([]int32, len(ls.initial)+1), make([]Change, len(ls.pending))
	for i := range ls.pending {
		ls.first[ls.pending[i].level]++
	}
	for i := range ls.initial {
		ls.first[i+1] += ls.first[i]
	}
	for i := len(ls.pending) - 1; i >= 0; i-- {
		p := &ls.pending[i]
		ls.first[p.level]--
		ls.changes[ls.first[p.level]] = Change{p.time, p.amount, int(p.action)}
	}
	ls.pending = nil
	for i := range ls.initial {
		if ls.changeCount(i) > 1 {
			sortChanges(ls.changes[ls.first[i]:ls.first[i+1]])
		}
	}
}
