package poles

// tuning has the numbers that steer a search. Judge a change to one on bench/responses.
var tuning = struct {
	// Squares under exactShare of the energy are rounding, and a fit within exactFactor of that is exact.
	// Above gramShare of it, and termShare of the terms' own squares, a Gram matrix leaves them enough digits.
	exactShare, exactFactor, gramShare, termShare float64

	// sizePrice is on the squared peaks of the terms. It says that a peak of three times the response's RMS is ordinary.
	// Without it, huge terms cancel in the band and blow up outside it.
	sizePrice float64
	// A pair whose damping is under widthShare of the spacing can hide between two rows. It pays narrowPrice
	// for the squared logarithm of that, which a true resonance earns back and one on the noise does not.
	widthShare, narrowPrice float64

	// A polish starts with damping, and ends at mostSteps or once a step gains less than tolerance in merit.
	damping, tolerance float64
	mostSteps          int
	// The order grows by growth at a step. The pool has spareSites more than that needs, with widths in widthRatio.
	// Poles are added beside the best one if they gain companionShare of what it does.
	growth, widthRatio, companionShare float64
	spareSites                         int
	// A fit steps down if its last poles gained leastGap in merit, and one pole less keeps keepShare of that.
	leastGap, keepShare float64

	// Each of folds holds out every so many points, so that together they cover them all.
	folds int
	// A fold lags if its training error is lagFactor times the model's.
	lagFactor float64
	// In the choice of order, a pole counts as polePrice parameters beside its residues.
	polePrice float64
	// The climb goes at least patience poles past the best order. Unasked it stops at usualOrder, and it refuses more than mostOrder.
	patience, usualOrder, mostOrder int
	// mostRows is the longest sweep of a usual analyser. Longer ones are thinned.
	mostRows int
	// A stair leaves noise if its held-out loss is under explainedShare of a constant's, and neighbouring errors correlate by under whiteDeviations of chance.
	explainedShare, whiteDeviations float64

	// Cuts bring the gain to within excessShare of the fit's RMSE above 1, or leastExcess. That doubles every patientRounds.
	excessShare, leastExcess float64
	patientRounds            int
}{
	exactShare: 1e-28, exactFactor: 1e5, gramShare: 1e-8, termShare: 1e-11,
	sizePrice: 0.05, widthShare: 1, narrowPrice: 0.05,
	damping: 1e-3, tolerance: 0.02, mostSteps: 30,
	growth: 0.2, widthRatio: 4, companionShare: 0.2, spareSites: 1, leastGap: 0.05, keepShare: 0.5,
	folds: 4, lagFactor: 4, polePrice: 1.5, patience: 6, usualOrder: 200, mostOrder: 1000, mostRows: 20_001,
	explainedShare: 0.01, whiteDeviations: 2.5,
	excessShare: 0.1, leastExcess: 1e-7, patientRounds: 30,
}
