package engine

import "github.com/reseat-go/reseat/solver/internal/search"

// Work is in the search's units of about ten nanoseconds.

// Seeking a first plan.
const (
	// Steps start small, so that an easy problem never calls the later workers. They double up
	// to a size that a cancellation does not have to wait long for.
	firstStep, largestStep = 20_000, 1_600_000
	// insertionWork is added for each VM that must move: about what one repair step takes.
	insertionWork = 200
	// ejectionEffort is how hard a plan counts as for each VM that its construction ejected.
	ejectionEffort = 3000
	// fewViolations is as much as a neighbourhood of the exact engine mends in a step.
	fewViolations = 4
	// singleMoveSteps, a few tens of milliseconds, go to a plan of single moves before stop-overs are tried.
	singleMoveSteps = 9
	// optionalMoveSteps go to a first plan that also grants wishes and evens loads.
	optionalMoveSteps = 6
	// hintSteps go to repairing a hint before a valid start is taken instead.
	hintSteps = 12
)

// Polishing. These trade time against cost: they were tuned so that a default solve of a
// roomy cluster takes a few milliseconds, and ends within a few percent of a far longer one.
const (
	// A step has polishWork, and taskWork more for each task.
	polishWork, taskWork = 30_000, 150
	// tinyPolishWork for each VM is enough where that is less, since the prover comes next.
	tinyPolishWork = 1000
	// Work pays if it saves this share of the time in each step, or of what an upper level had left to gain.
	timeGain, upperGain = 0.005, 0.0005
	// Time must gain so many times more while an upper level is open, whose steps are longer.
	laterLevelFactor = 10
	// The work that may go unpaid: at least, for each fee of an upper level, and at most.
	leastUnpaid, unpaidPerFee, mostUnpaid = 40_000, 60_000, 12 * largestStep
	polishTemperature                     = 0.1
	// polishStepsBeforeAnnealing are enough for a fair plan, should the annealing be cut short.
	polishStepsBeforeAnnealing = 3
)

// Proving.
const (
	// The largest problems, in pairs of a VM and a node, whose optimum the exact engine
	// seeks: when asked to, and by default. Past the first, it has not been seen to finish.
	proofSize, tinySize = 4000, 200
	// A default solve gives tinyWork to the time of a plan of up to tinyPlan tasks, and
	// tinySteps times as much to an upper level.
	tinyWork, tinyPlan, tinySteps = 100_000, 8, 32
)

// Optimizing.
const (
	// upperSearchers work on an upper level when no Pace says how many cores there are. An
	// annealing gains more by being long than by being one of many.
	upperSearchers = 4
	// With no budget of time, the first cycle has so many steps, of which annealedShare go to the annealing.
	firstCycle, annealedShare = 8, 0.75
	// With one, the first cycle has shortCycle of it. The second anneals until pacedShare, or
	// until only the finalSteps are left that it may take to mend and time the placement.
	shortCycle, pacedShare, finalSteps = 0.04, 0.95, 7
)

// strategies spans a range of temperatures, the likeliest first. Their number is that of
// the searchers of time, which is fixed so that the plan does not depend on the cores.
func strategies() []strategy {
	const overloads, ejections = search.ByOverloads, search.ByEjections
	return []strategy{
		{0.05, 1.2, overloads}, {0.15, 0.25, ejections}, {0.02, 0.6, overloads}, {0.3, 1.5, ejections},
		{0.08, 3, overloads}, {0, 1, ejections}, {0.2, 0.3, ejections},
	}
}
