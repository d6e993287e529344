package race

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A narrowing is a few directions among many inputs, as orthonormal rows. The first is the bias.
//
// Given all the inputs, a new unit finds noise to fit before it finds the
// function, and steps cost too much to try many starts. So they race along these first.
type narrowing struct{ simd.Mat }

// narrow returns the directions that a net reads, the one in which its errors rise, and the
// two in which they bend most. It reports false if those would be more than half of the inputs.
func narrow(ctx context.Context, on *sample, net varpro.Net) (narrowing, bool) {
	const fresh = 3
	x, features, units := on.Data.Inputs(), on.rows.Features(), net.Units()
	if on.rows.Field != network.Real || net.Width() != 1+features || features < tuning.manyFeatures || 2*(units+fresh) > features {
		return narrowing{}, false
	}
	residuals := on.loss.Errors(on.rows.Residuals(on.Data.Blocks(net)), on.rows.Y)
	if on.rows.Weights != nil {
		network.Weigh(residuals, on.rows.Weights)
	}
	squares, weighted, moments := network.MeanSquares(residuals), x.Clone(), simd.NewMat(x.Rows, x.Rows)
	network.Weigh(weighted, residuals.Row(floats.MaxIdx(squares)))
	simd.MulAddT(moments, weighted, x)
	bends, err := linalg.SymmetricEigen(ctx, moments.View(1, 1, features, features).Clone())
	if err != nil {
		return narrowing{}, false
	}
	var directions [][]float64
	for weights := range slices.Chunk(net.Weights, x.Rows) {
		directions = append(directions, weights[1:])
	}
	return newNarrowing(append(directions, moments.Row(0)[1:], bends[0].Vector, bends[features-1].Vector)), true
}

// newNarrowing leaves out each direction that the earlier ones span.
func newNarrowing(directions [][]float64) narrowing {
	basis, rank := simd.NewMat(1+len(directions), 1+len(directions[0])), 1
	basis.Set(0, 0, 1)
	for _, direction := range directions {
		row := basis.Row(rank)
		copy(row[1:], direction)
		for i := range rank {
			simd.Axpy(row, -simd.Dot(row, basis.Row(i)), basis.Row(i))
		}
		if left := simd.Dot(row, row); left > 1e-12*simd.Dot(direction, direction) {
			simd.Scale(row, 1/math.Sqrt(left), row)
			rank++
		}
	}
	return narrowing{basis.RowRange(0, rank)}
}

// sample returns one whose units read only the directions.
func (n narrowing) sample(wide *sample) *sample {
	narrow := *wide
	narrow.rows.X = simd.NewMat(n.Rows, wide.rows.Len())
	simd.Mul(narrow.rows.X, n.Mat, wide.rows.X)
	narrow.Data = wide.Data.Reading(narrow.rows.X)
	return &narrow
}

// project returns the same net for the narrow sample.
func (n narrowing) project(net varpro.Net) varpro.Net {
	units, decays := net.Units(), make([]float64, n.Rows)
	hidden := make([]float64, units*n.Rows)
	simd.MulAddT(simd.Dense(units, n.Rows, hidden), simd.Dense(units, n.Cols, net.Weights), n.Mat)
	for i := range decays {
		for input, share := range n.Row(i) {
			decays[i] += share * share * net.Decay.Inputs[input]
		}
	}
	net.Reads, net.Weights, net.Decay.Inputs = network.Span(0, n.Rows), hidden, decays
	return net
}

// widen returns the layer of a narrow net with weights on all the inputs, which like reads.
func (n narrowing) widen(net, like varpro.Net) network.Layer {
	wide := make([]float64, net.Units()*n.Cols)
	simd.Mul(simd.Dense(net.Units(), n.Cols, wide), simd.Dense(net.Units(), n.Rows, net.Weights), n.Mat)
	return like.WithWeights(wide)
}
