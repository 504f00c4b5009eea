package view

import "sync/atomic"

// sharing lets the clones of a view use one storage until they change it.
type sharing struct{ cloned *atomic.Bool }

// share notes that a clone now uses the storage. It is safe for concurrent use.
func (s *sharing) share() sharing {
	if s.cloned != nil {
		s.cloned.Store(true)
	}
	return *s
}

// claim reports whether the caller must copy the storage before it writes.
func (s *sharing) claim() bool {
	if s.cloned != nil && !s.cloned.Load() {
		return false
	}
	s.cloned = new(atomic.Bool)
	return true
}
