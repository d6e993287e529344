package optimize

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// A step meets the strong Wolfe conditions if the loss falls by this share
	// of what the first slope promised,
	sufficientFall = 1e-4
	// and no more than this share of that slope is left.
	slopeLeft = 0.9

	maxTrials = 60
	growth    = 4   // of the step, until a minimum is bracketed
	margin    = 0.1 // the share of a bracket, at each end, that no trial falls in
	epsilon   = 0x1p-52
)

// A wolfeSearch is a line search that brackets a minimum, and then closes in by cubic interpolation.
type wolfeSearch struct {
	best, trial point
	minStep     float64
}

// A probe is the loss and its slope at one step along the line.
type probe struct{ step, loss, slope float64 }

// search returns a step that meets the strong Wolfe conditions, or failing that
// the best it saw, and leaves that point in w.best. It returns 0 if no step lowers the loss.
func (w *wolfeSearch) search(ctx context.Context, f Function, from *point, direction []float64) float64 {
	origin := probe{0, from.loss, simd.Dot(from.grad, direction)}
	if !(origin.slope < 0) {
		return 0
	}
	// Below this, steps are too short to count, or their gain is lost in rounding.
	resolution := max(w.minStep/norm(direction), epsilon*math.Abs(origin.loss/origin.slope))

	// Once far is finite, a minimum lies between it and low.
	low, far := origin, probe{step: math.Inf(1)}
	step := 1.0
	for range maxTrials {
		if math.Abs(step-low.step) <= resolution || ctx.Err() != nil {
			break
		}
		along(w.trial.x, from.x, step, direction)
		w.trial.loss = f.Gradient(w.trial.x, w.trial.grad)
		p := probe{step, w.trial.loss, simd.Dot(w.trial.grad, direction)}
		if finite(p.loss+p.slope) && p.loss < low.loss && p.loss <= origin.loss+sufficientFall*step*origin.slope {
			w.best, w.trial = w.trial, w.best
			if math.Abs(p.slope) <= -slopeLeft*origin.slope {
				return step
			}
			if p.slope*(far.step-low.step) >= 0 {
				far = low
			}
			low = p
		} else {
			far = p
		}
		if finite(far.step) {
			step = interpolate(low, far)
		} else {
			step *= growth
		}
	}
	return low.step
}

// interpolate returns the minimum of the cubic through two probes, kept away from both.
func interpolate(low, far probe) float64 {
	// On t in [0, 1] the cubic is low.loss + a t + b t^2 + c t^3.
	width := far.step - low.step
	rise, a := far.loss-low.loss, low.slope*width
	c := a + far.slope*width - 2*rise
	b := rise - a - c
	t := -a / (b + math.Sqrt(b*b-3*a*c))
	if !finite(t) {
		t = margin
	}
	return low.step + width*min(max(t, margin), 1-margin)
}
