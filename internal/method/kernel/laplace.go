package kernel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Under the log loss the evidence is Laplace's approximation. The loss is linearised at the most probable logits, which gives each row
// a target and a weight as under squared error. The noise is then known, so the multiple of K is 1/v, and v is the inverse of its size.
// Tuning on the labels themselves would be simpler, but equal labels look noiseless, and the lengths shrink until they meet every row.

// A mode is the truth of a patch, whose rows are of two classes, and the log odds at which its loss is linearised.
type mode struct {
	loss.Labelled
	// logits are less their offsets.
	offsets, logits simd.Mat
	// excess is what the cost has beyond that of the linearised loss.
	excess float64
}

// linearise sets the patch's targets and variances from its mode.
func (p *patch) linearise() {
	m := p.mode
	logits := loss.Sums(m.logits, m.offsets)
	targets, factors := m.Linearise(logits)
	p.y = targets.Clone()
	p.y.AddScaled(-1, m.offsets)
	targets.AddScaled(-1, logits)
	m.excess = (m.Blame(logits) - weighed(targets, factors).SumSquares()) / 2
	for a, factor := range factors {
		p.variances[a] = 1 / (factor * factor)
		m.excess += math.Log(factor)
	}
}

// stepToMode takes one of Newton's steps, which the last factor of K has all but made. A row's logit moves only so far,
// since the loss is nearly straight on a row that is badly missed, and the step then overshoots.
func (p *patch) stepToMode(v float64) {
	const reach = 3
	logits := p.mode.logits.Row(0)
	for row, a := range p.solved().Row(0) {
		step := p.y.At(0, row) - v*p.variances[row]*a - logits[row]
		logits[row] += min(max(step, -reach), reach)
	}
	p.linearise()
}

// settle linearises the log loss nearer to a point's mode, so many times over, and returns the point with its cost there.
// The last cost must have been at that point. Under squared error it does nothing.
func (e *evidence) settle(p point, times int) point {
	for ; e.isLaplace() && times > 0 && !math.IsInf(p.cost, 1); times-- {
		for _, patch := range e.patches {
			patch.stepToMode(p.setting.size(noiseSize))
		}
		p = e.at(p.shape, p.setting)
	}
	return p
}

func (e *evidence) isLaplace() bool { return e.patches[0].mode != nil }

// laplaceCost returns the cost under the log loss, given log det K.
func (e *evidence) laplaceCost(s setting, logDeterminant float64) float64 {
	v := s.size(noiseSize)
	cost := (logDeterminant - float64(e.rows)*math.Log(v)) / 2
	for _, p := range e.patches {
		cost += p.mode.excess + v*p.factor.ColRange(p.y.Cols, 1).SumSquares()/2
	}
	e.squares[0] = float64(e.rows) / v // which gives the derivatives the multiple
	return cost
}

// sharpened corrects a setting for Laplace's approximation. That is close where classes overlap, but where they lie apart it makes
// the logits far too small, and too smooth. The measure of that is the share of the constant's deviance that is left at the modes.
func (e *evidence) sharpened(s setting) setting {
	var left, all float64
	for _, p := range e.patches {
		left += p.mode.Blame(loss.Sums(p.mode.logits, p.mode.offsets))
		all += p.mode.Blame(p.mode.offsets.Clone())
	}
	apart := -math.Log(min(max(left/all, tuning.leastLeft), 1))
	s = slices.Clone(s)
	s.sizes()[noiseSize] -= apart
	simd.Affine(s.smooth(), s.smooth(), tuning.sharpening*apart, 1, 0)
	return s
}
