package metric

// Sum adds values in order. Its rounding, unlike gonum's, depends neither on the CPU nor on where they lie in memory.
func Sum[T int | float64](values []T) (sum T) {
	for _, x := range values {
		sum += x
	}
	return sum
}

// Mean is the Sum over the count.
func Mean(values []float64) float64 { return Sum(values) / float64(len(values)) }
