// Package optimize minimises smooth functions of a real vector.
//
// A function may have poles and may overflow: a point whose value is not
// finite counts as a step too far.
package optimize

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Function is what is minimised.
type Function interface {
	Loss(x []float64) float64
	// Gradient writes the gradient at x to grad, and returns the loss.
	Gradient(x, grad []float64) float64
}

// A Stop is the reason that a descent ended.
type Stop string

// The reasons to stop.
const (
	Running   Stop = ""           // it has not
	Converged Stop = "converged"  // no step of MinStep or more lowers the loss
	Stalled   Stop = "stalled"    // stallSteps steps removed less than MinGain of the loss
	StepLimit Stop = "step limit" // it took MaxSteps steps
	Overflow  Stop = "overflow"   // the loss or gradient is not finite at the start
	Cancelled Stop = "cancelled"
)

// Limits say when a descent ends.
type Limits struct {
	MaxSteps int
	// MinStep is the length of the shortest step worth taking.
	MinStep float64
	// MinGain, unless 0, is the least share of the loss that stallSteps steps must remove.
	MinGain float64
}

const stallSteps = 100

// A Descent walks downhill from a start by line searches. It allocates only
// when made, so one value can serve many starts in turn.
type Descent struct {
	limits    Limits
	compass   compass
	f         Function
	here      point
	line      wolfeSearch
	direction []float64
	// informed is whether the direction draws on earlier steps.
	informed bool
	steps    int
	stop     Stop
	// milestone is the loss at the last multiple of stallSteps.
	milestone float64
}

// A compass is what a method adds to the line search. Both calls set the
// direction, scaled so that a step of 1 is the best first guess.
type compass interface {
	// forget discards what earlier steps showed.
	forget(direction, grad []float64)
	// turn learns from the step that went the given multiple of direction.
	turn(direction []float64, step float64, from, to *point)
}

// A point is a place with its loss and gradient.
type point struct {
	x, grad []float64
	loss    float64
}

func newPoint(n int) point {
	return point{x: make([]float64, n), grad: make([]float64, n)}
}

func newDescent(n int, limits Limits, c compass) *Descent {
	return &Descent{
		limits:    limits,
		compass:   c,
		here:      newPoint(n),
		line:      wolfeSearch{best: newPoint(n), trial: newPoint(n), minStep: limits.MinStep},
		direction: make([]float64, n),
	}
}

// Start begins a descent of f from a copy of x.
func (d *Descent) Start(f Function, x []float64) {
	d.f, d.steps, d.stop = f, 0, Running
	copy(d.here.x, x)
	d.here.loss = f.Gradient(d.here.x, d.here.grad)
	d.milestone = d.here.loss
	if !finite(d.here.loss) || !finite(norm(d.here.grad)) {
		d.stop = Overflow
		return
	}
	d.forget()
}

// Advance takes up to the given number of steps, and returns Running if more can follow.
func (d *Descent) Advance(ctx context.Context, steps int) Stop {
	for pause := d.steps + steps; d.stop == Running && d.steps < pause; {
		d.stop = d.step(ctx)
	}
	return d.stop
}

// Finish takes steps until there is a reason to stop.
func (d *Descent) Finish(ctx context.Context) Stop {
	for d.stop == Running {
		d.stop = d.step(ctx)
	}
	return d.stop
}

// X returns the lowest point so far. It is valid until the next step.
func (d *Descent) X() []float64 { return d.here.x }

// Loss returns the loss at X.
func (d *Descent) Loss() float64 { return d.here.loss }

// Steps returns the number of steps since Start.
func (d *Descent) Steps() int { return d.steps }

func (d *Descent) step(ctx context.Context) Stop {
	step := d.line.search(ctx, d.f, &d.here, d.direction)
	switch {
	case ctx.Err() != nil:
		return Cancelled
	case step == 0 && d.informed:
		// What was learnt elsewhere can mislead here: let the plain gradient decide.
		d.forget()
		return Running
	case step == 0:
		return Converged
	}
	d.compass.turn(d.direction, step, &d.here, &d.line.best)
	d.here, d.line.best = d.line.best, d.here
	d.informed = true
	d.steps++
	if d.steps >= d.limits.MaxSteps {
		return StepLimit
	}
	if d.steps%stallSteps == 0 {
		if d.milestone-d.here.loss < d.limits.MinGain*math.Abs(d.milestone) {
			return Stalled
		}
		d.milestone = d.here.loss
	}
	return Running
}

func (d *Descent) forget() {
	d.compass.forget(d.direction, d.here.grad)
	d.informed = false
}

// along sets dst to x + step*direction.
func along(dst, x []float64, step float64, direction []float64) {
	copy(dst, x)
	simd.Axpy(dst, step, direction)
}

func norm(x []float64) float64 { return math.Sqrt(simd.Dot(x, x)) }

func finite(x float64) bool { return x-x == 0 }
