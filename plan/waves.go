package plan

import "slices"

// Wave is a part of a plan that maintains nodes: actions that empty some nodes, and
// then the maintenance of those. It is a range of the plan's actions.
type Wave struct {
	// The actions from First up to Maintenance come before those from there up to End,
	// which are all of the kind MaintainNode. Either range may be empty.
	First, Maintenance, End int
	// Start is the time at which the wave before has ended.
	Start int
}

// Maintains reports whether the plan has an action of the kind MaintainNode.
func (p *Plan) Maintains() bool {
	return slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Kind == MaintainNode })
}

// Waves divides the actions, in the order in which they are listed. The maintenances
// that follow each other and start at one time end a wave. A last wave may have none.
func (p *Plan) Waves() (waves []Wave) {
	actions := p.Actions
	for i, start := 0, 0; i < len(actions); {
		w := Wave{First: i, Start: start}
		for i < len(actions) && actions[i].Kind != MaintainNode {
			i++
		}
		w.Maintenance = i
		for i < len(actions) && actions[i].Kind == MaintainNode && actions[i].Start == actions[w.Maintenance].Start {
			start = max(start, actions[i].End)
			i++
		}
		w.End = i
		waves = append(waves, w)
	}
	return waves
}
