package search

import (
	"slices"

	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// goHome has nodes trade all their guests for as long as that lets more VMs stay. A
// packing or an annealing takes no notice of where its VMs come from, and so is
// full of deadlocks and needless moves.
func (s *Search) goHome() {
	for traded := s.uses(TradeNodes); traded && !s.stop(); {
		traded = false
		for _, v := range slices.Clone(s.a.Movers()) {
			before := s.a.Cost()
			s.a.Keep()
			if !s.tradeNodes(v) {
				continue
			}
			if after := s.a.Cost(); s.a.Valid() && after.Less(&before) {
				traded = true
			} else {
				s.a.Rollback(0)
			}
		}
	}
}

// tradeNodes takes v home with all that shares its host, and the guests of its home to
// that host. It does so only if more VMs then stay, and else reports false.
func (s *Search) tradeNodes(v spec.VM) bool {
	a := s.a
	host, home := a.Host(v), s.p.VMs[v].Home()
	if home == spec.NoNode || host == home {
		return false
	}
	var trade []eval.Change
	stay := 0
	for _, way := range [][2]spec.Node{{host, home}, {home, host}} {
		for _, guest := range a.Guests(way[0]) {
			at, possible := s.spotOn(guest, way[1])
			if !possible {
				return false
			}
			trade = append(trade, eval.Move(guest, at))
			switch s.p.VMs[guest].Home() {
			case way[0]:
				stay--
			case way[1]:
				stay++
			}
		}
	}
	a.Work += len(trade)
	for i := 0; i < len(trade) && stay > 0; i++ {
		a.Commit(trade[i])
	}
	return stay > 0
}
