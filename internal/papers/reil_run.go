package papers

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Both of the paper's examples have three outputs.
const reilOutputs = 3

// patterns returns an example's rows as the paper uses them, without scaling.
func patterns(columns []dataset.Column) network.Rows {
	inputs := len(columns) - reilOutputs
	rows := network.NewRows(network.Real, inputs, reilOutputs, columns[0].Len())
	for c, column := range columns {
		if c < inputs {
			copy(rows.X.Row(1+c), column.Re)
		} else {
			copy(rows.Y.Row(c-inputs), column.Re)
		}
	}
	return rows
}

// inverted is the paper's steps 1 and 2: it chops values to the precision, and takes their inverse activation.
func inverted(values simd.Mat) simd.Mat {
	const limit = 1 - reil.Precision
	sums := values.Clone()
	for p := range sums.Rows {
		for i, y := range sums.Row(p) {
			sums.Set(p, i, math.Atanh(min(max(y, -limit), limit)))
		}
	}
	return sums
}

func activate(sums simd.Mat) {
	for p := range sums.Rows {
		simd.Tanh(sums.Row(p))
	}
}

// A curve is the paper's two errors after each step of a method.
type curve struct{ worst, mse []float64 }

func (c *curve) record(outputs, targets simd.Mat) {
	errors, worst := outputs.Clone(), 0.0
	errors.AddScaled(-1, targets)
	for p := range errors.Rows {
		worst = max(worst, slices.Max(errors.Row(p)), -slices.Min(errors.Row(p)))
	}
	c.worst, c.mse = append(c.worst, worst), append(c.mse, errors.SumSquares()/float64(errors.Rows*errors.Cols))
}

// expand runs REIL until its matrix is square. Step 0 has the bias and no hidden node.
func expand(rows network.Rows, random *rand.Rand) (c curve) {
	e := reil.NewExpansion(network.Rows{Field: rows.Field, X: rows.X, Y: inverted(rows.Y)})
	outputs := simd.NewMat(rows.Y.Rows, rows.Len())
	for more := true; more; more = e.Grow(random) != nil {
		network.Compile(rows.Field, rows.Outputs(), e.Blocks()).Evaluate(outputs, rows.X, new(network.Scratch))
		activate(outputs)
		c.record(outputs, rows.Y)
	}
	return c
}
