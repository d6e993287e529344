package describe

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/spec"
)

// Compact returns the stair with the fewest parameters whose held-out error is within 10% of the lowest, or nil if no rows were held out.
func Compact(m *spec.Model) (compact *spec.Stair) {
	const allowed = 1.1
	errors := make([]float64, len(m.Stairs))
	for i, stair := range m.Stairs {
		errors[i] = heldOutError(stair.HeldOut)
	}
	lowest := slices.Min(errors)
	for i := range m.Stairs {
		stair := &m.Stairs[i]
		if stair.HeldOut != nil && errors[i] <= allowed*lowest && (compact == nil || stair.Params < compact.Params) {
			compact = stair
		}
	}
	return compact
}

// heldOutError is a classifier's log loss, or in proportion to the relative error, if every target has one, or else to the RMSE.
func heldOutError(held *spec.HeldOut) float64 {
	switch {
	case held == nil:
		return math.Inf(1)
	case held.LogLoss > 0:
		return held.LogLoss
	case metric.Relative(held.Relative) > 0:
		return metric.Relative(held.Relative)
	}
	return math.Sqrt(metric.Sum(held.MSE))
}
