package service

import (
	"math"
	"net/netip"
	"slices"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plugin"
)

// Plugin returns the JSON forms of View and InServiceRule, and the injector of
// the latter. Give it to cli.Main, or give its Bindings to solver.With.
func Plugin() plugin.Plugin {
	return plugin.Join(
		plugin.Plugin{Codecs: []json.Codec{json.View(ViewID, viewFields)}},
		plugin.Constraint("inService", inServiceFields, injectInService),
	)
}

func inServiceFields(f *json.Fields, c *InServiceRule) {
	frontEndFields(f, &c.FrontEnd)
	f.Amount("min", &c.Min)
}

func frontEndFields(f *json.Fields, front *balancer.FrontEnd) {
	protocol, port := string(front.Protocol), int(front.Port)
	f.Text("protocol", &protocol)
	f.Text("domain", &front.Domain)
	if f.Int("port", &port); port < 1 || port > math.MaxUint16 {
		f.Failf("port", "%d is not a port from 1 to 65535", port)
	}
	front.Protocol, front.Port = balancer.Protocol(protocol), balancer.Port(port)
}

func viewFields(f *json.Fields, v *View) {
	addressFields(f, v)
	serverFields(f, v)
}

func addressFields(f *json.Fields, v *View) {
	type entry struct {
		node model.Node
		ip   string
	}
	var entries []entry
	for n, ip := range v.addresses.All() {
		if f.Model().HasNode(n) {
			entries = append(entries, entry{n, ip.String()})
		}
	}
	json.Objects(f, "addresses", &entries, func(f *json.Fields, e *entry) {
		f.Node("node", &e.node)
		if f.Text("ip", &e.ip); !f.Reading() {
			return
		}
		_, repeated := v.Address(e.node)
		if ip, err := netip.ParseAddr(e.ip); err != nil {
			f.Failf("ip", "%.80q is not an IPv4 or IPv6 address", e.ip)
		} else if err := v.SetAddress(e.node, ip); err != nil {
			f.Failf("ip", "%w", err)
		} else if repeated {
			f.Failf("node", "it has an address already")
		}
	})
}

func serverFields(f *json.Fields, v *View) {
	type entry struct {
		front balancer.FrontEnd
		vms   []model.VM
	}
	var entries []entry
	for front, vms := range v.FrontEnds() {
		killed := func(vm model.VM) bool { return f.Model().State(vm) == model.Killed }
		entries = append(entries, entry{front, slices.DeleteFunc(slices.Clone(vms.Elements()), killed)})
	}
	json.Objects(f, "frontEnds", &entries, func(f *json.Fields, e *entry) {
		frontEndFields(f, &e.front)
		if f.VMs("vms", &e.vms); !f.Reading() {
			return
		}
		if err := v.Serve(e.front, e.vms...); err != nil {
			f.Failf("domain", "%w", err)
		}
	})
}
