package varpro

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

type fixture struct {
	random *rand.Rand
	rows   network.Rows
	data   *Data
	net    Net
	solver *Solver
}

func (x *fixture) noise(values []float64) []float64 {
	for i := range values {
		values[i] = 2*x.random.Float64() - 1
	}
	return values
}

// unit draws weights small enough to keep tanh's poles, which spoil finite differences, away from the rows.
func (x *fixture) unit(kind network.Kind) network.Layer {
	weights := x.noise(make([]float64, x.data.Layer(kind, nil).Width()))
	simd.Scale(weights, 0.7, weights)
	return x.data.Layer(kind, weights)
}

func (x *fixture) loss(t *testing.T, layer network.Layer) float64 {
	t.Helper()
	s := NewSolver(parallel.NewPool(1), 1e-6)
	if !s.Load(t.Context(), x.data, x.net.With(layer)) {
		t.Fatal("the net overflows")
	}
	return s.Net().Loss
}

// forEachUnit gives a solver loaded with a random net of two units, on random rows of two features and two outputs.
func forEachUnit(t *testing.T, test func(*testing.T, *fixture)) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		var pairs [][2]network.Kind
		for _, unit := range network.Units(f) {
			for _, first := range slices.Compact([]network.Kind{network.Radial, unit.Kind, network.Gated}) {
				pairs = append(pairs, [2]network.Kind{first, unit.Kind})
			}
		}
		for _, kinds := range pairs {
			t.Run(fmt.Sprint(kinds, f), func(t *testing.T) {
				x := &fixture{random: rand.New(rand.NewPCG(1, 2)), rows: network.NewRows(f, 2, 2, 3*blockRows+5), solver: NewSolver(parallel.NewPool(2), 1e-6)}
				x.noise(x.rows.X.Data)
				x.noise(x.rows.Y.Data)
				x.rows.X.Scale(0.5)
				network.SetConstant(f, x.rows.X)
				x.data = NewData(x.rows, []network.Basis{{Kind: network.Constant}, {Kind: network.Conjugate, Reads: []int{1}}}, 0, 3)
				x.net.Layer = x.unit(kinds[0]).Join(x.unit(kinds[1]))
				x.net.Decay = Decay{Inputs: []float64{0.1, 0.2, 0.3}, Terms: 0.4, Units: 0.5}
				if !x.solver.Load(t.Context(), x.data, x.net) {
					t.Fatal("the net overflows")
				}
				test(t, x)
			})
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-5
	forEachUnit(t, func(t *testing.T, x *fixture) {
		for i, got := range x.solver.gradient() {
			up, down := slices.Clone(x.net.Weights), slices.Clone(x.net.Weights)
			up[i] += h
			down[i] -= h
			if want := (x.loss(t, x.net.WithWeights(up)) - x.loss(t, x.net.WithWeights(down))) / (4 * h); math.Abs(got-want) > 1e-6 {
				t.Errorf("gradient[%d] = %v, want %v", i, got, want)
			}
		}
	})
}

// The oracle differentiates the model's own predictions by every weight, and eliminates the output weights with gonum.
func TestGaussNewtonMatchesTheFullJacobiansSchurComplement(t *testing.T) {
	const h = 1e-6
	forEachUnit(t, func(t *testing.T, x *fixture) {
		net := x.solver.Net()
		net.Weights = slices.Clone(net.Weights)
		blocks := x.data.Blocks(net)
		if got, want := net.Squares, x.rows.Residuals(blocks).SumSquares(); math.Abs(got/want-1) > 1e-12 {
			t.Errorf("squares = %v, but the blocks give %v", got, want)
		}
		var weights []*float64
		var decays []float64
		for i := range net.Weights {
			weights, decays = append(weights, &net.Weights[i]), append(decays, 0)
		}
		for j, block := range blocks {
			for k := range block.Out {
				weights, decays = append(weights, &block.Out[k]), append(decays, []float64{0, 0.4, 0.5, 0.5}[j])
			}
		}
		jacobian := mat.NewDense(len(weights), x.data.Values(), nil)
		for i, w := range weights {
			*w += h
			change := x.rows.Residuals(blocks)
			*w -= 2 * h
			change.AddScaled(-1, x.rows.Residuals(blocks))
			*w += h
			for p := range change.Rows {
				simd.Scale(jacobian.RawRowView(i)[p*change.Cols:][:change.Cols], 1/(2*h), change.Row(p))
			}
		}
		var full, solved, removed mat.Dense
		full.Mul(jacobian, jacobian.T())
		full.Add(&full, mat.NewDiagDense(len(decays), decays))
		n, all := len(net.Weights), len(weights)
		if err := solved.Solve(full.Slice(n, all, n, all), full.Slice(n, all, 0, n)); err != nil {
			t.Fatal(err)
		}
		removed.Mul(full.Slice(0, n, n, all), &solved)

		x.solver.linearise()
		for i := range n {
			for j := i; j < n; j++ {
				if got, want := x.solver.gaussNewton.At(i, j), full.At(i, j)-removed.At(i, j); math.Abs(got-want) > 1e-7 {
					t.Fatalf("element %d,%d = %v, want %v", i, j, got, want)
				}
			}
		}
	})
}

func TestGainsAndCostsAreWhatAUnitChanges(t *testing.T) {
	forEachUnit(t, func(t *testing.T, x *fixture) {
		clear(x.net.Decay.Inputs)
		whole, candidate := x.loss(t, x.net.Layer), x.unit(x.net.Kind())
		if got, want := x.solver.Gains(candidate)[0], whole-x.loss(t, x.net.Join(candidate)); math.Abs(got-want) > 1e-8 {
			t.Errorf("gain = %v, want %v", got, want)
		}
		if got, want := x.solver.Costs()[1], x.loss(t, x.net.Without(1))-whole; math.Abs(got-want) > 1e-8 {
			t.Errorf("cost = %v, want %v", got, want)
		}
	})
}

func TestSplitCurvatureMatchesPartingAUnit(t *testing.T) {
	const h = 1e-3
	forEachUnit(t, func(t *testing.T, x *fixture) {
		net := x.solver.Net()
		for _, split := range x.solver.Splits() {
			blocks := x.data.Blocks(net)
			whole := &blocks[2+split.Unit]
			simd.Scale(whole.Out, 0.5, whole.Out)
			twin := *whole
			whole.Weights, twin.Weights = slices.Clone(whole.Weights), slices.Clone(whole.Weights)
			simd.Axpy(whole.Weights, h, split.Direction)
			simd.Axpy(twin.Weights, -h, split.Direction)
			want := (x.rows.Residuals(append(blocks, twin)).SumSquares() - net.Squares) / (h * h)
			if math.Abs(split.Curvature-want) > 1e-4*(1+math.Abs(want)) {
				t.Errorf("unit %d: curvature %v, want %v", split.Unit, split.Curvature, want)
			}
		}
	})
}

func TestRobustStepsRecoverANetDespiteOutliers(t *testing.T) {
	forEachUnit(t, func(t *testing.T, x *fixture) {
		truth := x.data.Blocks(x.solver.Net())
		for _, block := range truth {
			x.noise(block.Out)
		}
		x.rows.Y.AddScaled(1, x.rows.Residuals(truth))
		x.rows.Y.Add(0, 100, 1)
		x.data = NewData(x.rows, x.data.terms, 0, 3)
		start := slices.Clone(x.net.Weights)
		simd.Axpy(start, 0.02, x.noise(make([]float64, len(start))))
		x.solver.Load(t.Context(), x.data, x.net.With(x.net.WithWeights(start)))
		for range 30 {
			x.solver.Reweigh()
			x.solver.Step(nil)
		}
		if typical := x.solver.TypicalError(); !(typical < 1e-10) {
			t.Errorf("the typical squared error is %g", typical)
		}
	})
}

// Threads share a stock of solvers, so anything that one remembered would make results depend on timing.
func TestAUsedSolverStepsAsANewOneDoes(t *testing.T) {
	forEachUnit(t, func(t *testing.T, x *fixture) {
		unitless := x.net.With(x.net.Slice(0, 0))
		for _, net := range []Net{unitless, x.net} {
			used, fresh, prior := x.solver, NewSolver(parallel.NewPool(1), 1e-6), &Prior{TypicalWeight: 1, Caution: 1}
			held := x.net
			held.Damping = 1e3 // so that its step is timid
			used.Load(t.Context(), x.data, held)
			used.Step(nil)
			used.Reweigh()
			outcome := func(s *Solver) string {
				return fmt.Sprint(s.Load(t.Context(), x.data, net), s.Step(prior), s.Timid(), s.Net().Weights, s.Net().Decay, s.Net().Loss)
			}
			if got, want := outcome(used), outcome(fresh); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
