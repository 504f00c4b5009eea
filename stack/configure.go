package stack

import (
	"fmt"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// SetHardware replaces the racks and the machines. Instances and caches stay
// with the machines and racks that keep their names, and a cache that shrinks
// evicts. It refuses to drop a machine that hosts an instance, or to shrink one
// below what its instances take.
func (c *Cloud) SetHardware(h Hardware) error {
	if err := h.check(); err != nil {
		return err
	}
	next := newState(h.Racks)
	racks := make(map[string]int, len(h.Racks))
	for i, r := range h.Racks {
		racks[r.Name] = i
	}
	for _, m := range h.Machines {
		if err := next.install(m, racks[m.Rack]); err != nil {
			return err
		}
	}
	for _, cache := range c.caches.byRack {
		if i, kept := racks[cache.Rack]; kept {
			next.caches.byRack[i] = cache.refill(h.Racks[i], c.hasImage)
		}
	}

	for old := range c.model.VMs() {
		in := c.instance(old)
		host, kept := next.machineNames.Lookup(in.Machine)
		if !kept {
			return fmt.Errorf("the new hardware lacks machine %s, which hosts %s", in.Machine, c.guests(c.model.Host(old)))
		}
		o := order{in.Name, c.imageOf(old), c.flavors.byName[in.Flavor]}
		if err := next.describe(next.model.AddRunningVM(host), o); err != nil {
			return err
		}
	}
	if err := next.checkLoads(); err != nil {
		return err
	}
	c.state = next
	c.reconfigured()
	return nil
}

func (s *state) checkLoads() error {
	for n := range s.model.Nodes() {
		if lack := lackOf(amounts{}, s.free(n)); lack != 0 {
			return fmt.Errorf("machine %s would be short of %s for %s", s.model.NodeName(n), lack, s.guests(n))
		}
	}
	return nil
}

// SetImages replaces the images, and drops from the caches those that are gone
// or have changed. It refuses to drop the image of an instance.
func (c *Cloud) SetImages(images []Image) error {
	if err := checkEach(images, nameSet{}.addImage); err != nil {
		return err
	}
	next := newCatalog(images, func(image Image) string { return image.Name })
	for vm := range c.model.VMs() {
		name := c.attribute(vm, imageAttribute)
		if _, kept := next.byName[name]; !kept {
			return fmt.Errorf("the new images lack %s, the image of %s", name, c.users(imageAttribute, name))
		}
	}
	c.images = next
	for i, cache := range c.caches.byRack {
		c.caches.byRack[i] = cache.refill(cache.rack(), c.hasImage)
	}
	c.reconfigured()
	return nil
}

func (c *Cloud) hasImage(image Image) bool {
	listed, ok := c.images.byName[image.Name]
	return ok && listed == image
}

// SetFlavors replaces the flavors. It refuses to drop or resize the flavor of an instance.
func (c *Cloud) SetFlavors(flavors []Flavor) error {
	if err := checkEach(flavors, nameSet{}.addFlavor); err != nil {
		return err
	}
	next := newCatalog(flavors, func(f Flavor) string { return f.Name })
	for vm := range c.model.VMs() {
		name := c.attribute(vm, flavorAttribute)
		switch f, kept := next.byName[name]; {
		case !kept:
			return fmt.Errorf("the new flavors lack %s, the flavor of %s", name, c.users(flavorAttribute, name))
		case f.amounts() != c.size(vm):
			return fmt.Errorf("the new flavors resize %s, the flavor of %s", name, c.users(flavorAttribute, name))
		}
	}
	c.flavors = next
	c.reconfigured()
	return nil
}

func (s *state) guests(n model.Node) string { return s.listInstances(s.model.VMsOn(n)) }

func (s *state) users(attribute, value string) string {
	var vms []model.VM
	for vm := range s.model.VMs() {
		if s.attribute(vm, attribute) == value {
			vms = append(vms, vm)
		}
	}
	return s.listInstances(vms)
}

// listInstances names the first few, as in "instances web1, web2".
func (s *state) listInstances(vms []model.VM) string {
	const shown = 5
	var names []string
	for _, vm := range vms[:min(shown, len(vms))] {
		names = append(names, s.model.VMName(vm))
	}
	list := strings.Join(names, ", ")
	switch {
	case len(vms) == 1:
		return "instance " + list
	case len(vms) > shown:
		return fmt.Sprintf("instances %s and %d more", list, len(vms)-shown)
	}
	return "instances " + list
}
