package balancer

import (
	"iter"
	"sync/atomic"
)

// Kind is what a change request asks for.
type Kind string

// The kinds of change requests.
const (
	Add    Kind = "add"
	Remove Kind = "remove"
)

// ChangeRequest asks a set to add or remove a value.
type ChangeRequest[T any] struct {
	Kind  Kind
	Value T
}

// ChangeableSet is a set that takes change requests, and emits its whole
// content each time that it changes. A request takes constant amortized time.
// One goroutine at a time may call its methods.
type ChangeableSet[T comparable] struct {
	emit func(Snapshot[T])
	// log has the members in order of arrival, among values removed since. It is
	// only ever appended to or replaced, which lets snapshots share it.
	log      []*member[T]
	members  map[T]*member[T]
	removals uint64
}

type member[T any] struct {
	value T
	// removal is the rank, from 1, of the removal that took the value out, or 0.
	removal atomic.Uint64
}

// NewChangeableSet returns an empty set that calls emit after each change.
func NewChangeableSet[T comparable](emit func(Snapshot[T])) *ChangeableSet[T] {
	return &ChangeableSet[T]{emit: emit, members: make(map[T]*member[T])}
}

// Apply carries out a request, and reports whether the set changed. Adding what
// is there, or removing what is not, is dropped and emits nothing.
func (s *ChangeableSet[T]) Apply(request ChangeRequest[T]) (changed bool) {
	m, present := s.members[request.Value]
	switch {
	case request.Kind == Add && !present:
		m = &member[T]{value: request.Value}
		s.members[m.value] = m
		s.log = append(s.log, m)
	case request.Kind == Remove && present:
		s.removals++
		m.removal.Store(s.removals)
		delete(s.members, m.value)
		if len(s.log) > 2*len(s.members) {
			s.compact()
		}
	default:
		return false
	}
	s.emit(Snapshot[T]{log: s.log, removals: s.removals, size: len(s.members)})
	return true
}

// compact moves the members to a new log, and leaves the old one to snapshots.
func (s *ChangeableSet[T]) compact() {
	log := make([]*member[T], 0, 2*len(s.members))
	for _, m := range s.log {
		if m.removal.Load() == 0 {
			log = append(log, m)
		}
	}
	s.log = log
}

// Snapshot is the content of a ChangeableSet at one moment. Though no copy was
// made, it never changes, and any goroutine may read it at any time.
// The zero Snapshot is empty.
type Snapshot[T any] struct {
	log      []*member[T]
	removals uint64
	size     int
}

// Len returns the number of values.
func (s Snapshot[T]) Len() int { return s.size }

// All yields the values in the order in which they were added.
func (s Snapshot[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, m := range s.log {
			if removal := m.removal.Load(); (removal == 0 || removal > s.removals) && !yield(m.value) {
				return
			}
		}
	}
}
