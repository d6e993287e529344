package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

func TestTheCostOfLabelsIsLaplaces(t *testing.T) {
	const rows = 60
	task := labelled(2, 3, rows, 0.5, turning)
	u, shape := task.newTuner(task.Rows, nil), network.Matern.Kernel()
	s := someSetting(shape, 3)
	m, e := u.metric(point{shape: shape, setting: s}, rows), u.evidence(s)
	got := e.settle(e.at(shape, s), 12).cost - e.prior(s, nil, simd.Mat{})

	// -log p(labels | f) + fᵀK⁻¹f/2 + log det(I + K·W)/2, where at the mode K⁻¹f is the labels less their probabilities.
	p, want := e.patches[0], 0.0
	x := network.Gather(task.Rows.X, p.rows)
	k, curvatures, errors := covariance(&m, x, x), make([]float64, rows), make([]float64, rows)
	k.Scale(1/m.Noise, k)
	for a, f := range p.mode.logits.Row(0) {
		label, chance := task.Rows.Y.At(0, p.rows[a]), 1/(1+math.Exp(-f-p.mode.offsets.At(0, a)))
		curvatures[a], errors[a] = chance*(1-chance), label-chance
		want += f*errors[a]/2 - math.Log(1-math.Abs(errors[a]))
	}
	var mode mat.VecDense
	mode.MulVec(k, mat.NewVecDense(rows, errors))
	if !floats.EqualApprox(p.mode.logits.Row(0), mode.RawVector().Data, 1e-5) {
		t.Errorf("the logits are not at the mode")
	}
	k.Mul(k, mat.NewDiagDense(rows, curvatures))
	k.Add(k, mat.NewDiagDense(rows, slices.Repeat([]float64{1}, rows)))
	logDeterminant, _ := mat.LogDet(k)
	if want += logDeterminant / 2; math.Abs(got-want) > 1e-4 {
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
