package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
)

// newTask has normal inputs, and in each plane of the outputs a function of them with noise.
func newTask(f network.Field, inputs, outputs, count int, noise float64, target func(x []float64, plane int) float64) *Task {
	random, rows := rand.New(rand.NewPCG(uint64(count), 1)), network.NewRows(f, inputs, outputs, count)
	for row := range count {
		for p := int(f); p < rows.X.Rows; p++ {
			rows.X.Set(p, row, random.NormFloat64())
		}
		for p := range rows.Y.Rows {
			rows.Y.Set(p, row, target(column(nil, rows.X, row)[f:], p)+noise*random.NormFloat64())
		}
	}
	return &Task{Rows: rows, Pool: parallel.NewPool(2)}
}

func weighted(task *Task) *Task {
	for row := range task.Rows.Len() {
		task.Rows.Weights = append(task.Rows.Weights, 0.5+float64(row%4)/3)
	}
	return task
}

func wavy(x []float64, plane int) float64 { return math.Sin(x[0]+float64(plane)) + math.Floor(x[1])/2 }

func profile(kind network.Kind, a, b []float64) float64 {
	switch distance := floats.Distance(a, b, 2); kind {
	case network.Gaussian:
		return math.Exp(-distance * distance)
	case network.Matern:
		return (1 + distance + distance*distance/3) * math.Exp(-distance)
	}
	return math.Exp(-floats.Distance(a, b, 1))
}

// covariance is that of a metric between two sets of rows, without the noise.
func covariance(m *Metric, a, b simd.Mat) *mat.Dense {
	k := mat.NewDense(a.Cols, b.Cols, nil)
	add := func(features []encode.Derived, between func(u, v []float64) float64) {
		u, v := derive(features, a), derive(features, b)
		k.Apply(func(i, j int, sum float64) float64 { return sum + between(column(nil, u, i), column(nil, v, j)) }, k)
	}
	add(m.Linear, func(u, v []float64) float64 { return 1 + m.LinearSize*floats.Dot(u, v) })
	for _, part := range m.Parts {
		add(part.Features, func(u, v []float64) float64 { return part.Size * profile(part.Kind, u, v) })
	}
	return k
}

func factorised(t *testing.T, m *Metric, x simd.Mat, weights ...float64) *mat.Cholesky {
	k := mat.NewSymDense(x.Cols, covariance(m, x, x).RawMatrix().Data)
	for i := range x.Cols {
		k.SetSym(i, i, k.At(i, i)+m.Noise/metric.WeightOf(weights, i))
	}
	var factor mat.Cholesky
	if !factor.Factorize(k) {
		t.Fatal("the covariance is not positive definite")
	}
	return &factor
}

func someSetting(shape *network.Kernel, inputs int) setting {
	s, random := start(shape, inputs, 1, 0.05), rand.New(rand.NewPCG(2, 2))
	for i := range s {
		s[i] += random.NormFloat64() / 2
	}
	return s
}

var shapes = []*network.Kernel{network.Gaussian.Kernel(), network.Matern.Kernel()}

func TestTheCostIsThatOfANormalDistribution(t *testing.T) {
	task := weighted(newTask(network.Real, 3, 2, 70, 0.1, wavy))
	u := task.newTuner(task.Rows, nil)
	for _, shape := range shapes {
		s := someSetting(shape, 3)
		m, e := u.metric(point{shape: shape, setting: s}, 70), u.evidence(s)
		factor, want := factorised(t, &m, task.Rows.X, task.Rows.RowWeights()...), 0.0
		for p := range u.y.Rows {
			y, solved := mat.NewVecDense(70, u.y.Row(p)), new(mat.VecDense)
			if err := factor.SolveVecTo(solved, y); err != nil {
				t.Fatal(err)
			}
			want += (70*math.Log(mat.Dot(y, solved)/70) + factor.LogDet()) / 2
		}
		if got := e.at(shape, s).cost - e.prior(s, nil, simd.Mat{}); math.Abs(got-want) > 1e-8 {
			t.Errorf("%s: got %v, want %v", shape.Kind, got, want)
		}
	}
}

func TestTheGradientAgreesWithFiniteDifferences(t *testing.T) {
	for _, c := range []struct{ inputs, rows int }{{8, 61}, {2, 1100}} {
		task := weighted(newTask(network.Real, c.inputs, 3, c.rows, 0.1, wavy))
		for _, shape := range shapes {
			s := someSetting(shape, c.inputs)
			e := task.newTuner(task.Rows, nil).evidence(s)
			want := fd.Gradient(nil, func(x []float64) float64 { return e.at(shape, x).cost }, s, &fd.Settings{Formula: fd.Central})
			e.at(shape, s)
			got, information := e.derivatives(s)
			e.prior(s, got, information)
			if !floats.EqualApprox(got, want, 1e-5) {
				t.Errorf("%s on %d rows: got %v, want %v", shape.Kind, c.rows, got, want)
			}
		}
	}
}

// checkProcess compares a net with the mean of the Gaussian process that has seen a task's rows.
func checkProcess(t *testing.T, task *Task, m *Metric, net encode.Net, tolerance float64) {
	t.Helper()
	fresh := newTask(task.Rows.Field, task.Rows.Features(), task.Rows.Outputs(), 20, 0, func([]float64, int) float64 { return 0 }).Rows
	got, factor := net.Residuals(fresh), factorised(t, m, task.Rows.X, task.Rows.RowWeights()...)
	y, means := centred(task.Rows, task.Rows.Y)
	for p, mean := range means {
		var solved, want mat.VecDense
		if err := factor.SolveVecTo(&solved, mat.NewVecDense(y.Cols, y.Row(p))); err != nil {
			t.Fatal(err)
		}
		want.MulVec(covariance(m, fresh.X, task.Rows.X), &solved)
		floats.AddConst(mean, want.RawVector().Data)
		if !floats.EqualApprox(got.Row(p), want.RawVector().Data, tolerance) {
			t.Errorf("plane %d: got %v, want %v", p, got.Row(p), want.RawVector().Data)
		}
	}
}

func grown(t *testing.T, task *Task, m *Metric, params, units int) *Ladder {
	ladder := task.NewLadder(m, params, rand.New(rand.NewPCG(3, 3)))
	for size := 1; size <= units; size = NextSize(size) {
		ladder.Grow(t.Context(), size)
	}
	return ladder
}

func TestTheTopOfALadderIsAGaussianProcess(t *testing.T) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		task := newTask(f, 3, 2, 90, 0.1, func(x []float64, plane int) float64 { return 7 + wavy(x, plane) })
		for _, shape := range shapes {
			if shape.Kind == network.Matern {
				task = weighted(task)
			}
			m := task.newTuner(task.Rows, nil).metric(point{shape: shape, setting: someSetting(shape, f.Len(3))}, 90)
			checkProcess(t, task, &m, grown(t, task, &m, math.MaxInt, 256).Net, 1e-6)
		}
	}
}

func TestRowsThatAreNotHeldInMemoryCountAlike(t *testing.T) {
	defer func(rows int) { tuning.centreRows = rows }(tuning.centreRows)
	tuning.centreRows = 150
	task := weighted(newTask(network.Real, 2, 1, 400, 0.3, wavy))
	long := []encode.Derived{{Plane: 1, Width: 4}, {Plane: 2, Width: 4}}
	m := Metric{Parts: []Part{{network.Gaussian, long, 2}}, Noise: 0.1}
	checkProcess(t, task, &m, grown(t, task, &m, math.MaxInt, 128).Net, 1e-3)
}

func TestALadderKeepsToItsParameters(t *testing.T) {
	task := newTask(network.Real, 3, 1, 150, 0.1, wavy)
	m := tuned(t, task)
	for _, limit := range []int{120, 301} {
		if got := grown(t, task, &m, limit, 256).Net.Params(network.Real, 3); got > limit || got < limit-4 {
			t.Errorf("got %d parameters, want just within %d", got, limit)
		}
	}
}

func planesOf(m Metric) (planes []int) {
	for _, part := range m.Parts {
		for _, feature := range part.Features {
			planes = append(planes, feature.Plane)
		}
	}
	slices.Sort(planes)
	return slices.Compact(planes)
}

func TestIdleInputsAreLeftOut(t *testing.T) {
	task := newTask(network.Real, 12, 1, 400, 0.02, func(x []float64, _ int) float64 { return math.Sin(x[3]) + math.Tanh(2*x[9]) })
	if got := planesOf(tuned(t, task)); !slices.Equal(got, []int{4, 10}) {
		t.Errorf("the kernels read %v, want 4 and 10", got)
	}
}

func TestScreeningKeepsInputsThatMatterOnlyTogether(t *testing.T) {
	task := newTask(network.Real, 2*tuning.mostInputs, 1, 500, 0.02, func(x []float64, _ int) float64 { return x[250] * x[280] })
	kept := planesOf(Metric{Parts: []Part{{Features: task.newTuner(task.Rows, nil).inputs}}})
	if len(kept) != tuning.mostInputs || !slices.Contains(kept, 251) || !slices.Contains(kept, 281) {
		t.Errorf("kept %v, want 251 and 281 among them", kept)
	}
}

func TestAnInputThatThePatchesAreCutAcrossStillCounts(t *testing.T) {
	task := newTask(network.Real, 2, 1, 2000, 0, wavy)
	for row := range 2000 {
		side := float64(row%4*40 - 60)
		task.Rows.X.Set(2, row, side)
		task.Rows.Y.Set(0, row, side/40*math.Sin(task.Rows.X.At(1, row))+0.1*math.Sin(1e4*float64(row*row)))
	}
	m := tuned(t, task)
	if mse := network.MeanSquares(grown(t, task, &m, math.MaxInt, 48).Net.Residuals(task.Rows))[0]; mse > 0.006 {
		t.Errorf("MSE %g from planes %v, want the noise of 0.005", mse, planesOf(m))
	}
}

func TestAWildInputMovesTheLinearTermsOnlySoFar(t *testing.T) {
	task := newTask(network.Real, 4, 1, 100, 0.01, func(x []float64, _ int) float64 { return x[0] + x[1] - x[2] + math.Sin(3*x[3]) })
	m := tuned(t, task)
	wild := network.NewRows(network.Real, 4, 1, 1)
	wild.X.Set(1, 0, 1e6)
	if got := grown(t, task, &m, math.MaxInt, 32).Net.Residuals(wild).At(0, 0); m.Linear == nil || math.Abs(got) > 20 {
		t.Errorf("predicted %g with %d linear terms", got, len(m.Linear))
	}
}

func TestLeftOutResidualsAreThoseOfAFitWithoutTheRow(t *testing.T) {
	task := newTask(network.Real, 2, 1, 30, 0.1, wavy)
	u, shape := task.newTuner(task.Rows, nil), network.Matern.Kernel()
	s := someSetting(shape, 2)
	e, m, got := u.evidence(s), u.metric(point{shape: shape, setting: s}, 30), simd.NewMat(1, 30)
	e.at(shape, s)
	e.patches[0].leaveOneOut(got, []int{0})
	others, last := task.Rows.X.ColRange(0, 29), task.Rows.X.ColRange(29, 1)
	var solved mat.VecDense
	if err := factorised(t, &m, others).SolveVecTo(&solved, mat.NewVecDense(29, u.y.Row(0)[:29])); err != nil {
		t.Fatal(err)
	}
	if want := mat.Dot(covariance(&m, last, others).RowView(0), &solved) - u.y.At(0, 29); math.Abs(got.At(0, 29)-want) > 1e-9 {
		t.Errorf("got %v, want %v", got.At(0, 29), want)
	}
}

func valued(y ...float64) network.Rows {
	rows := network.NewRows(network.Real, 0, 1, len(y))
	copy(rows.Y.Row(0), y)
	return rows
}

func TestEffectsAreShrunkByTheAnalysisOfVariance(t *testing.T) {
	// The mean squares are 2 within the levels and 32 between them, so the levels' variance is 15.
	got := make([]float64, 4)
	shrunkMeans(got, []float64{0, 0, 1, 1, 3, 3}, valued(0, 2, 4, 6, 8, 10))
	if want := []float64{-3.75, 0, 0, 3.75}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	shrunkMeans(got, []float64{0, 0, 1, 1}, valued(0, 5, 1, 5))
	if floats.Norm(got, 1) != 0 {
		t.Errorf("levels that differ less than their rows got %v", got)
	}
}

func tuned(t *testing.T, task *Task) Metric {
	m, _ := task.Tune(t.Context(), Guide{})
	return m
}
