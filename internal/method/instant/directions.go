package instant

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// slopes returns the gradients of a fit at some of the rows, each of a random
// mixture of its outputs. It returns nil if the fit is flat.
func (e evaluator) slopes(out simd.Mat, rows network.Rows, random *rand.Rand) [][]float64 {
	f := e.Field
	x := network.Gather(rows.X, evenly(rows.Len(), directionCount))
	mixtures, weights := simd.NewMat(out.Rows, x.Cols), simd.NewMat(out.Cols, x.Cols)
	for i := range mixtures.Data {
		mixtures.Data[i] = random.NormFloat64()
		if e.Outputs == 1 {
			mixtures.Data[i] = 1
		}
	}
	// Transposing a real form conjugates it, so all that follows is conjugated until the end.
	simd.TMul(weights, out, mixtures)
	gradients := simd.NewMat(x.Rows, x.Cols)
	gradients.RowRange(0, e.planes(0)).Copy(weights)
	var a network.Activity
	var derivatives simd.Mat
	for i, batch := range e.batches {
		batch.Activate(&a, x)
		derivatives = batch.Differentiate(derivatives, &a)
		batch.Chain(derivatives, f.Planes(weights, e.terms()+i*batchUnits, batch.Units))
		byProjection := derivatives.RowRange(0, batch.Matrix.Rows) // less the slopes by conjugates, which come last
		byProjection.Scale(-1)
		simd.TMulSub(gradients, batch.Matrix, byProjection)
	}
	slopes := simd.NewMat(x.Cols, f.Len(e.Features))
	simd.Transpose(slopes, f.Planes(gradients, 1, e.Features))
	for i := 1; f == network.Complex && i < slopes.Cols; i += 2 {
		slopes.ColRange(i, 1).Scale(-1)
	}
	return normalised(slopes)
}

// narrow returns random directions among the features that stand out in some slopes.
// It takes the median feature to be one whose slopes are only noise.
func narrow(f network.Field, slopes [][]float64, random *rand.Rand) [][]float64 {
	// Among a thousand such features, the largest mean square is about this many times the median.
	const chance = 30
	if slopes == nil {
		return nil
	}
	narrowed := simd.Dense(len(slopes), len(slopes[0]), slices.Concat(slopes...))
	squares := make([]float64, f.Count(narrowed.Cols))
	for i := range squares {
		squares[i] = narrowed.ColRange(f.Len(i), int(f)).SumSquares()
	}
	noise := chance * slices.Sorted(slices.Values(squares))[len(squares)/2]
	for at := range narrowed.Data {
		size := squares[f.Count(at%narrowed.Cols)]
		narrowed.Data[at] = random.NormFloat64() * math.Sqrt(size) * size / (size + noise)
	}
	return normalised(narrowed)
}

// normalised scales the rows to a mean square length of 1 and returns them, or nil if it cannot.
func normalised(m simd.Mat) [][]float64 {
	length := math.Sqrt(m.SumSquares() / float64(m.Rows))
	if !network.Finite(length, 1/length) {
		return nil
	}
	m.Scale(1 / length)
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
