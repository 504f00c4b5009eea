package cluster

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/suggest"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// usagePrefix makes the measure of a resource's usage, as in "usage.cpu".
const usagePrefix = "usage."

// usageSteps is how many of a usage in the model make a core, or one of anything else that is counted.
const usageSteps = 1000

// Measure is a load that counts in evenness.
type Measure struct {
	// Name is that of a resource, or "usage." and that.
	Name string `json:"name"`
	// Weight is 1 if it is 0. Only the ratios of weights count.
	Weight float64 `json:"weight,omitzero"`
}

// measures returns the resources that limit, with Mem first.
func (p *problem) measures() (names []string) {
	for _, r := range p.resources {
		if r.Name() == Mem {
			names = slices.Insert(names, 0, Mem)
		} else {
			names = append(names, r.Name())
		}
	}
	return names
}

// evenness returns the objective that evens the nodes that take VMs, but for
// some, with no tolerance. It goes by Mem, unless measures are given.
func (p *problem) evenness(by []Measure, except ...model.Node) (constraint.Balance, error) {
	b := constraint.Balance{Except: model.SetOf(append(p.nodesIn(Cordoned, Maintenance, Unreachable), except...)...)}
	if len(by) == 0 {
		b.Resources = p.measures()
		if slices.Contains(b.Resources, Mem) { // an instance may lack it
			b.Resources = []string{Mem}
		}
	}
	for _, m := range by {
		if slices.Contains(b.Resources, m.Name) {
			return b, fmt.Errorf("the measure %q is given twice", m.Name)
		}
		if err := p.attachMeasure(m.Name); err != nil {
			return b, err
		}
		if m.Weight == 0 {
			m.Weight = 1
		}
		b.Resources, b.Weights = append(b.Resources, m.Name), append(b.Weights, m.Weight)
	}
	return b, nil
}

func (p *problem) evens() bool { return constraint.Balances(p.Objective) }

// attachMeasure makes sure that the model has a measure. It gets a usage only on demand.
func (p *problem) attachMeasure(name string) error {
	if _, ok := view.FindResource(p.Model, name); ok {
		return nil
	}
	c := p.cluster
	resource, isUsage := strings.CutPrefix(name, usagePrefix)
	if !isUsage || !c.hasResource(resource) {
		known := p.measures()
		for _, resource := range p.measures() {
			known = append(known, usagePrefix+resource)
		}
		return fmt.Errorf("there is no measure %q%s", name, suggest.Hint(name, slices.Values(known)))
	}
	if !c.hasUsage(resource) {
		return fmt.Errorf("no VM has a usage of %s", resource)
	}
	scale := float64(usageSteps)
	if c.inBytes(resource) {
		scale = 1 / float64(MiB)
	}
	scaled := func(amount float64) int64 {
		return int64(min(math.Round(max(0, amount)*scale), float64(view.MaxAmount)))
	}
	usage := view.NewUsage(name, 0, 0)
	for i, n := range c.Nodes {
		usage.SetCapacity(p.nodes.id(i), scaled(float64(n.Capacity.Of(resource)-c.Resources[resource].Reserve)))
	}
	for i := range c.VMs {
		used, measured := c.VMs[i].Usage[resource]
		if !measured {
			used = float64(c.VMs[i].Size.Of(resource))
		}
		usage.SetConsumption(p.vms.id(i), scaled(used))
	}
	p.Model = p.Model.Clone() // a timeline refers to the old one
	p.Model.Attach(usage)
	return nil
}

func (c *Cluster) hasUsage(resource string) bool {
	for i := range c.VMs {
		if _, ok := c.VMs[i].Usage[resource]; ok {
			return true
		}
	}
	return false
}
