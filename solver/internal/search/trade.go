package search

import (
	"github.com/reseat-go/reseat/solver/internal/eval"
	"github.com/reseat-go/reseat/solver/internal/spec"
)

// goHome has nodes trade all their guests for as long as that lets more VMs stay. A
// packing or an annealing takes no notice of where its VMs come from, and so is
// full of deadlocks and needless moves.
func (s *Search) goHome() {
	for traded := s.uses(TradeNodes); traded && !s.stop(); {
		traded = false
		for _, host := range s.p.AllNodes {
			for _, home := range s.commonestHomes(host) {
				before := s.a.Cost()
				s.a.Keep()
				if !s.tradeNodes(host, home) {
					continue
				}
				if after := s.a.Cost(); s.a.Valid() && after.Less(&before) {
					traded = true
					break
				}
				s.a.Rollback(0)
			}
		}
	}
}

// commonestHomes returns the nodes from which the most guests of a host come.
func (s *Search) commonestHomes(host spec.Node) (homes []spec.Node) {
	counts, most := map[spec.Node]int{}, 0
	for _, v := range s.a.Guests(host) {
		home := s.p.VMs[v].Home()
		if home == spec.NoNode {
			continue
		}
		counts[home]++
		if counts[home] > most {
			homes, most = homes[:0], counts[home]
		}
		if counts[home] == most {
			homes = append(homes, home)
		}
	}
	s.a.Work += 3 * len(s.a.Guests(host))
	return homes
}

// tradeNodes has two nodes trade all their guests. It does so only if more VMs then stay, and else reports false.
func (s *Search) tradeNodes(host, home spec.Node) bool {
	a := s.a
	if host == home {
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
