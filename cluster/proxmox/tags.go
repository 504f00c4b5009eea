package proxmox

import (
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// heedTags reads the tags of ProxLB. It matches them by prefix, and the whole tag names a group.
func (s *survey) heedTags() {
	together, apart, fenced := map[string][]*guest{}, map[string][]*guest{}, map[string][]*guest{}
	for _, g := range s.guests {
		var nodes []string
		for _, tag := range g.tags {
			switch name, pins := strings.CutPrefix(tag, "plb_pin_"); {
			case pins && s.nodeNamed[name] == nil:
				s.note("The tag %s of %s is left out, since it names no node.", tag, g.Name)
			case pins:
				nodes = append(nodes, name)
			case strings.HasPrefix(tag, "plb_affinity"):
				together[tag] = append(together[tag], g)
			case strings.HasPrefix(tag, "plb_anti_affinity"):
				apart[tag] = append(apart[tag], g)
			case strings.HasPrefix(tag, "plb_ignore"):
				g.pin("it has the tag %s", tag)
			}
		}
		if nodes != nil {
			slices.Sort(nodes)
			key := strings.Join(nodes, " ")
			fenced[key] = append(fenced[key], g)
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(together)) {
		s.addRule(cluster.Rule{Kind: cluster.Gather, Name: "tag " + tag}, together[tag])
	}
	for _, tag := range slices.Sorted(maps.Keys(apart)) {
		s.addRule(cluster.Rule{Kind: cluster.Spread, Name: "tag " + tag}, apart[tag])
	}
	for _, key := range slices.Sorted(maps.Keys(fenced)) {
		nodes := strings.Fields(key)
		s.addRule(cluster.Rule{Kind: cluster.Fence, Nodes: nodes, Name: "tag plb_pin_" + strings.Join(nodes, " or plb_pin_")}, fenced[key])
	}
}
