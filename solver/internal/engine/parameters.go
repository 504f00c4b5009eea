package engine

// The work of a step, in the search's units of about ten nanoseconds. Steps start
// small, for easy problems, and double up to the largest.
const (
	firstStep       = 20_000
	largestStep     = 1_600_000
	insertionWork   = 200
	ejectionEffort  = 3000
	fewViolations   = 4
	singleMoveSteps = 9
)

const (
	polishWork                            = 40_000
	taskWork                              = 150
	timeGain, upperGain                   = 0.004, 0.0005
	leastUnpaid, unpaidPerFee, mostUnpaid = 80_000, 60_000, 12 * largestStep
	polishTemperature                     = 0.1

	proofSize, tinySize = 4000, 200
	tinyPlan            = 12
	tinySteps           = 8
	tinyWork            = 400_000
)

// temperatures has one for each searcher. Their number is fixed, so that the
// plan does not depend on the number of cores.
func temperatures() []float64 { return []float64{0.05, 0.15, 0.02, 0.3, 0.08, 0, 0.2} }
