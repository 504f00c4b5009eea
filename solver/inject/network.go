package inject

import (
	"errors"

	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver/problem"
	"github.com/reseat-go/reseat/view"
)

var (
	errNoRoute  = errors.New("the network has no route for it")
	errTooDirty = errors.New("it dirties its memory faster than the network can copy it")
)

type network struct {
	view   *view.Network
	router *view.Router
}

func newNetwork(v *view.Network) *network { return &network{v, v.Router()} }

func (n *network) Inject(p *problem.Problem) error {
	m := p.Model()
	p.Carry(n.router.Limits(), func() problem.Route {
		return (&transfers{model: m, router: n.view.Router()}).route
	})
	var racks []model.NodeSet
	for _, rack := range n.view.Racks() {
		racks = append(racks, model.SetOf(rack...))
	}
	p.Nearby(p.Zones(model.GroupsOf(racks...)))
	return nil
}

// Amend gives each migration its bandwidth.
func (n *network) Amend(d *problem.Draft) error {
	var channels []int32
	for i := range d.Plan.Actions {
		if a := &d.Plan.Actions[i]; a.Kind == plan.MigrateVM {
			channels, a.Bandwidth, _ = n.router.Route(a.From, a.To, channels)
			if a.Bandwidth == view.Unlimited {
				a.Bandwidth = 0
			}
		}
	}
	return nil
}

// transfers times migrations. A VM is tried on many routes, but few bandwidths.
type transfers struct {
	model    *model.Model
	router   *view.Router
	channels []int32
	latest   model.Table[model.VM, transfer]
}

type transfer struct {
	bandwidth int64
	seconds   int
	err       error
}

func (t *transfers) route(vm model.VM, from, to model.Node) (problem.Passage, error) {
	channels, bandwidth, ok := t.router.Route(from, to, t.channels)
	t.channels = channels
	if !ok {
		return problem.Passage{}, errNoRoute
	}
	known, ok := t.latest.Get(vm)
	if !ok || known.bandwidth != bandwidth {
		known = t.time(vm, bandwidth)
		t.latest.Set(vm, known)
	}
	return problem.Passage{Duration: known.seconds, Amount: bandwidth, Channels: channels}, known.err
}

func (t *transfers) time(vm model.VM, bandwidth int64) transfer {
	memory, err := view.MemoryOf(t.model, vm)
	if err != nil && bandwidth != view.Unlimited {
		return transfer{bandwidth: bandwidth, err: err}
	}
	seconds, converges := memory.TransferTime(bandwidth)
	if !converges {
		return transfer{bandwidth: bandwidth, err: errTooDirty}
	}
	return transfer{bandwidth: bandwidth, seconds: seconds}
}
