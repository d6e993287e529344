package kernel

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// Under the log loss, an expansion chooses its centres by least squares on the loss as it was linearised at the last stair.
// The weights are then refined to the loss's own optimum, and it is linearised again there.

// A design is some columns on some rows, with those rows' truth.
type design struct {
	loss.Labelled
	// offsets are added to the logits.
	offsets simd.Mat
	groups  []*group
}

// eachPiece calls visit for runs of the rows that stay in cache, with their logits at some weights.
func eachPiece[T any](pool *parallel.Pool, d *design, weights simd.Mat, visit func(from int, logits simd.Mat) T) []T {
	const piece = 512
	var own []simd.Mat
	for _, g := range d.groups {
		own = append(own, network.Gather(weights, g.places))
	}
	return parallel.Map(pool, (d.offsets.Cols+piece-1)/piece, func(i int) T {
		logits := d.offsets.ColRange(i*piece, min(piece, d.offsets.Cols-i*piece)).Clone()
		for j, g := range d.groups {
			simd.MulAdd(logits, own[j], g.newton.ColRange(i*piece, logits.Cols))
		}
		return visit(i*piece, logits)
	})
}

// pass returns the deviance at some weights, and adds half its gradient to that given.
func (d *design) pass(pool *parallel.Pool, weights, gradient simd.Mat) (deviance float64) {
	type part struct {
		deviance  float64
		gradients []simd.Mat
	}
	for _, p := range eachPiece(pool, d, weights, func(from int, logits simd.Mat) part {
		p := part{deviance: d.Slice(from, logits.Cols).Blame(logits)}
		for _, g := range d.groups {
			own := simd.NewMat(weights.Rows, len(g.places))
			simd.MulAddT(own, logits, g.newton.ColRange(from, logits.Cols))
			p.gradients = append(p.gradients, own)
		}
		return p
	}) {
		deviance += p.deviance
		for j, g := range d.groups {
			for k := range gradient.Rows {
				for i, place := range g.places {
					gradient.Add(k, place, p.gradients[j].At(k, i))
				}
			}
		}
	}
	return deviance
}

// refine improves some weights on the rows of some designs. It returns the penalised deviance, and whether that has converged.
func (e *expansion) refine(ctx context.Context, weights simd.Mat, designs ...*design) (cost float64, converged bool) {
	regression := loss.Regression{Decay: make([]float64, e.count), Factor: e.factor}
	simd.Affine(regression.Decay, regression.Decay, 0, 0, e.noise)
	regression.Pass = func(weights, gradient simd.Mat) (deviance float64) {
		gradient.Clear()
		for _, d := range designs {
			deviance += d.pass(e.pool, weights, gradient)
		}
		return deviance
	}
	deviance, penalty, converged := regression.Refine(ctx, weights, tuning.refineSteps, tuning.refineShare)
	return deviance + penalty, converged
}

// linearise makes the expansion's least squares stand for the log loss at some weights. It reports false if rounding spoils that.
func (e *expansion) linearise(weights simd.Mat) bool {
	logits := simd.NewMat(e.truth.offsets.Rows, e.truth.offsets.Cols)
	eachPiece(e.pool, e.truth, weights, func(from int, some simd.Mat) bool {
		logits.ColRange(from, some.Cols).Copy(some)
		return true
	})
	e.y, e.factors = e.truth.Linearise(logits)
	e.y.AddScaled(-1, e.truth.offsets)
	return e.factorise()
}

// settle takes some weights to the optimum on the expansion's rows, and leaves it linearised there. It returns the penalised deviance, or +Inf.
func (e *expansion) settle(ctx context.Context, weights simd.Mat) (cost float64) {
	for rounds, converged := 0, false; rounds < tuning.linearisations && !converged; rounds++ {
		cost, converged = e.refine(ctx, weights, e.truth)
		if !e.linearise(weights) {
			return math.Inf(1)
		}
	}
	return cost
}

// logitsWith returns the weights that minimise the log loss on the expansion's rows and some more, whose columns it holds for the while.
func (e *expansion) logitsWith(ctx context.Context, m *Metric, x simd.Mat, rest *design) (_ simd.Mat, ok bool) {
	w := loss.Dense(simd.NewMat(e.y.Rows, e.count))
	w.View(0, 0, e.optimum.Rows, e.optimum.Cols).Copy(e.optimum)
	if math.IsInf(e.settle(ctx, w), 1) {
		return simd.Mat{}, false
	}
	e.optimum = w.Clone()
	if rest != nil {
		rest.groups = []*group{{places: network.Span(0, e.count), newton: simd.NewMat(e.count, x.Cols)}}
		e.evaluate(rest.groups[0].newton, m, x)
		e.refine(ctx, w, e.truth, rest)
	}
	return w, true
}

// offsetsOf returns each row's logits before any column: the classes' mean ones, and its levels' effects.
func offsetsOf(means []float64, effects []Effect, x simd.Mat) simd.Mat {
	offsets := simd.NewMat(len(means), x.Cols)
	for k, mean := range means {
		simd.Affine(offsets.Row(k), offsets.Row(k), 0, 0, mean)
	}
	addEffects(offsets, 1, effects, x)
	return offsets
}
