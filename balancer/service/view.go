// Package service ties a load balancer to the plans of a cluster.
//
// A [View] says which VMs serve which front ends, and each node's address.
// [InService] keeps enough of those VMs serving at every instant of a plan, and a
// [Driver] tells the load balancer of each one that leaves or joins as the plan
// runs. The package is a plugin: it uses only what any other module can.
package service

import (
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/model"
)

// ViewID is the ID of a View.
const ViewID = "services"

// View says which VMs serve which front ends, and each node's address. A VM
// serves at the address of its node, on the front end's port.
// The zero View is empty and ready to use.
type View struct {
	addresses model.Table[model.Node, netip.Addr]
	servers   map[balancer.FrontEnd]model.VMSet
	served    model.Table[model.VM, []balancer.FrontEnd] // clones share the slices
}

// FindView returns the view of a model, if it has one.
func FindView(m *model.Model) (*View, bool) { return model.FindView[*View](m, ViewID) }

// SetAddress gives a node its address, unless no back end can have that one.
func (v *View) SetAddress(n model.Node, ip netip.Addr) error {
	ip, err := balancer.CanonicalHostIP(ip)
	if err == nil {
		v.addresses.Set(n, ip)
	}
	return err
}

// Address returns the address of a node, if it has one.
func (v *View) Address(n model.Node) (netip.Addr, bool) { return v.addresses.Get(n) }

// Serve declares a front end, unless it is not valid, and adds VMs that serve it
// whenever they run.
func (v *View) Serve(f balancer.FrontEnd, vms ...model.VM) error {
	f, err := f.Canonical()
	if err == nil {
		v.add(f, vms...)
	}
	return err
}

func (v *View) add(f balancer.FrontEnd, vms ...model.VM) {
	if v.servers == nil {
		v.servers = make(map[balancer.FrontEnd]model.VMSet)
	}
	v.servers[f] = model.SetOf(slices.Concat(v.servers[f].Elements(), vms)...)
	for _, vm := range vms {
		if served := v.served.At(vm); !slices.Contains(served, f) {
			v.served.Set(vm, append(slices.Clip(served), f))
		}
	}
}

// Servers returns the VMs that serve a front end, and whether it is declared.
func (v *View) Servers(f balancer.FrontEnd) (model.VMSet, bool) {
	f, _ = f.Canonical() // one that is not valid is not there
	vms, ok := v.servers[f]
	return vms, ok
}

// FrontEnds yields the front ends in order, each with the VMs that serve it.
func (v *View) FrontEnds() iter.Seq2[balancer.FrontEnd, model.VMSet] {
	return func(yield func(balancer.FrontEnd, model.VMSet) bool) {
		for _, f := range slices.SortedFunc(maps.Keys(v.servers), balancer.FrontEnd.Compare) {
			if !yield(f, v.servers[f]) {
				return
			}
		}
	}
}

// ID implements model.View.
func (*View) ID() string { return ViewID }

// Clone implements model.View.
func (v *View) Clone() model.View { return v.clone() }

func (v *View) clone() *View {
	return &View{addresses: v.addresses.Clone(), servers: maps.Clone(v.servers), served: v.served.Clone()}
}

// Equal implements model.View.
func (v *View) Equal(other model.View) bool {
	w, ok := other.(*View)
	return ok && maps.EqualFunc(v.servers, w.servers, model.VMSet.Equal) &&
		v.addresses.EqualFunc(&w.addresses, func(a, b netip.Addr) bool { return a == b })
}

// Substitute has fresh serve what old does. So does old, for as long as it runs.
func (v *View) Substitute(old, fresh model.VM) {
	for _, f := range v.served.At(old) {
		v.add(f, fresh)
	}
}

// Informative tells the solver that the view alone rules out no plan.
func (*View) Informative() {}

// Validate demands an address of its own for every node, since a plan may send a
// serving VM to any, and front ends that one load balancer can offer together.
func (v *View) Validate(m *model.Model) error {
	owners := make(map[netip.Addr]model.Node, m.NodeCount())
	for n := range m.Nodes() {
		ip, ok := v.Address(n)
		if !ok {
			return fmt.Errorf("%s has no address", m.NodeName(n))
		}
		if other, taken := owners[ip]; taken {
			return fmt.Errorf("%s and %s both have the address %s", m.NodeName(other), m.NodeName(n), ip)
		}
		owners[ip] = n
	}
	_, err := balancer.Match(slices.Collect(maps.Keys(v.servers)), nil)
	return err
}
