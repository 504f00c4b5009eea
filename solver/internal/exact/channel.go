package exact

import (
	"maps"
	"slices"

	"github.com/reseat-go/reseat/solver/internal/sat"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// A transfer is a leg that holds an amount of a channel.
type transfer struct {
	vm     spec.VM
	leg    *leg
	amount int64
}

// limitChannels enforces a rule for each channel. They are in no catalog, since
// only its route tells which channels a migration is about.
func (e *encoding) limitChannels() {
	if len(e.ways.Channels) == 0 {
		return
	}
	transfers := e.listTransfers()
	for _, index := range slices.Sorted(maps.Keys(transfers)) {
		channel, uses := e.ways.Channels[index], transfers[index]
		free := func(l spec.Lit) bool { return l != spec.True && e.frees(ofAtom(e.p, l.Atom())) }
		touched := free(channel.Guard) || slices.ContainsFunc(litsOf(*channel.Slack), free) ||
			slices.ContainsFunc(uses.keys, func(t transfer) bool { return e.frees(ofVM(t.vm)) })
		if !touched || e.f.Void() {
			continue
		}
		e.enforce(rule{guard: channel.Guard, encode: func(e *encoding, relaxation []sat.Lit) {
			holdings := make([]holding, len(uses.keys))
			for i, t := range uses.keys {
				e.held(ofVM(t.vm))
				holdings[i] = holding{e.f.Or(uses.lits[t]...), t.amount, t.leg, t.leg, i}
			}
			e.within(e.withheld(holdings, *channel.Slack), channel.Limit, relaxation)
		}})
	}
}

// listTransfers returns, by channel, the options of each migration that would use it.
func (e *encoding) listTransfers() map[int32]*grouped[transfer] {
	vms := slices.Clone(e.vms)
	for _, t := range e.base.Tasks {
		if t.VM != spec.NoVM && !e.frees(ofVM(t.VM)) && t.Leg != spec.FromStop {
			vms = append(vms, t.VM)
		}
	}
	transfers := map[int32]*grouped[transfer]{}
	for _, v := range vms {
		if !e.p.VMs[v].Keeps() || e.f.Void() {
			continue
		}
		for _, l := range e.legsOf(spec.ActorOf(v)) {
			for _, o := range l.options {
				if o.Copies() {
					continue
				}
				_, _ = e.ways.Migration(v, o.From, o.To) // for its loads: the option was found possible
				e.f.Spend(1 + len(e.ways.Loads))
				for _, load := range e.ways.Loads {
					if transfers[load.Channel] == nil {
						transfers[load.Channel] = &grouped[transfer]{}
					}
					transfers[load.Channel].add(transfer{v, l, load.Amount}, o.lit)
				}
			}
		}
	}
	return transfers
}
