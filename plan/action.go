package plan

import (
	"fmt"
	"strings"

	"github.com/reseat-go/reseat/model"
)

// Kind is what an action does.
type Kind uint8

// The kinds of actions.
const (
	BootNode     Kind = iota // an offline node comes online
	ShutdownNode             // an empty node goes offline
	ForgeVM                  // a VM that the mapping lacks becomes ready
	BootVM                   // a ready VM runs
	ShutdownVM               // a running VM becomes ready
	SuspendVM                // a running VM sleeps on its host
	ResumeVM                 // a sleeping VM runs, on any node
	MigrateVM                // a running VM changes host
	KillVM                   // a VM leaves the mapping
	Allocate                 // a VM's consumption of a resource changes
	MaintainNode             // an empty node is out of service for a while, and comes back
)

// String returns the kind's id in JSON.
func (k Kind) String() string {
	ids := [...]string{
		"bootNode", "shutdownNode", "forgeVM", "bootVM", "shutdownVM",
		"suspendVM", "resumeVM", "migrateVM", "killVM", "allocate", "maintainNode",
	}
	if int(k) >= len(ids) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return ids[k]
}

// OnNode reports whether the kind acts on a node, and not on a VM.
func (k Kind) OnNode() bool { return k == BootNode || k == ShutdownNode || k == MaintainNode }

// verb is the kind's word in a message, and the attribute that gives its duration.
func (k Kind) verb() string { return strings.TrimSuffix(strings.TrimSuffix(k.String(), "VM"), "Node") }

// Action is one step of a plan. Fields that its kind does not use are zero.
type Action struct {
	Kind Kind
	// UnderWay tells that the action began before the plan was made. It starts at 0, and
	// End is the time that it has left. Running the plan only waits for it.
	UnderWay bool
	// The action takes the seconds from Start up to End. Only an Allocate takes none.
	Start, End int
	VM         model.VM
	// Node is the subject of a node's action, or the host in BootVM, ShutdownVM,
	// KillVM (NoNode for a ready VM) and Allocate.
	Node model.Node
	// From and To are the hosts in MigrateVM, SuspendVM and ResumeVM.
	From, To model.Node
	// Bandwidth is the Mbit/s of a migration; 0 is unspecified or unlimited.
	Bandwidth int64
	// Resource and Amount are the new consumption that Allocate sets.
	Resource string
	Amount   int64
	// Pre and Post happen just before the action starts and just after it ends.
	Pre, Post []Event
}

// EventKind is what an event does.
type EventKind uint8

// The kinds of events.
const (
	AllocateEvent   EventKind = iota // VM now consumes Amount of Resource
	SubstituteEvent                  // NewVM takes the place of VM
)

// String returns the kind's id in JSON.
func (k EventKind) String() string {
	switch k {
	case AllocateEvent:
		return "allocate"
	case SubstituteEvent:
		return "substitutedVM"
	default:
		return fmt.Sprintf("EventKind(%d)", k)
	}
}

// Event is a change that takes no time and goes with an action. The events of
// one hook have no order.
type Event struct {
	Kind      EventKind
	VM, NewVM model.VM
	Resource  string
	Amount    int64
}

// Describe returns the action in the model's names, without its times.
func (a Action) Describe(m *model.Model) string {
	var text strings.Builder
	text.WriteString(a.headline(m))
	for i, hook := range [...][]Event{a.Pre, a.Post} {
		for _, e := range hook {
			switch {
			case e.Kind == SubstituteEvent:
				fmt.Fprintf(&text, ", in place of %s", m.VMName(e.VM))
			case i == 0:
				fmt.Fprintf(&text, ", with %s set to %d", e.Resource, e.Amount)
			default:
				fmt.Fprintf(&text, ", then set %s to %d", e.Resource, e.Amount)
			}
		}
	}
	return text.String()
}

func (a *Action) headline(m *model.Model) string {
	verb := a.Kind.verb()
	if a.Kind == ShutdownNode || a.Kind == ShutdownVM {
		verb = "shut down"
	}
	if a.Kind.OnNode() {
		return verb + " " + m.NodeName(a.Node)
	}
	text := verb + " " + m.VMName(a.VM)
	switch a.Kind {
	case Allocate:
		return fmt.Sprintf("set %s of %s to %d", a.Resource, m.VMName(a.VM), a.Amount)
	case MigrateVM, SuspendVM, ResumeVM:
		if a.From == a.To && a.Kind != MigrateVM {
			return text + " on " + m.NodeName(a.To)
		}
		text += " from " + m.NodeName(a.From) + " to " + m.NodeName(a.To)
		if a.Bandwidth != 0 {
			text += fmt.Sprintf(" at %d Mbit/s", a.Bandwidth)
		}
	case BootVM, ShutdownVM, KillVM:
		if a.Node != model.NoNode {
			text += " on " + m.NodeName(a.Node)
		}
	default:
	}
	return text
}
