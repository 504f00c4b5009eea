package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Watch observes injection, for traces and explanations.
type Watch struct {
	// Owner is the constraint being injected.
	Owner Owner
	// Terms counts the terms posted, by name, unless it is nil.
	Terms map[string]int
	// Marked picks VMs, by index. Roles, unless nil, is filled in for each constraint.
	Marked []bool
	Roles  []Role
}

// Role is what a constraint did as it was injected.
type Role struct {
	NamesVM, NamesMarked bool
	FreesRoom            bool
}

// Posted records a term.
func (w *Watch) Posted(term string) {
	if w.Terms != nil {
		w.Terms[term]++
	}
}

// TakeTerms lists the terms posted since the last call, as in "2 apart, 1 sum".
func (w *Watch) TakeTerms() string {
	var counts []string
	for _, term := range slices.Sorted(maps.Keys(w.Terms)) {
		counts = append(counts, fmt.Sprint(w.Terms[term], " ", term))
	}
	clear(w.Terms)
	return strings.Join(counts, ", ")
}

// Named records that the constraint is about v.
func (w *Watch) Named(v VM) {
	if w.Roles != nil && w.Owner != NoOwner {
		role := &w.Roles[w.Owner]
		role.NamesVM = true
		role.NamesMarked = role.NamesMarked || int(v) < len(w.Marked) && w.Marked[v]
	}
}

// Frees records that the constraint makes room.
func (w *Watch) Frees() {
	if w.Roles != nil && w.Owner != NoOwner {
		w.Roles[w.Owner].FreesRoom = true
	}
}
