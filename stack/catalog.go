package stack

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
)

// catalog is a list that can also be searched by name. It never changes.
type catalog[T any] struct {
	list   []T
	byName map[string]T
}

func newCatalog[T any](items []T, name func(T) string) catalog[T] {
	c := catalog[T]{slices.Clone(items), make(map[string]T, len(items))}
	for _, item := range items {
		c.byName[name(item)] = item
	}
	return c
}

func (c catalog[T]) find(kind, name string) (T, error) {
	if item, ok := c.byName[name]; ok {
		return item, nil
	}
	return resolve(kind, name, maps.All(c.byName))
}

// resolve finds the only thing whose name is the typed one but for letter case.
// Its error offers the nearest name.
func resolve[T any](kind, typed string, known iter.Seq2[string, T]) (T, error) {
	var names []string
	var matches []T
	for name, item := range known {
		if names = append(names, name); strings.EqualFold(name, typed) {
			matches = append(matches, item)
		}
	}
	var none T
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(names) == 0:
		return none, fmt.Errorf("there is no %s %q: no %ss are configured", kind, typed, kind)
	}
	return none, fmt.Errorf("there is no %s %q%s", kind, typed, suggest.Hint(typed, slices.Values(names)))
}
