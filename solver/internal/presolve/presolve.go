// Package presolve draws the cheap conclusions from a problem's hard terms, so
// that no engine has to find them by search.
package presolve

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/spec"
)

// Propagation ends after so many rounds, or once it has looked at so many nodes.
// What it has concluded by then is true all the same.
const maxRounds, maxWork = 16, 1 << 22

// Propagate returns a problem with the same plans at the same costs, or a proof
// that there is none. It leaves p as it is.
//
// VMs, nodes and atoms keep their indexes, so a solution of either problem is one
// of the other. Dimensions and Together terms may be fewer, and numbered anew.
func Propagate(p *spec.Problem) (*spec.Problem, *spec.Refutation) {
	if p.Refuted != nil {
		return nil, p.Refuted
	}
	s := &propagator{Problem: *p, original: p}
	s.Domains = slices.Clip(s.Domains)
	dropped := s.dropImpliedDimensions()
	merged := s.mergeGroups()
	s.limitNodesByPools()
	s.excludeEmptyNodes()
	if dropped || merged || len(s.lowered) > 0 {
		s.Seal()
	}
	for range maxRounds {
		s.changed = false
		s.propagateSums()
		s.narrowGroups()
		s.separateFromFixed()
		if !s.changed || s.done() {
			break
		}
	}
	if s.refutation != nil {
		return nil, s.refutation
	}
	s.reopenStopOvers()
	return &s.Problem, nil
}

// A propagator works on a copy of the problem, whose slices it clones before it
// first writes to them. Until it is done, a Domain is where a VM may end.
type propagator struct {
	spec.Problem
	original *spec.Problem

	narrowings map[narrowing]int32
	// lowered lists the dimensions that are copies, with a Final of their own.
	lowered []*spec.Dimension
	// assigned marks the literals that a Sum has made true.
	assigned []bool

	changed    bool
	work       int
	refutation *spec.Refutation
}

func (s *propagator) done() bool { return s.refutation != nil || s.work > maxWork }

func (s *propagator) refute(r *spec.Refutation) {
	if s.refutation == nil {
		s.refutation = r
	}
}

// own returns a slice that may be written to: a clone, if it still is the original.
func own[T any](slice, original []T) []T {
	if shared(slice, original) {
		return slices.Clone(slice)
	}
	return slice
}

func shared[T any](a, b []T) bool { return len(a) == 0 || &a[0] == &b[0] }

// reopenStopOvers gives their domains back to the VMs that may stop over: a Domain
// binds the stop too, and what was concluded holds only of the end.
func (s *propagator) reopenStopOvers() {
	if !s.StopOvers || shared(s.VMs, s.original.VMs) {
		return
	}
	for v := range s.VMs {
		if t := &s.VMs[v]; t.Methods&spec.Migrate != 0 {
			t.Domain = s.original.VMs[v].Domain
		}
	}
}
