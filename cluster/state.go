package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
)

// NodeState is what a node may be used for.
type NodeState uint8

// The states of a node.
const (
	Up          NodeState = iota
	Cordoned              // nothing arrives; its VMs may stay or leave
	Maintenance           // nothing arrives, and Repair empties it
	Standby               // off; booted if a job cannot be done without it
	Off                   // off, and stays so
	Failed                // dead: its VMs are down, and Repair starts them elsewhere
	Unreachable           // may well be running: nothing arrives, and nothing leaves
)

var nodeStates = []string{"up", "cordoned", "maintenance", "standby", "off", "failed", "unreachable"}

func (s NodeState) String() string { return stateName(nodeStates, s) }

// MarshalText returns the state's name.
func (s NodeState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *NodeState) UnmarshalText(text []byte) error { return parseState(nodeStates, string(text), s) }

// Online reports whether a node in this state runs its VMs.
func (s NodeState) Online() bool { return s != Standby && s != Off && s != Failed }

// VMState is whether a VM runs.
type VMState uint8

// The states of a VM.
const (
	Running VMState = iota
	Stopped         // takes nothing, and is left alone
	Pending         // Repair places and starts it
)

var vmStates = []string{"running", "stopped", "pending"}

func (s VMState) String() string { return stateName(vmStates, s) }

// MarshalText returns the state's name.
func (s VMState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *VMState) UnmarshalText(text []byte) error { return parseState(vmStates, string(text), s) }

func stateName[S ~uint8](names []string, s S) string {
	if int(s) >= len(names) {
		return fmt.Sprint("state ", uint8(s))
	}
	return names[s]
}

func parseState[S ~uint8](names []string, text string, s *S) error {
	i := slices.Index(names, strings.ToLower(text))
	if i < 0 {
		return fmt.Errorf("unknown state %q%s: it is one of %s", text, suggest.Hint(text, slices.Values(names)), strings.Join(names, ", "))
	}
	*s = S(i)
	return nil
}
