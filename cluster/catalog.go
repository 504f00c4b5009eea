package cluster

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// catalog finds the nodes, or the VMs, that selections pick. An element is its
// index in the cluster.
type catalog[E model.Element] struct {
	noun   string
	count  int
	name   func(E) string
	labels func(E) map[string]string
	byName *view.Names[E]
	// ids has the id of each element in the model, ascending. It is nil if that is its index.
	ids []E
	// repeated is a name that two elements have, if there is one.
	repeated string

	// These are built when a term first needs them.
	sorted  []E
	byLabel map[string]map[string][]E
	terms   map[string][]E
}

func nodeCatalog(nodes []Node) *catalog[model.Node] {
	return newCatalog("node", len(nodes), view.NewNodeNames(),
		func(n model.Node) string { return nodes[n].Name }, func(n model.Node) map[string]string { return nodes[n].Labels })
}

func vmCatalog(vms []VM) *catalog[model.VM] {
	return newCatalog("VM", len(vms), view.NewVMNames(),
		func(vm model.VM) string { return vms[vm].Name }, func(vm model.VM) map[string]string { return vms[vm].Labels })
}

func newCatalog[E model.Element](noun string, count int, names *view.Names[E], name func(E) string, labels func(E) map[string]string) *catalog[E] {
	c := &catalog[E]{noun: noun, count: count, name: name, labels: labels, byName: names, terms: map[string][]E{}}
	names.Grow(count)
	for e := range E(count) {
		if err := names.Set(e, name(e)); err != nil {
			c.repeated = name(e)
		}
	}
	return c
}

func (c *catalog[E]) id(index int) E {
	if c.ids == nil {
		return E(index)
	}
	return c.ids[index]
}

func (c *catalog[E]) index(id E) int {
	if c.ids == nil {
		return int(id)
	}
	index, _ := slices.BinarySearch(c.ids, id)
	return index
}

// find returns the id of the element that has a name.
func (c *catalog[E]) find(name string) (id E, ok bool) {
	index, ok := c.byName.Lookup(name)
	if !ok {
		return 0, false
	}
	return c.id(int(index)), true
}

// toIDs returns the ids of some elements, in a slice that may be the same.
func (c *catalog[E]) toIDs(indexes []E) []E {
	if c.ids == nil {
		return indexes
	}
	ids := make([]E, len(indexes))
	for i, index := range indexes {
		ids[i] = c.ids[index]
	}
	return ids
}

// term returns what one term picks, which the caller must not change, or an error if that is nothing.
func (c *catalog[E]) term(term string) ([]E, error) {
	if e, ok := c.byName.Lookup(term); ok {
		return []E{e}, nil
	}
	if picked, ok := c.terms[term]; ok {
		return picked, nil
	}
	match := c.named
	if strings.Contains(term, "=") {
		match = c.labelled
	}
	picked, err := match(term)
	if err == nil {
		slices.Sort(picked)
		c.terms[term] = picked
	}
	return picked, err
}

const globCharacters = `*?[\`

func (c *catalog[E]) named(glob string) (picked []E, err error) {
	literal := strings.IndexAny(glob, globCharacters)
	if literal < 0 {
		hint := suggest.Hint(glob, c.names)
		if hint == "" && strings.ContainsAny(glob, ", ") {
			hint = " (several are a list in a file, as in [a, b], and separate arguments of a command)"
		}
		return nil, fmt.Errorf("there is no %s %q%s", c.noun, glob, hint)
	}
	if c.sorted == nil {
		for e := range E(c.count) {
			c.sorted = append(c.sorted, e)
		}
		slices.SortFunc(c.sorted, func(a, b E) int { return strings.Compare(c.name(a), c.name(b)) })
	}
	prefix := glob[:literal]
	first, _ := slices.BinarySearchFunc(c.sorted, prefix, func(e E, prefix string) int { return strings.Compare(c.name(e), prefix) })
	for _, e := range c.sorted[first:] {
		if !strings.HasPrefix(c.name(e), prefix) {
			break
		}
		if matches(glob, c.name(e)) {
			picked = append(picked, e)
		}
	}
	if picked == nil {
		return nil, fmt.Errorf("no %s matches %q%s", c.noun, glob, c.nearestGlob(prefix, glob[literal:]))
	}
	return picked, nil
}

// nearestGlob suggests a glob with another prefix.
func (c *catalog[E]) nearestGlob(prefix, rest string) string {
	globs := map[string]bool{}
	for name := range c.names {
		// The other prefix is about as long, and ends in the same way if it can.
		for _, length := range [...]int{len(prefix), len(prefix) + 1, len(prefix) - 1} {
			if length > 0 && length <= len(name) && matches(name[:length]+rest, name) {
				if globs[name[:length]+rest] = true; strings.HasSuffix(prefix, name[length-1:length]) {
					break
				}
			}
		}
	}
	return suggest.Hint(prefix+rest, maps.Keys(globs))
}

func (c *catalog[E]) names(yield func(string) bool) {
	for e := range E(c.count) {
		if !yield(c.name(e)) {
			return
		}
	}
}

func (c *catalog[E]) labelled(term string) (picked []E, err error) {
	label, wanted, _ := strings.Cut(term, "=")
	label, wanted = strings.TrimSpace(label), strings.TrimSpace(wanted)
	values, err := c.values(label)
	if err != nil {
		return nil, err
	}
	if picked = values[wanted]; picked != nil {
		return picked, nil
	}
	for value, elements := range values {
		if matches(wanted, value) {
			picked = append(picked, elements...)
		}
	}
	if picked == nil {
		return nil, fmt.Errorf("no %s has %s%s", c.noun, term, suggest.Hint(wanted, maps.Keys(values)))
	}
	return picked, nil
}

// values returns the elements that have each value of a label, in order.
func (c *catalog[E]) values(label string) (map[string][]E, error) {
	if c.byLabel == nil {
		c.byLabel = map[string]map[string][]E{}
		for e := range E(c.count) {
			for key, value := range c.labels(e) {
				if c.byLabel[key] == nil {
					c.byLabel[key] = map[string][]E{}
				}
				c.byLabel[key][value] = append(c.byLabel[key][value], e)
			}
		}
	}
	if c.byLabel[label] == nil {
		return nil, fmt.Errorf("no %s has the label %q%s", c.noun, label, suggest.Hint(label, maps.Keys(c.byLabel)))
	}
	return c.byLabel[label], nil
}

// matches is path.Match, for which a slash is like any other character, and a bad glob matches nothing.
func matches(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}
