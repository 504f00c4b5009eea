package spec

import (
	"fmt"

	"github.com/reseat-go/reseat/internal/english"
)

// Refutation is a proof that a problem has no plan.
type Refutation struct {
	// Subject is the constraint that Claim is about. With NoOwner, Claim is a
	// clause of its own. A refutation with no Claim has no short argument.
	Subject Owner
	Claim   string // such as "needs 3 nodes"
	Supply  string // what there is instead, such as "2"; may be empty
	// VMs are those that the proof is about; nil if it may be about any.
	VMs []VM
	// UnderWay tells that Claim blames an action under way.
	UnderWay bool
}

// Refute returns a refutation whose claim is a clause of its own.
func Refute(vms []VM, format string, args ...any) *Refutation {
	return &Refutation{Subject: NoOwner, Claim: fmt.Sprintf(format, args...), VMs: vms}
}

// Against sets what there is instead of what the claim needs.
func (r *Refutation) Against(supply any) *Refutation {
	r.Supply = fmt.Sprint(supply)
	return r
}

// RefuteGroup returns a refutation whose claim is about a term on some VMs. If no
// one constraint owns the term, the VMs are the claim's subject.
func (p *Problem) RefuteGroup(owner Owner, vms []VM, format string, args ...any) *Refutation {
	r := Refute(vms, format, args...)
	r.Subject = owner
	if owner == NoOwner {
		r.Claim = "the group of " + p.VMNames(vms) + " " + r.Claim
	}
	return r
}

// RefuteHost returns the refutation for a VM that may end nowhere.
func (p *Problem) RefuteHost(v VM) *Refutation {
	if p.VMs[v].UnderWay {
		r := Refute([]VM{v}, "%s has an action under way, and may not end where that takes it", p.VMName(v))
		r.UnderWay = true
		return r
	}
	return Refute([]VM{v}, "%s has no node left to run on", p.VMName(v))
}

// VMNames names one or more VMs, as in "a, b and 7 more".
func (p *Problem) VMNames(vms []VM) string {
	var names []string
	for _, v := range vms[:min(len(vms), 2)] {
		names = append(names, p.VMName(v))
	}
	return english.List(names, len(vms)-len(names))
}
