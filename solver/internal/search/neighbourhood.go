package search

type neighbourhoods struct{}

const firstExactTurn = 1e18

func (s *Search) solveNeighbourhood() bool { return false }
