package spec

import "github.com/reseat-go/reseat/model"

// Actor is a VM or a node, as the subject of a transition.
type Actor struct {
	VM   VM
	Node Node
}

// ActorOf returns a VM as an actor.
func ActorOf(v VM) Actor { return Actor{v, NoNode} }

// NodeActor returns a node as an actor.
func NodeActor(n Node) Actor { return Actor{NoVM, n} }

// Origin is the actor whose transition starts and ends at time 0.
func Origin() Actor { return Actor{NoVM, NoNode} }

// Instant is the start or the end of an actor's transition.
type Instant struct {
	Actor
	End bool
}

// Order has Later come at least Gap after Earlier, if both happen.
type Order struct {
	Term
	Earlier, Later Instant
	Gap            int
}

// Sync has the instants that happen coincide. Of a stop-over, the last leg counts.
type Sync struct {
	Term
	Instants []Instant
}

// Cumulative is a quantity that transitions raise as they start and lower as they
// end. None may raise it past Limit.
type Cumulative struct {
	Term
	Initial, Limit int64
	Uses           []Use
	Slack          Slack
}

// Use is what each leg of an actor's transition does to a Cumulative.
type Use struct {
	Actor
	Raise, Lower int64
}

// Passage is how a Carrier takes a migration.
type Passage struct {
	Duration int // 0 leaves it as it is
	// The migration holds Amount of each of Channels from its start to its end.
	Amount   int64
	Channels []int32
	// AtSource is how many of the first Channels every migration from this node holds, with this Amount.
	AtSource int
}

// Route returns the passage of a migration, or why there is none. Channels is
// only valid until the next call.
type Route func(vm model.VM, from, to model.Node) (Passage, error)

// Carrier is a set of channels that migrations share according to their ends.
type Carrier struct {
	Term
	Limits []int64
	Slack  Slack // of each channel
	// NewRoute returns a Route for the use of one goroutine.
	NewRoute func() Route
}
