package search

// Heuristic is a set of the search's parts that only serve quality or speed.
// The engine's tests switch each off in turn, and see a plan get worse.
type Heuristic uint32

// The heuristics.
const (
	BoundEvictions Heuristic = 1 << iota
	Ejection
	BestFit
	Scarcity
	Stranding
	LookAhead
	WaitEstimates
	Attraction
	ChainRollback
	GroupRepair
	Targeting
	Rescue
	Temperature
	Adaptation

	Shift
	Swap
	Eject
	Return
	MoveGroup
	EmptyNode
	FlipVariable
	RuinAndRecreate
	Reorder
	ChangeStopOver
	ExactNeighbourhood
)

const (
	schedulerWork   = 4
	PropagationWork = 12
)

const (
	enoughIdeal   = 6
	enoughQueued  = 32
	scanEffort    = 128
	sampleSize    = 96
	fitWorth      = 0.01
	ejectionWorth = 3.0
	deadlockPrice = 24.0
)

const (
	vmsTried    = 8
	forgetEvery = 2000
	chainSteps  = 12
	leastGain   = 0.3
)

const (
	timedPlan, smallPlan                   = 1500, 200
	batchWork, smallestBatch, largestBatch = 80, 4000, 1_500_000
	mendSteps                              = 12
	exchangeDraws                          = 32
	latenessWeight                         = 8
	adaptEvery, leastShare                 = 32, 0.25
)

const (
	fewestFreedNodes, mostFreedNodes = 2, 24
	neighbourhoodWork                = 400_000
	firstExactTurn                   = 400_000
)
