// Package stack is AggieStack, a small private cloud: racks of machines, flavors,
// images, an image cache for each rack, and instances.
//
// A Cloud keeps its state in a reseat model, and works out from that model what
// is free. It places a new instance by a fixed policy. What takes migrations,
// such as the evacuation of a rack, is planned by the solver as a Change, which
// the caller may show and then apply. A call that fails changes nothing.
package stack

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/view"
)

// The attributes of VMs and nodes.
const (
	imageAttribute  = "image"
	flavorAttribute = "flavor"
	ipAttribute     = "ip"
)

// Cloud is the state of a private cloud, for one goroutine at a time.
type Cloud struct {
	state
	images   catalog[Image]
	flavors  catalog[Flavor]
	refusals *refusals // nil until a create needs it
	revision uint64
}

// state is a model and its views. Ids ascend in the order of configuration and creation.
type state struct {
	model         *model.Model
	resources     [resourceCount]*view.Resource
	machineNames  *view.Names[model.Node]
	instanceNames *view.Names[model.VM]
	racks         *racksView
	caches        *cachesView
}

// Instance is a running virtual server.
type Instance struct{ Name, Image, Flavor, Machine, Rack string }

// New returns a cloud with nothing configured.
func New() *Cloud { return &Cloud{state: newState(nil)} }

func newState(racks []Rack) state {
	m := model.New()
	for _, name := range resourceNames() {
		m.Attach(view.NewResource(name, 0, 0))
	}
	names, caches := &racksView{}, &cachesView{}
	for _, r := range racks {
		names.names, caches.byRack = append(names.names, r.Name), append(caches.byRack, emptyCache(r))
	}
	for _, v := range []model.View{view.NewNodeNames(), view.NewVMNames(), names, caches} {
		m.Attach(v)
	}
	return stateOf(m)
}

// stateOf finds the views of a model. Those that it lacks are nil.
func stateOf(m *model.Model) state {
	s := state{model: m}
	for i, name := range resourceNames() {
		s.resources[i], _ = view.FindResource(m, name)
	}
	s.machineNames, _ = view.NodeNames(m)
	s.instanceNames, _ = view.VMNames(m)
	s.racks, _ = model.FindView[*racksView](m, racksID)
	s.caches, _ = model.FindView[*cachesView](m, cachesID)
	return s
}

// Revision returns a number that grows with each change to the cloud.
func (c *Cloud) Revision() uint64 { return c.revision }

// changed records that an instance has come to a machine or left it.
func (c *Cloud) changed(n model.Node) {
	c.revision++
	if c.refusals != nil {
		c.refusals.forget(n)
	}
}

// reconfigured records a change to anything else.
func (c *Cloud) reconfigured() {
	c.revision++
	c.refusals = nil
}

// Hardware returns the racks and the machines in the pool, as configured.
func (c *Cloud) Hardware() Hardware {
	h := Hardware{Machines: c.machines(c.capacity)}
	for _, cache := range c.caches.byRack {
		h.Racks = append(h.Racks, cache.rack())
	}
	return h
}

// Free returns the machines, each with the resources that it has left.
func (c *Cloud) Free() []Machine { return c.machines(c.free) }

// Images returns the images, as configured.
func (c *Cloud) Images() []Image { return slices.Clone(c.images.list) }

// Flavors returns the flavors, as configured.
func (c *Cloud) Flavors() []Flavor { return slices.Clone(c.flavors.list) }

// Instances returns the instances, oldest first.
func (c *Cloud) Instances() []Instance {
	instances := make([]Instance, 0, c.model.VMCount())
	for vm := range c.model.VMs() {
		instances = append(instances, c.instance(vm))
	}
	return instances
}

// Instance returns the instance of that name, if there is one.
func (c *Cloud) Instance(name string) (Instance, bool) {
	vm, ok := c.instanceNames.Lookup(name)
	if !ok {
		return Instance{}, false
	}
	return c.instance(vm), true
}

// Caches returns the image cache of each rack.
func (c *Cloud) Caches() []Cache { return c.caches.copies() }

// Cache returns the image cache of one rack.
func (c *Cloud) Cache(rack string) (Cache, error) {
	i, err := c.findRack(rack)
	if err != nil {
		return Cache{}, err
	}
	cache := c.caches.byRack[i]
	cache.Images = slices.Clone(cache.Images)
	return cache, nil
}

// Lacks returns what keeps a machine from hosting one more instance of a flavor: zero if it can.
func (c *Cloud) Lacks(machine, flavor string) (Lack, error) {
	n, err := c.findMachine(machine)
	if err != nil {
		return 0, err
	}
	f, err := c.flavors.find("flavor", flavor)
	if err != nil {
		return 0, err
	}
	return lackOf(f.amounts(), c.free(n)), nil
}

// AddMachine adds a machine to the pool, as the last of its rack.
func (c *Cloud) AddMachine(m Machine) error {
	rack, err := c.findRack(m.Rack)
	if err != nil {
		return err
	}
	if err := (nameSet{}).addMachine(m, nameSet{m.Rack: true}); err != nil {
		return err
	}
	if _, taken := c.machineNames.Lookup(m.Name); taken {
		return fmt.Errorf("machine %s already exists", m.Name)
	}
	c.reconfigured()
	return c.install(m, rack)
}

func (s *state) install(m Machine, rack int) error {
	n := s.model.AddNode()
	s.racks.of.Set(n, int64(rack))
	s.equip(n, model.String(m.IP.String()), m.Resources)
	return s.machineNames.Set(n, m.Name)
}

func (s *state) uninstall(n model.Node) {
	s.model.RemoveNode(n)
	s.racks.of.Delete(n)
	s.equip(n, model.Value{}, Resources{})
	s.machineNames.Remove(n)
}

func (s *state) equip(n model.Node, ip model.Value, size Resources) {
	s.model.NodeAttributes().Set(n, ipAttribute, ip)
	for i, amount := range size.amounts() {
		s.resources[i].SetCapacity(n, amount)
	}
}

func (s *state) findMachine(name string) (model.Node, error) {
	if n, ok := s.machineNames.Lookup(name); ok {
		return n, nil
	}
	return resolve("machine", name, s.machineNames.All())
}

func (s *state) findRack(name string) (int, error) {
	if rack := slices.Index(s.racks.names, name); rack >= 0 {
		return rack, nil
	}
	return resolve("rack", name, func(yield func(string, int) bool) {
		for rack, name := range s.racks.names {
			if !yield(name, rack) {
				return
			}
		}
	})
}

func (s *state) capacity(n model.Node) amounts {
	var a amounts
	for i, r := range s.resources {
		a[i] = r.Capacity(n)
	}
	return a
}

func (s *state) size(vm model.VM) amounts {
	var a amounts
	for i, r := range s.resources {
		a[i] = r.Consumption(vm)
	}
	return a
}

func (s *state) free(n model.Node) amounts {
	a := s.capacity(n)
	for vm := range s.model.Guests(n) {
		a = a.minus(s.size(vm))
	}
	return a
}

func (s *state) machines(size func(model.Node) amounts) []Machine {
	machines := make([]Machine, 0, s.model.NodeCount())
	for n := range s.model.Nodes() {
		name, _ := s.machineNames.Name(n)
		address, _ := s.model.NodeAttributes().Get(n, ipAttribute).Text()
		ip, _ := netip.ParseAddr(address) // Hardware.check refuses the zero address
		machines = append(machines, Machine{name, s.rackName(n), ip, size(n).resources()})
	}
	return machines
}

func (s *state) rackName(n model.Node) string { return s.racks.names[s.racks.of.At(n)] }

func (s *state) attribute(vm model.VM, name string) string {
	value, _ := s.model.VMAttributes().Get(vm, name).Text()
	return value
}

func (c *Cloud) imageOf(vm model.VM) Image { return c.images.byName[c.attribute(vm, imageAttribute)] }

func (s *state) instance(vm model.VM) Instance {
	host := s.model.Host(vm)
	name, _ := s.instanceNames.Name(vm)
	machine, _ := s.machineNames.Name(host)
	return Instance{name, s.attribute(vm, imageAttribute), s.attribute(vm, flavorAttribute), machine, s.rackName(host)}
}
