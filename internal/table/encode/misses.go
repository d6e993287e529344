package encode

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Misses returns a plane for each numeric target, with the size of each row's error in the target's units or, if relative,
// as a share of its value. The residuals are f - y, of encoded rows. An error that overflowed is infinite.
func (c *Coder) Misses(residuals, y simd.Mat, relative bool) simd.Mat {
	errors, actual := simd.NewMat(c.OutputWidth(), y.Cols), simd.NewMat(c.OutputWidth(), y.Cols)
	sums := y.Clone()
	c.Decode(actual, sums)
	sums.Copy(y)
	sums.AddScaled(1, residuals)
	c.Decode(errors, sums)
	errors.AddScaled(-1, actual)
	misses := simd.NewMat(len(c.outputs), y.Cols)
	for k := range c.outputs {
		e, value := c.Targets.Planes(errors, k), c.Targets.Planes(actual, k)
		for row := range y.Cols {
			miss := modulus(e, row)
			if relative {
				miss /= modulus(value, row)
			}
			if math.IsNaN(miss) {
				miss = math.Inf(1)
			}
			misses.Set(k, row, miss)
		}
	}
	return misses
}

// modulus returns that of a row of one column's planes.
func modulus(planes simd.Mat, row int) float64 {
	if planes.Rows == 1 {
		return math.Abs(planes.At(0, row))
	}
	return math.Hypot(planes.At(0, row), planes.At(1, row))
}
