package plain

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/optimize"
)

// An Outcome is where a descent has got to.
type Outcome struct {
	Theta []float64
	Loss  float64
	Steps int
	Stop  optimize.Stop
}

// Snapshot copies the state of a descent, which last returned stop.
func Snapshot(d *optimize.Descent, stop optimize.Stop) Outcome {
	return Outcome{slices.Clone(d.X()), d.Loss(), d.Steps(), stop}
}

// finished reports whether the descent ran to its end, so that Theta is a solution.
func (o Outcome) finished() bool {
	return o.Stop == optimize.Converged || o.Stop == optimize.Stalled || o.Stop == optimize.StepLimit
}

// sameLoss is the relative difference within which two losses count as one
// solution's. Weights cannot tell: units may be swapped, mirrored or shifted by a period.
const sameLoss = 1e-6

// Best returns up to count distinct solutions, best first.
func Best(outcomes []Outcome, count int) []Outcome {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return !o.finished() })
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return cmp.Compare(a.Loss, b.Loss) })
	var best []Outcome
	for _, o := range outcomes {
		if n := len(best); n == 0 || n < count && o.Loss > best[n-1].Loss*(1+sameLoss) {
			best = append(best, o)
		}
	}
	return best
}
