package metric

import "slices"

// Distinct returns the different values, from the lowest up.
func Distinct(values []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
