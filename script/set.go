package script

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reseat-go/reseat/script/internal/syntax"
)

// set is ordered. Only an enumeration can repeat a member.
type set struct {
	of      typ // of the members
	members []value
	// index is made on demand. A union extends that of its left side, and the
	// members too, so that building a set member by member takes linear time.
	index    *index
	identity identity // 0 until needed
}

// index tells where each member first is, in the longest of the sets that share it.
type index struct {
	first  map[identity]int
	length int
}

// identity is the same for two values of one type exactly when they are equal.
type identity uint64

func newSet(of typ, members []value) *set { return &set{of: of, members: slices.Clip(members)} }

func (s *set) typ() typ { return typ{s.of.kind, s.of.depth + 1} }

// setOf returns the set of some members, which must be of one type.
func setOf(members []value) (*set, error) {
	if len(members) == 0 {
		return nil, errors.New("a set needs at least one member")
	}
	of := members[0].typ()
	if i := slices.IndexFunc(members, func(v value) bool { return v.typ() != of }); i >= 0 {
		return nil, fmt.Errorf("a set cannot mix %s and %s", of, members[i].typ())
	}
	return newSet(of, members), nil
}

// checkSize refuses a value that is past the limits on sets.
func checkSize(v value) error {
	switch s, ok := v.(*set); {
	case ok && len(s.members) > maxMembers:
		return errMembers
	case ok && s.of.depth >= syntax.MaxDepth:
		return errors.New(syntax.PastLimit(syntax.MaxDepth, "sets inside one another"))
	}
	return nil
}

func (r *run) identify(v value) identity {
	switch v := v.(type) {
	case vm:
		return identity(v)
	case node:
		return identity(v)
	case number:
		return identity(math.Float64bits(v.value + 0)) // adding 0 turns -0 into 0
	case text:
		return r.intern(string(v))
	}
	s := v.(*set)
	if s.identity == 0 {
		r.steps += objectSteps + len(s.members)
		identities := make([]identity, len(s.members))
		for i, member := range s.members {
			identities[i] = r.identify(member)
		}
		slices.Sort(identities)
		var key []byte
		for _, id := range slices.Compact(identities) {
			key = binary.AppendUvarint(key, uint64(id))
		}
		s.identity = r.intern(string(key))
	}
	return s.identity
}

func (r *run) intern(key string) identity {
	id, known := r.identities[key]
	if !known {
		id = identity(len(r.identities) + 1)
		r.identities[key] = id
	}
	return id
}

func (r *run) indexOf(s *set) *index {
	if s.index == nil {
		r.steps += objectSteps + 2*len(s.members)
		s.index = &index{make(map[identity]int, len(s.members)), len(s.members)}
		for i, member := range slices.Backward(s.members) {
			s.index.first[r.identify(member)] = i
		}
	}
	return s.index
}

func (r *run) contains(s *set, v value) bool {
	i, ok := r.indexOf(s).first[r.identify(v)]
	return ok && i < len(s.members)
}

// repeated returns the place of the first member that repeats another, or -1.
func (r *run) repeated(members []value) int {
	seen := make(map[identity]struct{}, len(members))
	for i, member := range members {
		if seen[r.identify(member)] = struct{}{}; len(seen) == i {
			return i
		}
	}
	return -1
}

func (r *run) union(left *set, right []value) *set {
	if r.indexOf(left).length > len(left.members) {
		left = newSet(left.of, left.members) // another union has extended it
	}
	result := &set{of: left.of, members: left.members, index: r.indexOf(left)}
	for _, member := range right {
		if !r.contains(result, member) {
			result.index.first[r.identify(member)] = len(result.members)
			result.members = append(result.members, member)
		}
	}
	result.index.length = len(result.members)
	r.steps += 3 * len(right)
	return result
}

func (r *run) difference(left, right *set) *set {
	r.steps += len(left.members)
	return newSet(left.of, slices.DeleteFunc(slices.Clone(left.members), func(v value) bool { return r.contains(right, v) }))
}

func (r *run) pairs(left, right *set) (*set, error) {
	if len(right.members) == 0 {
		return left, nil
	}
	count := int64(len(left.members)) * int64(len(right.members))
	if count-int64(len(left.members)) > maxMembers {
		return nil, errMembers
	}
	if err := r.spend(int(count) * objectSteps); err != nil {
		return nil, err
	}
	var pairs []value
	for _, a := range left.members {
		for _, b := range right.members {
			if r.identify(a) != r.identify(b) {
				pairs = append(pairs, newSet(left.of, []value{a, b}))
			}
		}
	}
	return newSet(left.typ(), pairs), nil
}

func (r *run) chunks(s *set, size int) *set {
	var chunks []value
	for chunk := range slices.Chunk(s.members, size) {
		chunks = append(chunks, newSet(s.of, chunk))
	}
	r.steps += objectSteps * len(chunks)
	return newSet(s.typ(), chunks)
}
