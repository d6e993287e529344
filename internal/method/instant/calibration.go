package instant

import (
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// A ridge shrinks a classifier's scores, and its calibration stretches them again. More rows shrink them less.
// So a state keeps the calibration of scores that are not shrunk at all, and each later stair undoes its own shrinkage.

// stretch returns the slope of the labels on a stair's scores, over the rows of some sums, given the constant's stair.
// At a ridge's optimum, the scores' covariance with the labels is their own variance plus the penalty.
func stretch(stair, constant search.Stair, ridge float64, sums Sums) float64 {
	penalty := 0.0
	for _, block := range stair.Blocks[1:] {
		penalty += ridge * simd.Dot(block.Out, block.Out) / sums.weight()
	}
	variance := metric.Sum(constant.Errors) - metric.Sum(stair.Errors) - 2*penalty
	if !(variance > 1e-9*penalty) {
		return 1
	}
	return 1 + penalty/variance
}

// stretched returns a calibration that first stretches the scores by a factor, about the classes' shares.
func stretched(c *spec.Calibration, factor float64, shares []float64) *spec.Calibration {
	if c == nil {
		return nil
	}
	offsets := slices.Clone(c.Offsets)
	simd.Axpy(offsets, c.Gain*(1-factor), shares)
	return &spec.Calibration{Gain: c.Gain * factor, Offsets: offsets}
}
