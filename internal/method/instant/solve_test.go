package instant

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// eachLayer runs a test on random rows with a layer of every kind of unit, in both fields.
func eachLayer(t *testing.T, outputs int, test func(*testing.T, evaluator, network.Rows, Sums)) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		for _, unit := range network.Units(f) {
			t.Run(fmt.Sprint(unit.Kind, f), func(t *testing.T) {
				random, rows := rand.New(rand.NewPCG(1, 0)), network.NewRows(f, 3, outputs, 700)
				for _, planes := range []simd.Mat{rows.X, rows.Y} {
					for i := range planes.Data {
						planes.Data[i] = random.Float64() - 0.3
					}
				}
				network.SetConstant(f, rows.X)
				p := &search.Problem{Rows: rows, Pool: parallel.NewPool(2)}
				e := Recipe{Scale: 0.3}.grow(p, Layer{Field: f, Features: 3, Outputs: outputs, Linear: true, Kind: unit.Kind}, 37, network.Span(0, rows.Len())).evaluator(newStore())
				sums, err := e.sum(t.Context(), p.Pool, oneBlock(rows), true)
				if err != nil {
					t.Fatal(err)
				}
				test(t, e, rows, sums)
			})
		}
	}
}

// At the minimum, each function's product with the residuals balances the ridge on its weight.
func TestSolutionsMeetTheNormalEquations(t *testing.T) {
	const ridge = 0.1
	eachLayer(t, 2, func(t *testing.T, e evaluator, rows network.Rows, factored Sums) {
		f, pool := e.Field, parallel.NewPool(1)
		planes := e.planesOf(pool, rows, simd.Mat{})
		plain, _ := e.sum(t.Context(), pool, oneBlock(rows), false)
		for _, sums := range []Sums{factored, factored.gram(newStore()), plain} {
			s, ok := sums.solve(pool, e.Layer, ridge, sums.Matrix.Clone())
			if !ok {
				t.Fatal("no solution")
			}
			for _, stair := range s.stairs(pool, sums, sizes(e.Units())) {
				residuals := rows.Residuals(stair.Blocks)
				if want := network.MeanSquares(residuals); !floats.EqualApprox(stair.Errors, want, 1e-10) {
					t.Errorf("%d units: the errors are %v, want %v", stair.Units, stair.Errors, want)
				}
				dots := simd.NewMat(planes.Rows, residuals.Rows)
				simd.MulAddT(dots, planes, residuals)
				for j, block := range stair.Blocks {
					if slope := f.Inner(dots, j, 1) + complex(ridge*float64(min(j, 1)), 0)*f.At(block.Out, 1); cmplx.Abs(slope) > 1e-9*math.Sqrt(f.Planes(planes, j, 1).SumSquares()*residuals.SumSquares()) {
						t.Fatalf("%d units: the loss has slope %g in weight %d", stair.Units, slope, j)
					}
				}
			}
		}
	})
}

// Gentle exp units are nearly dependent, so their weights are large and must cancel.
func TestIllConditionedComplexStairsHaveTheErrorsTheyReport(t *testing.T) {
	const f, count = network.Complex, 3000
	random, rows := rand.New(rand.NewPCG(1, 0)), network.NewRows(f, 3, 1, count)
	for _, planes := range []simd.Mat{rows.X, rows.Y} {
		for i := range planes.Data {
			planes.Data[i] = random.NormFloat64()
		}
	}
	network.SetConstant(f, rows.X)
	p := &search.Problem{Rows: rows, Pool: parallel.NewPool(1)}
	e := Recipe{Scale: 0.2}.grow(p, Layer{Field: f, Features: 3, Outputs: 1, Linear: true, Kind: network.Exp}, 100, network.Span(0, count)).evaluator(newStore())
	sums, _ := e.sum(t.Context(), p.Pool, oneBlock(rows), false)
	s, _ := sums.solve(p.Pool, e.Layer, safeRidge*count, sums.Matrix.Clone())
	for _, stair := range s.stairs(p.Pool, sums, sizes(e.Units())) {
		if want := network.MeanSquares(rows.Residuals(stair.Blocks)); !floats.EqualApprox(stair.Errors, want, 1e-4) {
			t.Errorf("%d units: the errors are %v, want %v", stair.Units, stair.Errors, want)
		}
	}
}

func TestSlopesMatchFiniteDifferences(t *testing.T) {
	eachLayer(t, 1, func(t *testing.T, e evaluator, rows network.Rows, sums Sums) {
		f, row := e.Field, rows.Select([]int{5})
		s, _ := sums.solve(parallel.NewPool(1), e.Layer, 1, sums.Matrix.Clone())
		out := s.out(e.planes(e.Units()))
		along := func(feature int, step complex128) complex128 {
			at := func(step complex128) complex128 {
				moved := rows.Select([]int{5})
				f.SetSample(moved.X, feature, 0, f.Sample(moved.X, feature, 0)+step)
				return f.Sample(moved.Residuals(e.blocks(out)), 0, 0)
			}
			return (at(step) - at(-step)) / (2 * step)
		}
		want, got := make([]complex128, e.Features), e.slopes(out, row, rand.New(rand.NewPCG(1, 0)))[0]
		var overlap complex128
		var squares float64
		for i := range want {
			if want[i] = along(1+i, 1e-6); f == network.Complex {
				want[i] += along(1+i, 1e-6i) // twice the Wirtinger derivative
			}
			overlap += cmplx.Conj(want[i]) * f.At(got, i)
			squares += real(cmplx.Conj(want[i]) * want[i])
		}
		if cosine := cmplx.Abs(overlap) / math.Sqrt(squares); math.Abs(cosine-1) > 1e-9 {
			t.Errorf("the slope %v does not lie along %v", got, want)
		}
	})
}
