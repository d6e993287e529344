package encode

import (
	"math"

	"github.com/newel-ml/newel/spec"
)

// isQuantity reports whether a part is a number as its column has it, and so has a slope by that.
func isQuantity(part spec.Part) bool { return part == spec.Whole || part == spec.Re || part == spec.Im }

// takePart sets to to a part that is no quantity, from its column's plane.
func (s *Side) takePart(to, plane []float64, scaling *spec.Scaling) {
	domain := &s.domains[scaling.Column]
	switch part := scaling.Part; {
	case part == spec.Level && domain.TakesUnseen():
		markLevel(to, plane, scaling.Level, domain.Shares[scaling.Level])
	case part == spec.Level:
		markLevel(to, plane, scaling.Level, 0)
	case part == spec.Missing:
		markGaps(to, plane)
	default:
		for i, level := range plane {
			to[i] = max(level, spec.UnseenLevel)
		}
	}
}

// markLevel sets to to 1 where the level is the wanted one, or has that standing in. An unseen level without one gets the share.
func markLevel(to, levels []float64, wanted int, share float64) {
	// Levels come in no order, so a look-up is faster than a branch.
	marks, standing := [2]float64{0, 1}, StandingIn(float64(wanted))
	for i, x := range levels {
		mark := 0
		if int(x) == wanted {
			mark = 1
		}
		to[i] = marks[mark]
		if x < 0 {
			to[i] = markUnseen(x, standing, share)
		}
	}
}

func markUnseen(level, standing, share float64) float64 {
	switch level {
	case spec.UnseenLevel:
		return share
	case standing:
		return 1
	}
	return 0
}

// markGaps sets to to 1 where a value is missing, and to 0 elsewhere.
func markGaps(to, values []float64) {
	for i, x := range values {
		to[i] = 0
		if math.IsNaN(x) {
			to[i] = 1
		}
	}
}
