package race

// tuning has the numbers that steer a race. Judge a change to one on the wide benchmark, bench/accuracy.
var tuning = struct {
	// A race of starts has as many as startBudget operations buy at stepsEach steps, up to mostStarts.
	// Poles part the loss into many more basins, so units that have them get poleFactor times both.
	mostStarts, stepsEach, startBudget, poleFactor float64
	// A polish that has not converged by polishSteps seldom gains more. One that only carries a net over to more rows needs carrySteps.
	polishSteps, carrySteps int
	// A net replaces another of its size if it has less than betterShare of the error. Smaller gains are mostly from noise.
	betterShare float64
	// A fold races starts once its training error is lagFactor times the model's. Without poles, foldStarts do as well as more.
	lagFactor  float64
	foldStarts int
	// Stepping down races a net without each of its mostDrops least useful units.
	mostDrops int
	// A search has stalled where its net leaves over stalledShare of the error below it, or a fold's has under that share of its error.
	stalledShare float64
	// Before a net grows, its decay is eased to growthDecay times the noise, as for weights of about 0.6.
	// That can shut out the first units of a target that swings to and fro, so a stalled search tries weakDecay too.
	growthDecay, weakDecay float64

	// Families all climb trialUnits. One is then dropped when it is behindFactor times worse than the best, or a step takes costlyStep operations.
	trialUnits               int
	behindFactor, costlyStep float64
	// With manyFeatures, a target is likely to depend on only a few of them, or on a few mixtures.
	manyFeatures int

	// Unasked, a race stops at usualUnits, or at usualWeights hidden weights, whose cube a step's time grows with.
	// Past fewWeights it stops at one for every two values to fit. Past maxWeights it refuses.
	usualUnits, usualWeights, fewWeights, maxWeights int
	// Up to singleUnits it tries every size, if a step takes at most cheapStep operations.
	singleUnits int
	cheapStep   float64
	// It tries at least patience units beyond the best size, and at most mostPatience.
	patience, mostPatience int
	// Where the targets show a pattern but half their variance is left, it goes on to stalledUnits.
	stalledUnits int
	// Past manyRows and manySpecimens one fold holds out enough to choose by. A search learns little from more than searchRows, nor a choice from more than heldRows.
	manyRows, manySpecimens, searchRows, heldRows int

	// An outlier's error is outlierFactor times the others' RMS, which neither normal nor Student's noise gives.
	// If more than one row in rowsPerOutlier has such an error, that is how the target is distributed.
	outlierFactor  float64
	rowsPerOutlier int

	// Unasked, a stair has at most usualParams. Linear terms are fitted for at most mostLinear features.
	usualParams, mostLinear int
	// Nets grow to fairUnits, and kernel units to fairCentres, before either can be given up. One is then outclassed if,
	// after so many more doublings at its pace, its held-out loss would still be outclassedFactor times the other's.
	fairUnits, fairCentres      int
	doublings, outclassedFactor float64
	// Nets with under decisiveShare of the kernel units' held-out loss choose among themselves, and may have poles among the rows.
	decisiveShare float64

	// A net is steady if its held-out loss is under steadyFactor times its training loss, and under settledShare of the variance.
	// Kernel units wait for steady nets up to settlingUnits.
	steadyFactor, settledShare float64
	settlingUnits              int

	// Nets that are not steady search less, unless they have under leadShare of the kernel units' held-out loss. It takes tellingRows held out to show that.
	leadShare   float64
	tellingRows int

	// Folds share a metric if sharedRows are in them all, and a draft of one if draftShare of the rows are.
	sharedRows int
	draftShare float64
	// Kernel units always grow while the rows times their square is under slightWork. They stop at firstWork for the nets, and at mostWork for good.
	slightWork, firstWork, mostWork float64
	// Their ladders hold at most heldValues numbers together, unless a size is asked for, which is at most mostCentres.
	heldValues, mostCentres int
	// They have levelled off when doubling them leaves over levelShare of the loss.
	levelShare float64
	// A stair stands for the largest if they differ by under closeShare of its held-out loss, which costs about 1.5% in RMSE.
	closeShare float64
	// A fit meets the rows if its training loss is under meetingShare of its held-out one.
	meetingShare float64

	// A stair with under teacherShare of the nets' held-out loss teaches them, up to taughtWeights hidden weights unless there is a limit to fill.
	teacherShare  float64
	taughtWeights int
	// It labels pointsPerWeight, and at least fewestPoints. Its labels have no noise to fit, so taughtSteps are enough.
	pointsPerWeight, fewestPoints, taughtSteps int
}{
	mostStarts: 14, stepsEach: 15, startBudget: 1e9, poleFactor: 2,
	polishSteps: 100, carrySteps: 1, betterShare: 0.9, lagFactor: 1.25, foldStarts: 4,
	mostDrops: 6, stalledShare: 0.6, growthDecay: 3, weakDecay: 0.003,
	trialUnits: 3, behindFactor: 2.5, costlyStep: 1.5e7, manyFeatures: 10,
	usualUnits: 64, usualWeights: 1000, fewWeights: 200, maxWeights: 8000, singleUnits: 16, cheapStep: 1.2e7,
	patience: 3, mostPatience: 6, stalledUnits: 8,
	manyRows: 3000, manySpecimens: 200, searchRows: 30_000, heldRows: 15_000,
	outlierFactor: 10, rowsPerOutlier: 250,
	usualParams: 30_000, mostLinear: 2000, fairUnits: 6, fairCentres: 32, doublings: 2, outclassedFactor: 1.2, decisiveShare: 0.25,
	steadyFactor: 1.3, settledShare: 0.1, settlingUnits: 10, leadShare: 0.5, tellingRows: 128,
	mostCentres: 3000, sharedRows: 650, draftShare: 0.45, heldValues: 33_000_000,
	slightWork: 2e7, firstWork: 2e9, mostWork: 6e10, levelShare: 0.96, closeShare: 0.03, meetingShare: 3e-4,
	teacherShare: 0.9, taughtWeights: 80, pointsPerWeight: 10, fewestPoints: 1000, taughtSteps: 20,
}
