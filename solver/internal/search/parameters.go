package search

import "github.com/reseat-go/reseat/solver/internal/eval"

// Heuristic is a set of the search's parts that only serve quality or speed.
// The engine's tests switch each off in turn, and see a plan get worse.
type Heuristic uint32

// The heuristics.
const (
	BoundEvictions Heuristic = 1 << iota
	Evening
	Cooling
	Granting
	Ejection
	BestFit
	Scarcity
	WaitEstimates
	Attraction
	ChainRollback
	SwapRepair
	GroupRepair
	Targeting
	Temperature
	Adaptation
	Overloads
	TradeNodes

	Shift
	Swap
	Eject
	Return
	MoveGroup
	EmptyNode
	FlipVariable
	RuinAndRecreate
	Reorder
	ExactNeighbourhood

	// Heuristics is all of them.
	Heuristics Heuristic = 1<<iota - 1
)

// Work is counted in units of about ten nanoseconds. These are what the other engines'
// units take, by profile.
const (
	schedulerWork = 4
	// PropagationWork is what one propagation of the exact engine takes.
	PropagationWork = 4
)

// Insertion. These were tuned on drains of 200 to 5,000 nodes that end 70 to 99% full:
// the counts are the least at which plans stopped getting cheaper.
const (
	// A scan stops at the first of these counts of hosts: those that cost nothing but the
	// move, those that are only behind a busy channel, and those of any kind.
	enoughIdeal, enoughQueued, scanEffort = 4, 32, 128
	// sampleSize is how many hosts are tried that cost something or lack the room.
	sampleSize = 96
	// fitWorth is small enough only to break ties.
	fitWorth = 0.01
	// ejectionWorth is what a typical VM costs to place again. Above 1, a chain prefers
	// ever smaller VMs, and so comes to an end.
	ejectionWorth = 3.0
	// deadlockPrice is well above any wait that an estimate gives.
	deadlockPrice = 24.0
)

// Cool hosts and even loads.
const (
	// roomy is the highest share of a dimension in use, over the cluster, at which VMs are
	// first placed on the coolest hosts. A fuller cluster needs the best fit, and is cooled afterwards.
	roomy = 0.85
	// A VM passes over up to coolLooks nodes that do not suit it, and fewCoolLooks that it would
	// heat too much: with several dimensions, the next may suit its shape better.
	coolLooks, fewCoolLooks = 64, 4
	// Cooling has coolWork, and coolTaskWork for each task: a few passes and schedules.
	coolWork, coolTaskWork = 30_000, 200
	// A VM is priced on the fewEvenLooks coolest hosts of each size, or on evenLooks while no move gains.
	fewEvenLooks, evenLooks = 2, 32
)

// Repair, tuned on the same drains.
const (
	// repairOverflow is the violation of passing a limit at all. With much less, clusters
	// that end 99% full in every resource are solved less often.
	repairOverflow = eval.OneVM / 2
	// vmsTried is how many VMs a step tries to move.
	vmsTried = 8
	// Once swapAfter chains have failed, a step draws swapDraws partners for each VM too. Any
	// sooner, the swaps make more deadlocks than they are worth.
	swapAfter, swapDraws = 2, 64
	// forgetEvery is the steps after which a long repair forgets its weights.
	forgetEvery = 2000
	// A chain may first take chainSteps to lower the violation by leastGain. Each failure asks a little less.
	chainSteps, leastGain = 12, 0.3
	// After grantFailures wishes in a row that a few steps cannot mend, the rest are left to the walk.
	grantFailures = 8
	// variableSteps is enough flips, for each violated term, to set every bit of an int64.
	variableSteps = 64
)

// The walk over the operators.
const (
	// A plan of up to timedPlan tasks is scheduled after each trial if only time is left to
	// gain, and one of up to smallPlan now and then in any case. Past these sizes a
	// schedule takes longer than several trials.
	timedPlan, smallPlan = 1500, 200
	// A batch of trials has batchWork for each task, about twice what its schedule takes.
	batchWork, smallestBatch, largestBatch = 80, 4000, 1_500_000
	// mendSteps may repair a trial, besides one for each change that it made: as long as a first chain.
	mendSteps = chainSteps
	// exchangeDraws take about as long as one insertion.
	exchangeDraws = 32
	// latenessWeight has a second of lateness outweigh the seconds that a few other tasks lose.
	latenessWeight = 8
	// The shares are set anew after adaptEvery trials, a few for each operator. None falls
	// below leastShare of its prior, so that it can come back.
	adaptEvery, leastShare = 32, 0.25

	// An exact neighbourhood has a few milliseconds, and frees as many nodes as fit in that.
	neighbourhoodWork                = 400_000
	fewestFreedNodes, mostFreedNodes = 2, 24
	// firstExactTurn keeps it out of the short polish of an easy problem. On a large one it waits
	// catalogTurn for each VM, until the time to index the problem is a small share.
	firstExactTurn, catalogTurn = neighbourhoodWork, 50
)

// Annealing. These come of a random search over all of them at once, on four of the
// hardest instances of ROADEF/EURO 2012 and on the sample of examples/traffic. Halving or
// doubling any one changed the results about as much as another seed did.
const (
	// The temperatures are shares of what a random exchange changes. From quenchFrom on,
	// the rest of the cycle goes to the small differences and to the last overloads.
	firstTemperature, lastTemperature, quenchFrom = 0.75, 0.025, 0.86
	// That unit is measured before the first calibrations steps, and in the first calibratedShare of a cycle.
	calibrations, calibratedShare = 3, 0.1

	// An overload counts by its amount alone, since a step for the fact would bar the way.
	annealingOverflow = eval.OneVM / 256
	// An overload first costs firstPenalty temperatures times its weight. That grows as the
	// temperature falls, to the power of penaltyGrowth.
	firstPenalty, penaltyGrowth = 0.35, 0.75
	// The weights are scaled up or down so many times in a cycle, but no more often than the nodes can follow.
	weightUp, weightDown            = 1.025, 0.97
	reweighings, leastPeriodPerNode = 3000, 10
	// A VM of typical bulk is drawn as often as 1+lotsPerBulk tiny ones.
	lotsPerBulk, mostLots = 5, 1000
	// finishSteps may go to a cycle's last overloads and deadlocks.
	finishSteps = 8
)

func annealingMix() mix {
	return mix{overloadedGuest: 77, attracted: 192, home: 38, swap: 180, draws: 6}
}

// Packing. These were a first guess, and met the known optima of most published instances
// of vector bin packing. Those of ejections were then varied tenfold, with no gain.
const (
	packingOverflow = eval.OneVM / 16
	// firstAttemptWork is a few tenths of a second.
	firstAttemptWork = 20_000_000
	// A step of ejections tries so many left-over VMs, each on so many nodes.
	leftOversTried, nodesScanned = 3, 1024
	// leftOverGrowth is the share of its first weight that a VM gains for each step in vain.
	leftOverGrowth = 0.1
)

func packingMix() mix { return mix{overloadedGuest: 128, swap: 205, draws: 32} }

// packingRegime lets no node come online again, and keeps the temperature low.
func packingRegime(nodes int) regime {
	return regime{perCost: 1e9, perPenalty: 20, period: 100 * nodes, up: 1.1, down: 0.98}
}
