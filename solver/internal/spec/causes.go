package spec

import "github.com/reseat-go/reseat/model"

// Causes remembers the constraints behind what is no term, and so has no Owner of its
// own. The engines never read it: it gives each action of a plan its reason.
type Causes struct {
	// Forces has the first constraint that changes a VM's state, or bars it from its host.
	Forces model.Table[model.VM, Owner]
	// Switches has the one that boots a node, or shuts it down.
	Switches model.Table[model.Node, Owner]
}

// DimensionCauses is Causes for one Dimension.
type DimensionCauses struct {
	// Resizes has the constraint that sets a VM's next size, and Limits that which sets a node's Final.
	Resizes model.Table[model.VM, Owner]
	Limits  model.Table[model.Node, Owner]
}
