package search

// waiveHindrances gives up the wishes that bear on the timing of a task that the
// last schedule left stuck, and reports whether there were any. Improve wins back
// those that it can.
func (s *State) waiveHindrances() (waived bool) {
	for _, guard := range s.scheduler.Guards() {
		if atom := guard.Atom(); s.truth[atom] && s.feeStake(atom) < 0 {
			s.apply(toggle(atom))
			waived = true
		}
	}
	return waived
}
