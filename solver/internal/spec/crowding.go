package spec

// Crowd is the VMs of a term about who shares a zone. Its crowding is the number of
// classes that the zones hold beyond Max each.
type Crowd struct {
	Members []Member
	Zones   *Zones
	Max     int32
	// Exclusive makes a class of all other VMs. Zones is then nil, and Max is 1.
	Exclusive bool
}

// Crowding keeps that of a Crowd, at every instant, within the larger of Limit and its
// value at the end, plus what Slack grants. It thus says nothing of the final placement.
type Crowding struct {
	Term
	Crowd
	Limit int64
	Slack Slack
}

// Slack is room beyond a limit that a plan can buy, in binary. Each literal is a Choice
// with a fee on its negation, and grants its weight once it is false. The weights ascend.
//
// The Limit of a Pool, a Cumulative or a Carrier includes all of its Slack, so what
// ignores the slack allows more, and stays sound.
type Slack []Weighted

// Total returns the most that the slack can grant.
func (s Slack) Total() (total int64) {
	for _, w := range s {
		total += w.Weight
	}
	return total
}

// Withheld returns the part that it does not grant.
func (s Slack) Withheld(truth []bool) (withheld int64) {
	for _, w := range s {
		if w.Lit.Holds(truth) {
			withheld += w.Weight
		}
	}
	return withheld
}

// Cheapest returns the literal of the least weight that is withheld, or True if none is.
func (s Slack) Cheapest(truth []bool) Lit {
	for _, w := range s {
		if w.Lit.Holds(truth) {
			return w.Lit
		}
	}
	return True
}
