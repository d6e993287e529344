package metric

// Mean adds values in order, so its rounding is the same on every CPU.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}
