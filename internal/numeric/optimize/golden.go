package optimize

import (
	"context"
	"math"
)

// A Bracket says where GoldenSection looks, in multiples of the direction.
type Bracket struct {
	// First is the first step tried. Steps grow from it until the loss rises, or they reach Longest.
	First, Longest float64
	// Sections is how many times the bracket is then cut.
	Sections int
}

// GoldenSection moves x along direction to a minimum of f, and returns the
// step. It uses no gradient, so it can leave a saddle, where that is zero.
func GoldenSection(ctx context.Context, f Function, x, direction []float64, b Bracket) float64 {
	trial := make([]float64, len(x))
	loss := func(step float64) float64 {
		if ctx.Err() != nil {
			return math.NaN()
		}
		along(trial, x, step, direction)
		return f.Loss(trial)
	}
	var near, best float64
	lowest, far := loss(0), b.First
	// A loss that is level but for rounding has not risen.
	level := func(l float64) bool { return l <= lowest+1e-12*math.Abs(lowest) }
	for best < b.Longest {
		l := loss(far)
		if !level(l) {
			break
		}
		near, best, lowest = best, far, l
		far = min(best+math.Phi*(best-near), b.Longest)
	}
	for range b.Sections {
		// Cut the longer side of best, so that the three stay in the golden ratio.
		if math.Abs(near-best) > math.Abs(far-best) {
			near, far = far, near
		}
		step := best + (2-math.Phi)*(far-best)
		if l := loss(step); l < lowest {
			near, best, lowest = best, step, l
		} else {
			far = step
		}
	}
	along(trial, x, best, direction)
	copy(x, trial)
	return best
}
