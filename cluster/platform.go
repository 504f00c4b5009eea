package cluster

import (
	"context"

	"github.com/reseat-go/reseat/plan"
)

// Platform is a live cluster, such as a set of libvirt hosts. Its methods are
// called from several goroutines at once, and no error of theirs has a secret.
type Platform interface {
	// Read returns the cluster as it is now, and changes nothing. A node that cannot
	// be read is Unreachable, never Failed, and a VM that cannot migrate is Pinned.
	//
	// If nodes are named, Read may leave the others out. Only the state of those
	// nodes then counts, and of their VMs the Name, ID, Node, State, MovingTo and
	// Paused. None of that may come from a cache.
	Read(ctx context.Context, nodes ...string) (*Cluster, error)
	// Can reports whether Do carries an action out. Others go to the user's command.
	Can(operation Operation) bool
	// Do returns once the action is over, and may call report until then. If ctx
	// ends, it gives the action up. Its error wraps [plan.ErrOutcomeUnknown] if the
	// action may yet take place. Whatever it returns, Read has the last word.
	Do(ctx context.Context, operation Operation, report func(Progress)) error
}

// Finisher is a [Platform] whose Do has work left once a VM has arrived.
type Finisher interface {
	// Finish does that work for a migration whose end Do has not seen, as after a
	// kill. It may be called when nothing is left to do.
	Finish(ctx context.Context, operation Operation) error
}

// Operation is an action of a plan, as a platform gets it.
type Operation struct {
	Kind plan.Kind
	// VM is the VM that migrates or starts, as Read gave it.
	VM VM
	// Node is the node that boots, shuts down or is maintained, or where VM starts.
	Node string
	// From and To are the nodes of a migration.
	From, To string
}

// Progress is how far an operation has come.
type Progress struct {
	Done, Total int64  // in bytes, or 0 if they are not known
	Note        string // such as "queued"
}

// Source is a kind of platform, which a cluster file names under "source".
type Source struct {
	name string
	open func(decode func(settings any) error, dir string) (Platform, error)
}

// NewSource returns the source of that name. What the file has under the name is
// decoded into an S, by its yaml tags, and an unknown key is an error. Relative
// paths in it start at dir. The function open checks it, and need not connect yet.
func NewSource[S any, P Platform](name string, open func(settings S, dir string) (P, error)) Source {
	return Source{name, func(decode func(any) error, dir string) (Platform, error) {
		var settings S
		if err := decode(&settings); err != nil {
			return nil, err
		}
		platform, err := open(settings, dir)
		if err != nil {
			return nil, err
		}
		return platform, nil
	}}
}
