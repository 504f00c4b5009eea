package spec

import (
	"errors"
	"slices"
)

// Leg tells the two migrations of a stop-over from a transition of one piece.
type Leg uint8

// The legs.
const (
	Whole Leg = iota
	ToStop
	FromStop
)

// Task is one leg of a transition that happens. That of a node switches its power.
type Task struct {
	Actor
	From, To Node // NoNode where the VM has no host
	Leg      Leg
	Way
	Start int // Unscheduled, until a time is found
}

// Unscheduled is the Start of a task that has none.
const Unscheduled = -1

// End returns the time at which the task ends.
func (t *Task) End() int { return t.Start + t.Length }

// Way is how a task is carried out.
type Way struct {
	Length int
	// Lead is the time to forge the copy of a re-instantiation, which cannot
	// start earlier. It is 0 for every other task.
	Lead int
}

// Copies reports whether this is a re-instantiation.
func (w Way) Copies() bool { return w.Lead > 0 }

// Time returns the total duration of the actions, which is also their earliest end.
func (w Way) Time() int { return w.Lead + w.Length }

// Solution is a plan in the engines' terms. What has no task stays as it is.
type Solution struct {
	Tasks []Task // a FromStop leg directly follows its ToStop
	Truth []bool // by atom
	Cost  Cost
}

// Sizes returns what a VM's task frees on From and takes on To. A VM shrinks
// before its stop-over and grows after it.
func (p *Problem) Sizes(t *Task, d *Dimension) (frees, takes int64) {
	if p.VMs[t.VM].Ran() {
		frees = d.Before[t.VM]
	}
	if t.To != NoNode {
		takes = d.After[t.VM]
	}
	switch t.Leg {
	case ToStop:
		takes = d.Kept(t.VM)
	case FromStop:
		frees = d.Kept(t.VM)
	case Whole:
	}
	return frees, takes
}

// Unshrunk returns what a VM's task holds on From beyond what StartRoom supposes:
// a VM that stays shrinks at once, but one that moves does not.
func (p *Problem) Unshrunk(t *Task, d *Dimension) int64 {
	if t.Leg == FromStop || !p.VMs[t.VM].Keeps() {
		return 0
	}
	return d.Before[t.VM] - d.Kept(t.VM)
}

// Vacates returns the node on which the VM of a task stops running, or NoNode.
func (p *Problem) Vacates(t *Task) Node {
	if p.VMs[t.VM].Ran() {
		return t.From
	}
	return NoNode
}

// Load is what a migration holds of a channel. Channels are numbered across carriers.
type Load struct {
	Channel int32
	// AtSource tells that every migration from the same node has this load.
	AtSource bool
	Amount   int64
}

// Channel is one of a Carrier's.
type Channel struct {
	Limit int64
	Guard Lit
	Slack *Slack // never nil
}

// Ways finds how VMs can get to nodes. It serves one goroutine.
type Ways struct {
	p      *Problem
	routes []Route
	// Channels lists those of all carriers.
	Channels []Channel
	// Loads is what the migration last asked for holds.
	Loads []Load
	// Timed tells that a carrier has given a duration, and so may give any.
	Timed bool
}

// NewWays returns a Ways for the calling goroutine.
func (p *Problem) NewWays() *Ways {
	w := &Ways{p: p}
	for i := range p.Carriers {
		c := &p.Carriers[i]
		w.routes = append(w.routes, c.NewRoute())
		w.Channels = slices.Grow(w.Channels, len(c.Limits))
		for _, limit := range c.Limits {
			w.Channels = append(w.Channels, Channel{limit, c.Guard, &c.Slack})
		}
	}
	return w
}

var (
	errMethod = errors.New("it may not move that way")
	errLate   = errors.New("it would not be in time")
	errNarrow = errors.New("it needs more than a shared channel has")
)

// Migration returns the way to migrate v, or why there is none. It sets Loads.
func (w *Ways) Migration(v VM, from, to Node) (Way, error) {
	p, t := w.p, &w.p.VMs[v]
	w.Loads = w.Loads[:0]
	if t.Methods&Migrate == 0 {
		return Way{}, errMethod
	}
	way, first := Way{Length: int(t.Duration)}, int32(0)
	for i, route := range w.routes {
		c := &p.Carriers[i]
		passage, err := route(p.VMIDs[v], p.NodeIDs[from], p.NodeIDs[to])
		if err != nil {
			return Way{}, err
		}
		if passage.Duration > 0 {
			w.Timed = true
			if !t.UnderWay {
				way.Length = passage.Duration
			}
		}
		for k, channel := range passage.Channels {
			if passage.Amount > c.Limits[channel] && c.Guard == True {
				return Way{}, errNarrow
			}
			w.Loads = append(w.Loads, Load{first + channel, k < passage.AtSource, passage.Amount})
		}
		first += int32(len(c.Limits))
	}
	return way, p.inTime(v, way)
}

// Copy returns the way to re-instantiate v, if there is one.
func (p *Problem) Copy(v VM) (way Way, possible bool) {
	if p.VMs[v].Methods&Reinstantiate == 0 {
		return way, false
	}
	c := p.Copying(v)
	way = Way{Length: c.Boot + c.Shutdown, Lead: c.Forge}
	return way, p.inTime(v, way) == nil
}

// Change returns the way in which v changes state.
func (p *Problem) Change(v VM) Way { return Way{Length: int(p.VMs[v].Duration)} }

// Switch returns the unscheduled task that switches n's power.
func (p *Problem) Switch(n Node) Task {
	return Task{Actor: NodeActor(n), From: NoNode, To: NoNode, Way: Way{Length: int(p.Nodes[n].Duration)}}
}

func (p *Problem) inTime(v VM, way Way) error {
	if w := p.window(v); way.Lead > w.latestStart || way.Time() > w.latestEnd {
		return errLate
	}
	return nil
}

// Quickest returns the way of least time for v to end on n, which is not its
// home. A migration wins a tie.
func (w *Ways) Quickest(v VM, n Node) (Way, error) {
	t := &w.p.VMs[v]
	if t.Changes() {
		w.Loads = w.Loads[:0]
		return w.p.Change(v), nil
	}
	way, refusal := w.Migration(v, t.Source, n)
	if other, possible := w.p.Copy(v); possible && (refusal != nil || other.Time() < way.Time()) {
		way, refusal, w.Loads = other, nil, w.Loads[:0]
	}
	return way, refusal
}
