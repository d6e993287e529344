package minimax

import "github.com/newel-ml/newel/internal/model/network"

// tuning has the search's constants.
var tuning = struct {
	// kinds are the units that a net may mix.
	kinds []network.Kind
	// mostParams ends a climb that the user has not limited, since each fold searches for itself.
	mostParams int
	// A climb ends once the cost of patience units has lowered no error by the share clearGain.
	patience  int
	clearGain float64
	// Forms of the columns are compared by climbs that cost at most pilotUnits, if there are at most pilotFeatures.
	pilotUnits, pilotFeatures int
	// startsEach is how many new units of each kind are tried on each net.
	startsEach int
	// kept is how many winners of each budget, no two of one degree, go on.
	kept int
	// Starts race on searchRows rows, or on rowsPerParam for each parameter if that is more, and the winner takes polishSteps.
	searchRows, rowsPerParam, polishSteps int
	// Lawson's iteration takes so many steps, on at most levelRows rows and an eighth as many of the worst.
	levelSteps, levelRows int
	// decay is the penalty on each squared weight, as a share of the sum of squared errors. It only steadies a fit.
	decay float64
}{
	kinds:      []network.Kind{network.Exp, network.Tanh, network.Radial, network.Sine},
	mostParams: 150,
	patience:   4, clearGain: 0.1,
	pilotUnits: 6, pilotFeatures: 3,
	startsEach: 2, kept: 3,
	searchRows: 300, rowsPerParam: 8, polishSteps: 60,
	levelSteps: 40, levelRows: 2048,
	decay: 1e-7,
}
