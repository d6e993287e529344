package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
)

// labelled gives each row the class whose noisy function is highest.
func labelled(classes, inputs, rows int, noise float64, score func(x []float64, class int) float64) *Task {
	task := newTask(network.Real, inputs, classes, rows, noise, score)
	labels := simd.NewMat(classes, rows)
	for row := range rows {
		labels.Set(metric.Winner(task.Rows.Y, row), row, 1)
	}
	if classes == 2 {
		labels = labels.RowRange(1, 1)
	}
	task.Rows.Y, task.Loss = labels, loss.Loss{Shares: make([]float64, labels.Rows), Logits: true}
	return task
}

func turning(x []float64, class int) float64 { return math.Sin(x[0] + 2*float64(class)) }

// At the mode of a Gaussian process's logits, each is its mean plus the covariance times the weighted errors in the probabilities.
func TestTheTopOfALadderOnLabelsIsTheMostProbableLogits(t *testing.T) {
	saved := tuning
	defer func() { tuning = saved }()
	tuning.refineShare, tuning.refineSteps, tuning.centreRows = 1e-13, 200, 70
	for _, classes := range []int{2, 4} {
		task := weighted(labelled(classes, 2, 90, 0.5, turning))
		long := []encode.Derived{{Plane: 1, Width: 4}, {Plane: 2, Width: 8}}
		m := Metric{Parts: []Part{{network.Gaussian, long, 2}}, Noise: 0.1}
		logits := loss.Sums(grown(t, task, &m, math.MaxInt, 64).Net.Residuals(task.Rows), task.Rows.Y)
		chosen, _ := split(task.Rows)
		decay, means := m.Noise*task.Loss.Labelled(chosen).Dispersion(), task.Loss.Labelled(task.Rows).MeanLogits()
		errors := logits.Clone()
		task.Loss.Labelled(task.Rows).Blame(errors)
		for k, mean := range means {
			var want mat.VecDense
			want.MulVec(covariance(&m, task.Rows.X, task.Rows.X), mat.NewVecDense(90, errors.Row(k)))
			simd.Affine(want.RawVector().Data, want.RawVector().Data, 0, -1/decay, mean)
			if !floats.EqualApprox(logits.Row(k), want.RawVector().Data, 2e-3) {
				t.Errorf("%d classes, logit %d: got %v, want %v", classes, k, logits.Row(k)[:5], want.RawVector().Data[:5])
			}
		}
	}
}

// The evidence is the mean, over draws of the logits, of the labels' probability.
func TestTheCostOfLabelsIsTheirImprobability(t *testing.T) {
	const rows, draws = 12, 200_000
	task := labelled(2, 3, rows, 0.5, turning)
	u, shape := task.newTuner(task.Rows, nil), network.Matern.Kernel()
	s := someSetting(shape, 3)
	s.sizes()[noiseSize] = math.Log(0.3)
	m, e := u.metric(point{shape: shape, setting: s}, rows), u.evidence(s)
	got := e.settle(e.at(shape, s), 12).cost - e.prior(s, nil, simd.Mat{})

	k := covariance(&m, task.Rows.X, task.Rows.X)
	k.Scale(1/m.Noise, k)
	share := floats.Sum(task.Rows.Y.Row(0)) / rows
	means := slices.Repeat([]float64{math.Log(share / (1 - share))}, rows)
	normal, _ := distmv.NewNormal(means, mat.NewSymDense(rows, k.RawMatrix().Data), rand.NewPCG(4, 4))
	evidence := 0.0
	for range draws {
		chance := 1.0
		for row, logit := range normal.Rand(nil) {
			chance /= 1 + math.Exp(logit*(1-2*task.Rows.Y.At(0, row)))
		}
		evidence += chance / draws
	}
	if want := -math.Log(evidence); math.Abs(got-want) > 0.05 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheGradientOfLabelsAgreesWithFiniteDifferences(t *testing.T) {
	task, shape := labelled(3, 4, 80, 0.5, turning), network.Gaussian.Kernel()
	s := someSetting(shape, 4)
	e := task.newTuner(task.Rows, nil).evidence(s)
	e.settle(e.at(shape, s), 3)
	want := fd.Gradient(nil, func(x []float64) float64 { return e.at(shape, x).cost }, s, &fd.Settings{Formula: fd.Central})
	e.at(shape, s)
	got, information := e.derivatives(s)
	e.prior(s, got, information)
	if !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClassesArePairedWithTheirNeighbours(t *testing.T) {
	x := simd.Dense(1, 5, []float64{0, 9, 2, 10, 4})
	got := nearPairs([][]int{{0}, {1}, nil, {2}, {3}, {4}}, x)
	if want := []pair{{0, 3}, {3, 5}, {1, 5}, {1, 4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASampleKeepsARareClassWhole(t *testing.T) {
	kept := evenSample([][]int{network.Span(0, 5000), network.Span(5000, 30), network.Span(5030, 900)}, 230)
	if first, _ := slices.BinarySearch(kept, 5000); len(kept) != 230 || first != 100 || kept[129] != 5029 {
		t.Errorf("kept %v", kept)
	}
}

func TestAMetricIsSharpenedWhereClassesLieApart(t *testing.T) {
	apart := func(rows int) *Task {
		task := labelled(2, 2, rows, 0, func(x []float64, class int) float64 { return float64(class) * x[0] * x[1] })
		for _, plane := range []int{1, 2} {
			for row, x := range task.Rows.X.Row(plane) {
				task.Rows.X.Set(plane, row, x/4+math.Copysign(1, x))
			}
		}
		return task
	}
	task, fresh := apart(200), apart(1000)
	logLoss := func(m Metric) float64 {
		return metric.Mean(task.Loss.Scores(grown(t, task, &m, math.MaxInt, 48).Net.Residuals(fresh.Rows), fresh.Rows.Y)) / 2
	}
	u := task.newTuner(task.Rows, nil)
	_, best := u.optimum(t.Context(), Guide{})
	if got, plain := logLoss(tuned(t, task)), logLoss(u.metric(best, 200)); got > plain/2 {
		t.Errorf("log loss %g, and %g at the evidence's own setting", got, plain)
	}
}
