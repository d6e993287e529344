package kernel

// tuning has the numbers that steer a fit of kernel units. Judge a change to one on the wide benchmark, bench/accuracy.
var tuning = struct {
	// Ranks are straight in so many pieces. More gain nothing, and each costs two parameters.
	pieces int
	// A metric is tuned on at most tuneRows, and tuneValues of their inputs, in patches of at most patchRows.
	// Smaller patches take fine detail for noise. One more patch has spreadRows from everywhere.
	tuneRows, tuneValues, patchRows, spreadRows int
	// The kernels read at most mostInputs, since a step's time grows with their square.
	mostInputs int

	// A descent starts with lengths of firstLength times the root of the number of inputs, rates that sum to firstRate,
	// and these sizes beside a smooth kernel's of 1.
	firstLength, firstRate, firstRough, firstLinear, firstNoise float64
	// Each further start has lengths shorter by startSpacing. All take startSteps, and the best at most steps more.
	startSpacing      float64
	startSteps, steps int
	// Many lengths come to fit a few far rows, so the steps times the inputs are at most lengthSteps.
	lengthSteps int
	// A logarithm moves by at most about 1/damping. A step that fails is damped more, and has so many tries.
	leastDamping, flatDamping float64
	tries                     int
	// A descent ends once its steps gain less log evidence than enoughGain, and so much more for each value to fit.
	enoughGain, enoughGainPerValue float64
	// With detailRows, a start of lengths shorter by detailShorter takes detailSteps, and goes on if it has gained detailPrice.
	detailRows, detailSteps    int
	detailShorter, detailPrice float64
	// Under guidedRows, each set of rows has an optimum of its own, and a guide would mislead.
	guidedRows int
	// A goal is met within goalSlack for each value to fit, which is about that share of the RMSE.
	// A draft has at most draftRows. A descent from one takes at most draftSteps, and may stay draftSlack further behind.
	goalSlack, draftSlack float64
	draftRows, draftSteps int
	// Before a second descent, no logarithm of a length is left more than revival beyond its kernel's shortest.
	revival float64
	// A Gaussian is about as wide as a Matern kernel whose lengths are gaussianShorter times its own. It must gain gaussianPrice.
	gaussianShorter, gaussianPrice float64
	// The prior under squared error, and under the log loss, where each row tells less. Its pull on lengths levels off pullReach from their mean.
	valuePulls, labelPulls pulls
	pullReach              float64
	// Inputs or parts are left out for at most pruneCost in log evidence, and so much more for each value.
	pruneCost, pruneCostPerValue float64
	// The noise is at least rounding times the rows times the covariance's size. A centre has jitter times its kernel's size added.
	rounding, jitter float64

	// Centres are chosen among at most centreRows, roundSize at a time from a pool of poolSize.
	// Past manyUnits the choice matters less, and the pool has laterPoolSize.
	centreRows, roundSize, poolSize, manyUnits, laterPoolSize int
	// Other rows join the fit while their number times the square of the columns is at most restWork.
	restWork float64
	// Under the log loss their columns are held too, up to restValues.
	restValues int
	// Where a fit leaves a share of the labels' log loss, down to leastLeft, its lengths are multiplied by that to the power of sharpening.
	sharpening, leastLeft float64
	// Logits take at most refineSteps on each of so many linearisations, until a step would gain less than refineShare of the loss.
	refineSteps, linearisations int
	refineShare                 float64
}{
	pieces: 8, tuneRows: 2000, tuneValues: 128_000, patchRows: 500, spreadRows: 200, mostInputs: 150,
	firstLength: 1.65, firstRate: 3, firstRough: 0.5, firstLinear: 0.1, firstNoise: 0.1,
	startSpacing: 5, startSteps: 5, steps: 30, lengthSteps: 600, leastDamping: 0.6, flatDamping: 0.05, tries: 5,
	detailRows: 250, detailSteps: 3, detailShorter: 3, detailPrice: 3, guidedRows: 150, goalSlack: 0.005, draftSlack: 0.01, draftRows: 300, draftSteps: 5,
	enoughGain: 0.05, enoughGainPerValue: 3e-4, revival: 3, gaussianShorter: 1.5, gaussianPrice: 3,
	valuePulls: pulls{smooth: 0.5, rough: 2}, labelPulls: pulls{smooth: 4, rough: 3, keep: 2}, pullReach: 1,
	pruneCost: 0.2, pruneCostPerValue: 1e-3, rounding: 1e-15, jitter: 1e-12,
	centreRows: 6000, roundSize: 64, poolSize: 192, manyUnits: 64, laterPoolSize: 96, restWork: 1e11,
	restValues: 1 << 24, refineSteps: 20, linearisations: 3, refineShare: 1e-4, sharpening: 0.2, leastLeft: 0.02,
}
