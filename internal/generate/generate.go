// Package generate makes instances of known shapes, of any size, from a seed.
// The same kind and parameters give the same instance on every machine.
package generate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
)

// The limits of Params keep an instance within a few gigabytes, and its file within one.
const (
	minNodes     = 8
	maxVMs       = 3_000_000
	maxResources = 16
	// maxRackEntries bounds nodes times ruled VMs, since JSON repeats the racks for each application.
	maxRackEntries = 2e9
)

// Params size an instance. A kind takes only those for which its default is not
// zero, and the seed.
type Params struct {
	Nodes int
	// PerNode is the mean number of VMs on a node that has any.
	PerNode   int
	Resources int
	// Fill is the share of a node's capacity that is used, on average.
	Fill float64
	// Rules is the share of the VMs that are under placement rules.
	Rules float64
	Seed  uint64
}

// Kind is a shape of instance.
type Kind struct {
	Name, Summary string
	Defaults      Params

	build func(*cluster)
	racks bool // its rules list every node
}

// Kinds lists every kind.
func Kinds() []Kind {
	published := Params{Nodes: 5000, PerNode: 6, Resources: 2, Fill: 0.75, Rules: 1}
	loaded := Params{Nodes: 5000, PerNode: 6, Resources: 2, Fill: 0.7, Rules: 0.5}
	crowded := Params{Nodes: 200, PerNode: 9, Resources: 2, Fill: 0.95, Rules: 0.4}
	uneven := Params{Nodes: 5000, PerNode: 6, Resources: 2}
	return []Kind{
		{"growth", "a tenth of the VMs of three-tier applications grow", published, growth, true},
		{"reboot", "5% of the nodes under such applications go offline, and 5% come back", published, reboot, true},
		{"drain-grow", "2% of the nodes are drained while 5% of the VMs grow", loaded, drainAndGrow, false},
		{"tight", "5% of the nodes are drained into a nearly full cluster; a plan exists", crowded, tight, false},
		{"network", "old racks move to new ones through shared links", Params{Nodes: 288, PerNode: 4}, network, false},
		{"boot-one", "one VM boots", loaded, bootOne, false},
		{"drain-one", "one node is drained", loaded, drainOne, false},
		{"spread", "one spread has a VM on 80% of the nodes, and 10% are drained", Params{Nodes: 1250, PerNode: 6, Resources: 2, Fill: 0.7}, wideSpread, false},
		{"chain", "each VM moves to the node that the next must leave first", Params{Nodes: 1001}, chain, false},
		{"conflict", "drain-grow, with a few rules that cannot hold together", loaded, conflict, false},
		{"overfull", "more nodes are drained than the others can make up for", loaded, overfull, false},
		{"balance", "balance nodes of which a third are 95% full and a third 20%", uneven, balance, false},
		{"consolidate", "keep the fewest of those nodes online", uneven, consolidate, false},
	}
}

// Find returns the kind that has a name.
func Find(name string) (Kind, error) {
	var names []string
	for _, k := range Kinds() {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Kind{}, fmt.Errorf("no kind is named %q%s", name, suggest.Hint(name, slices.Values(names)))
}

// Instance makes an instance. Start its parameters from the kind's Defaults.
func (k Kind) Instance(p Params) (constraint.Instance, error) {
	if err := k.check(p); err != nil {
		return constraint.Instance{}, err
	}
	c := newCluster(p)
	k.build(c)
	return c.Instance, nil
}

func (k Kind) check(p Params) error {
	d := k.Defaults
	if err := errors.Join(
		within(k, "nodes", p.Nodes, d.Nodes, minNodes, maxVMs),
		within(k, "per-node", p.PerNode, d.PerNode, 1, maxVMs),
		within(k, "resources", p.Resources, d.Resources, 1, maxResources),
		within(k, "fill", p.Fill, d.Fill, 0.1, 1),
		within(k, "rules", p.Rules, d.Rules, 0, 1),
	); err != nil {
		return err
	}
	vms := int64(p.Nodes) * int64(p.PerNode)
	switch {
	case vms > maxVMs:
		return fmt.Errorf("%d nodes of %d VMs pass the limit of %d VMs", p.Nodes, p.PerNode, maxVMs)
	case k.racks && float64(p.Nodes)*float64(vms)*p.Rules > maxRackEntries:
		return errors.New("each application's rules list every node, which is too much at this size: lower rules or nodes")
	}
	return nil
}

func within[N int | float64](k Kind, name string, value, byDefault, least, most N) error {
	inRange := value >= least && value <= most // false for NaN
	switch {
	case byDefault == 0 && value != 0:
		return fmt.Errorf("the kind %s has no parameter %s", k.Name, name)
	case byDefault != 0 && !inRange:
		return fmt.Errorf("%s must be between %v and %v", name, least, most)
	}
	return nil
}
