package papers

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A perceptron is the network of the REIL paper's baselines, on its training rows:
// a hidden and an output layer, both tanh and both with a bias, and no direct links.
type perceptron struct {
	rows          network.Rows
	first, second simd.Mat
	// hidden has the constant and then the nodes' values.
	hidden, outputs simd.Mat
}

func newPerceptron(rows network.Rows, nodes int, random *rand.Rand) *perceptron {
	p := &perceptron{
		rows: rows, first: simd.NewMat(nodes, rows.X.Rows), second: simd.NewMat(rows.Y.Rows, 1+nodes),
		hidden: simd.NewMat(1+nodes, rows.Len()), outputs: simd.NewMat(rows.Y.Rows, rows.Len()),
	}
	for _, weights := range [][]float64{p.first.Data, p.second.Data} {
		for i := range weights {
			weights[i] = 2*random.Float64() - 1
		}
	}
	network.SetConstant(network.Real, p.hidden)
	p.forward()
	return p
}

func (p *perceptron) nodes() simd.Mat { return p.hidden.RowRange(1, p.first.Rows) }

func (p *perceptron) forward() {
	simd.Mul(p.nodes(), p.first, p.rows.X)
	activate(p.nodes())
	simd.Mul(p.outputs, p.second, p.hidden)
	activate(p.outputs)
}

// backPropagate is gradient descent on half the sum of squared errors, a step an epoch.
func (p *perceptron) backPropagate(epochs int, rate float64) (c curve) {
	outer, inner := p.outputs.Clone(), p.nodes().Clone()
	for range epochs {
		outer.Copy(p.rows.Y)
		outer.AddScaled(-1, p.outputs)
		outer.Scale(rate)
		throughTanh(outer, p.outputs)
		simd.TMul(inner, p.second.ColRange(1, inner.Rows), outer)
		throughTanh(inner, p.nodes())
		simd.MulAddT(p.second, outer, p.hidden)
		simd.MulAddT(p.first, inner, p.rows.X)
		p.forward()
		c.record(p.outputs, p.rows.Y)
	}
	return c
}

// throughTanh multiplies each delta by tanh's slope where it has the given value.
func throughTanh(deltas, values simd.Mat) {
	slopes := make([]float64, deltas.Cols)
	for i := range deltas.Rows {
		simd.Quadratic(slopes, values.Row(i), 1, 0, -1)
		simd.Times(deltas.Row(i), deltas.Row(i), slopes)
	}
}

// leastSquaresBack is Biegler-König and Bärmann's LSB, as the REIL paper outlines it.
func (p *perceptron) leastSquaresBack(passes int) (c curve) {
	goal := inverted(p.rows.Y)
	for range passes {
		p.second = solveLeft(p.hidden, goal)
		p.forward()
		c.record(p.outputs, p.rows.Y)

		// The least change to the nodes' values that would remove the remaining error.
		lack := goal.Clone()
		simd.MulSub(lack, p.second, p.hidden)
		wanted := solveLeft(p.second.ColRange(1, p.first.Rows).Transposed(), lack.Transposed()).Transposed()
		wanted.AddScaled(1, p.nodes())
		for j := range wanted.Rows {
			values := wanted.Row(j)
			simd.Scale(values, (1-reil.Precision)/max(1-reil.Precision, slices.Max(values), -slices.Min(values)), values)
		}
		p.first = solveLeft(p.rows.X, inverted(wanted))
		p.forward()
	}
	return c
}

// solveLeft returns the smallest w that brings w·a nearest to b.
func solveLeft(a, b simd.Mat) simd.Mat {
	dense := func(m simd.Mat) *mat.Dense { return mat.NewDense(m.Cols, m.Rows, m.Transposed().Data) }
	var svd mat.SVD
	w := mat.NewDense(a.Rows, b.Rows, nil)
	if svd.Factorize(dense(a), mat.SVDThin) && svd.Rank(1e-10) > 0 {
		svd.SolveTo(w, dense(b), svd.Rank(1e-10))
	}
	return simd.Dense(a.Rows, b.Rows, w.RawMatrix().Data).Transposed()
}
