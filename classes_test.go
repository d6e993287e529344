package newel_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// A labelling is rows of normal inputs, each with a class that was drawn by known probabilities.
type labelling struct {
	x       []float64
	classes []int
	columns []dataset.Column
	// logLoss is that of the true probabilities.
	logLoss float64
}

func drawLabels(seed uint64, rows, inputs int, logits func(x []float64) []float64) (l labelling) {
	random := rand.New(rand.NewPCG(seed, 31))
	l.x = normals(random, rows*inputs)
	for row := range rows {
		own := logits(l.x[row*inputs:][:inputs])
		class := floats.MaxIdx(drawn(len(own), func(k int) float64 { return own[k] - math.Log(random.ExpFloat64()) }))
		l.classes, l.logLoss = append(l.classes, class), l.logLoss+(floats.LogSumExp(own)-own[class])/float64(rows)
	}
	for i := range inputs {
		l.columns = append(l.columns, dataset.Reals(fmt.Sprint("x", i), drawn(rows, func(row int) float64 { return l.x[row*inputs+i] })))
	}
	l.columns = append(l.columns, dataset.Texts("y", drawn(rows, func(row int) string { return fmt.Sprint("c", l.classes[row]) })))
	return l
}

func (l labelling) data(t *testing.T) newel.Data { return tableData(t, l.columns...) }

func (l labelling) probabilities(t *testing.T, model *newel.Model) []float64 {
	p := make([]float64, len(l.classes)*model.OutputWidth())
	if err := model.Predict(p, l.x); err != nil {
		t.Fatal(err)
	}
	return p
}

// areaUnderROC is gonum's. It sorts the scores and the weights.
func areaUnderROC(scores []float64, classes []int, weights []float64) float64 {
	isSecond := drawn(len(classes), func(row int) bool { return classes[row] == 1 })
	stat.SortWeightedLabeled(scores, isSecond, weights)
	hits, alarms, _ := stat.ROC(nil, scores, isSecond, weights)
	return integrate.Trapezoidal(alarms, hits)
}

func threeWays(x []float64) []float64 { return []float64{0, 2 * x[0], 2*x[1]*x[1] - 2} }

func TestProbabilitiesComeCloseToTheTrueOnes(t *testing.T) {
	t.Parallel()
	train, test := drawLabels(1, 500, 2, threeWays), drawLabels(2, 4000, 2, threeWays)
	for method, allowed := range map[newel.Method]float64{newel.Race: 1.05, newel.Instant: 1.15} {
		model := fitModel(t, train.data(t), newel.Options{Method: method})
		got, estimate := scoreOf(t, model, test.data(t)).LogLoss, model.Spec().Stair(model.Units()).HeldOut.LogLoss
		if got > allowed*test.logLoss || math.Abs(estimate/got-1) > 0.15 {
			t.Errorf("%s: log loss %g, estimated %g, where the truth has %g", method, got, estimate, test.logLoss)
		}
	}
}

func TestEveryMethodGivesProbabilitiesAtEveryStair(t *testing.T) {
	l := drawLabels(3, 60, 2, threeWays)
	for _, method := range []newel.Method{newel.Race, newel.Instant, newel.REIL, newel.SSF, newel.BFGS} {
		model := fitModel(t, l.data(t), newel.Options{Method: method, MaxUnits: new(2)})
		for _, stair := range model.Stairs() {
			p := l.probabilities(t, check(model.WithUnits(stair.Units))(t))
			for row := range l.classes {
				if own := p[3*row:][:3]; floats.Min(own) < 0 || math.Abs(floats.Sum(own)-1) > 1e-14 {
					t.Fatalf("%s, %d units: got %v", method, stair.Units, own)
				}
			}
		}
	}
}

func TestRareEventsAreRankedAndGetTheirRate(t *testing.T) {
	testkit.Long(t)
	rare := func(x []float64) []float64 { return []float64{0, 3*x[0] - 8} }
	train, test := drawLabels(4, 2000, 3, rare), drawLabels(5, 20_000, 3, rare)
	model := fitModel(t, train.data(t), newel.Options{})
	mean := 0.0
	for i, p := range test.probabilities(t, model) {
		mean += float64(i%2) * p / 20_000
	}
	rate := stat.Mean(drawn(2000, func(row int) float64 { return float64(train.classes[row]) }), nil)
	best := areaUnderROC(slices.Clone(test.columns[0].Re), test.classes, nil)
	if s := scoreOf(t, model, test.data(t)); *s.AUC < best-0.01 || math.Abs(mean/rate-1) > 0.25 {
		t.Errorf("AUC %g of at most %g, and a mean probability of %g for a rate of %g", *s.AUC, best, mean, rate)
	}
}

// The inputs all matter a little, and the classes lie apart. A fit is then too unsure unless it is sharpened and tempered.
func TestClassesThatLieApartGetSureProbabilities(t *testing.T) {
	testkit.Long(t)
	shells := func(x []float64) []float64 { return []float64{0, 1e3 * (floats.Dot(x, x) - 3.36)} }
	model := fitModel(t, drawLabels(6, 400, 4, shells).data(t), newel.Options{Unit: "kernel"})
	if s := scoreOf(t, model, drawLabels(7, 4000, 4, shells).data(t)); s.LogLoss > 0.1 {
		t.Errorf("log loss %g at an accuracy of %g", s.LogLoss, s.Accuracy)
	}
}

// Until it has a unit for each logit, a network is behind the linear model.
func TestASmallNetworkOfManyClassesGrowsPastTheLinearModel(t *testing.T) {
	t.Parallel()
	bent := func(x []float64) []float64 {
		return drawn(7, func(k int) float64 { return 8 * math.Tanh(2*x[k%6]) * float64(min(k, 1)) })
	}
	model := fitModel(t, drawLabels(13, 700, 6, bent).data(t), newel.Options{Unit: "tanh", MaxParams: 120})
	if model.Units() < 6 {
		t.Errorf("chose %d units, of stairs %+v", model.Units(), model.Stairs())
	}
}

// A fold that holds out a specimen has fewer rows of its class to fit, so its scores are wrong in a way that a calibration could learn.
func TestLabelsOfSpecimensAreNotLearntFromTheFolds(t *testing.T) {
	l := drawLabels(14, 200, 2, threeWays)
	specimens := dataset.Texts("specimen", drawn(200, func(row int) string { return fmt.Sprint("s", row%10) }))
	data := tableData(t, l.columns[0], l.columns[1], specimens, dataset.Texts("y", drawn(200, func(row int) string { return fmt.Sprint("c", row%2) })))
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		options.Group, options.MaxUnits = "specimen", new(4)
		for _, stair := range fitModel(t, data, options).Spec().Stairs {
			if held := stair.HeldOut; held.LogLoss < 0.66 || held.Accuracy > 0.6 || held.AUC != nil && math.Abs(*held.AUC-0.5) > 0.2 {
				t.Errorf("%d units promise %+v on labels that the inputs say nothing of", stair.Units, held.Classified)
			}
		}
	})
}

func TestMoreRowsAreHeldOutWhereAClassIsRare(t *testing.T) {
	l := drawLabels(21, 5000, 1, func(x []float64) []float64 { return []float64{0, x[0] - 4.5} })
	if held := fitModel(t, l.data(t), newel.Options{Units: new(0)}).Spec().Stairs[0].HeldOut; held.Rows < 5000 {
		t.Errorf("%d rows were held out", held.Rows)
	}
}

func TestInstantRanksRareEvents(t *testing.T) {
	t.Parallel()
	rare := func(x []float64) []float64 { return []float64{0, 1.5*x[0] - 5.5} }
	test := drawLabels(15, 10_000, 3, rare)
	best := areaUnderROC(slices.Clone(test.columns[0].Re), test.classes, nil)
	for seed := range uint64(4) {
		model := fitModel(t, drawLabels(16+seed, 2000, 3, rare).data(t), newel.Options{Method: newel.Instant, MaxUnits: new(32)})
		got, estimate := *scoreOf(t, model, test.data(t)).AUC, *model.Spec().Stair(model.Units()).HeldOut.AUC
		if got < best-0.1 || scoreOf(t, model, test.data(t)).LogLoss > 1.1*test.logLoss || math.Abs(estimate-got) > 0.15 {
			t.Errorf("seed %d: AUC %g of at most %g, estimated %g", seed, got, best, estimate)
		}
	}
}

func TestAClassifiersScoreAgreesWithGonum(t *testing.T) {
	steps := func(x []float64) []float64 { return []float64{0, 2 * x[0]} }
	model, test := fitModel(t, drawLabels(8, 200, 1, steps).data(t), newel.Options{Units: new(0)}), drawLabels(9, 500, 1, steps)
	for row := range test.x { // so that some scores tie
		test.x[row] = math.Round(3 * test.x[row])
	}
	weights := drawn(500, func(row int) float64 { return float64(1 + row%3) })
	data := tableData(t, dataset.Reals("x0", test.x), test.columns[1], dataset.Reals("w", weights))
	data.Weights = "w"
	got, p := scoreOf(t, model, data), test.probabilities(t, model)

	scores := drawn(500, func(row int) float64 { return p[2*row+1] })
	logLoss := stat.Mean(drawn(500, func(row int) float64 { return -math.Log(max(1e-15, p[2*row+test.classes[row]])) }), weights)
	accuracy := stat.Mean(drawn(500, func(row int) float64 { return math.Round(p[2*row+test.classes[row]]) }), weights)
	share := stat.Mean(drawn(500, func(row int) float64 { return float64(test.classes[row]) }), weights)
	want := []float64{logLoss, areaUnderROC(scores, test.classes, weights), accuracy, max(share, 1-share)}
	if own := []float64{got.LogLoss, *got.AUC, got.Accuracy, got.Commonest}; !floats.EqualApprox(own, want, 1e-12) {
		t.Errorf("got %v, want %v", own, want)
	}
	if one := scoreOf(t, model, tableData(t, dataset.Reals("x0", test.x[:1]), dataset.Texts("y", []string{"c1"}))); one.AUC != nil {
		t.Errorf("rows of one class have an AUC of %g", *one.AUC)
	}
}

func TestAStateKeepsItsCalibration(t *testing.T) {
	first, more, test := drawLabels(10, 300, 2, threeWays), drawLabels(11, 3000, 2, threeWays), drawLabels(12, 2000, 2, threeWays)
	state := check(newel.Fit(t.Context(), first.data(t), newel.Options{KeepState: true, Units: new(64), Ridge: new(3000.0)}))(t).State
	state = check(newel.LoadState(bytes.NewReader(stateBytes(withRows(t, state, more.data(t))))))(t)
	model := check(state.Fit(t.Context(), newel.Options{}))(t).Model
	renewed := check(state.Fit(t.Context(), newel.Options{Validation: test.data(t)}))(t).Model
	got, best := scoreOf(t, model, test.data(t)).LogLoss, scoreOf(t, renewed, test.data(t)).LogLoss
	if !model.Spec().HasProbabilities() || got > 1.1*best {
		t.Errorf("log loss %g, and %g once calibrated on the test rows", got, best)
	}
}
