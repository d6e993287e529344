package kernel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// The evidence has several optima, so a tuning descends from several starts.

// optimum returns the best setting that it finds.
func (u *tuner) optimum(ctx context.Context, guide Guide) (*evidence, point) {
	if e, end, ok := u.fromDraft(ctx, guide); ok {
		return e, end
	}
	e, first := u.firstDescent(ctx, cmp.Or(guide.Shape, network.Matern).Kernel(), guide.Goal)
	if e.meetsGoal(first) {
		return e, first
	}
	second := e.descend(ctx, revived(reshaped(first, cmp.Or(guide.Shape, network.Gaussian).Kernel())), u.steps())
	price := 0.0
	if second.shape != first.shape { // many lengths flatter a Gaussian's evidence more than a Matern's
		price = min(tuning.gaussianPrice, float64(len(u.inputs)-1))
	}
	if second.cost+price < first.cost {
		return e, second
	}
	if u.Loss.Logits {
		first = e.settle(e.at(first.shape, first.setting), 3)
	}
	return e, first
}

func (u *tuner) steps() int { return min(tuning.steps, tuning.lengthSteps/len(u.inputs)) }

// firstDescent goes on from the best of the usual starts. The goal may be nil.
func (u *tuner) firstDescent(ctx context.Context, shape *network.Kernel, goal *Draft) (*evidence, point) {
	e := u.evidence(start(shape, len(u.inputs), 1, 1))
	from := u.bestStart(ctx, e, shape)
	if len(e.patches) > 1 {
		e = u.evidence(from.setting)
	}
	u.aim(e, goal)
	return e, u.probeDetail(ctx, e, e.descend(ctx, from, u.steps()))
}

// probeDetail returns a point, or a better one in which the smooth kernel has taken what that leaves as noise,
// and the other parts the trend. No descent leads from one to the other, since the kernels must change places.
func (u *tuner) probeDetail(ctx context.Context, e *evidence, coarse point) point {
	if e.meetsGoal(coarse) || u.Loss.Logits || e.rows < tuning.detailRows || math.IsInf(coarse.cost, 1) {
		return coarse
	}
	// The noise starts a little below the smooth kernel, and the rough one a little longer than usual.
	const less = -1
	s := start(coarse.shape, len(u.inputs), tuning.detailShorter, math.Exp(less))
	simd.Affine(s.rough(), s.rough(), less, 1, 0)
	trend := less - coarse.setting.sizes()[noiseSize]
	s.sizes()[roughSize], s.sizes()[linearSize] = trend, trend
	if fine := e.descend(ctx, point{shape: coarse.shape, setting: s}, tuning.detailSteps); fine.cost+tuning.detailPrice < coarse.cost {
		return e.descend(ctx, fine, u.steps())
	}
	return coarse
}

// start returns a setting with one length for all inputs, shorter than usual by a factor.
func start(shape *network.Kernel, inputs int, shorter, noise float64) setting {
	s := make(setting, 2*inputs+sizes)
	for i := range inputs {
		s.smooth()[i] = math.Log(shorter * width(shape) / (tuning.firstLength * math.Sqrt(float64(inputs))))
		s.rough()[i] = math.Log(tuning.firstRate / float64(inputs))
	}
	s.sizes()[roughSize], s.sizes()[linearSize], s.sizes()[noiseSize] = math.Log(tuning.firstRough), math.Log(tuning.firstLinear), math.Log(noise)
	return s
}

// width returns the distance in a shape's formula that is one length, as the literature counts it.
func width(shape *network.Kernel) float64 {
	if shape.Kind == network.Gaussian {
		return math.Sqrt(0.5)
	}
	return math.Sqrt(5)
}

func reshaped(p point, shape *network.Kernel) point {
	s := slices.Clone(p.setting)
	if shape != p.shape {
		simd.Affine(s.smooth(), s.smooth(), math.Log(tuning.gaussianShorter*width(shape)/width(p.shape)), 1, 0)
	}
	return point{shape: shape, setting: s}
}

// revived opens what a descent has shut, far enough for it to have a gradient. It may matter now that the rest is fitted.
func revived(p point) point {
	s := slices.Clone(p.setting)
	for _, logs := range [][]float64{s.smooth(), s.rough()} {
		least := slices.Max(logs) - tuning.revival
		for i := range logs {
			logs[i] = max(logs[i], least)
		}
	}
	least := max(s.sizes()[roughSize], s.sizes()[noiseSize]) - 2
	s.sizes()[roughSize], s.sizes()[noiseSize] = max(s.sizes()[roughSize], least), max(s.sizes()[noiseSize], least)
	return point{shape: p.shape, setting: s}
}

// bestStart takes a few steps from a long length, and from shorter ones as far as the rows can resolve them.
func (u *tuner) bestStart(ctx context.Context, e *evidence, shape *network.Kernel) point {
	best := point{shape, start(shape, len(u.inputs), 1, tuning.firstNoise), math.Inf(1)}
	along := resolution(e.rows, len(u.inputs))
	for shorter := 1.0; shorter == 1 || shorter < along; shorter *= tuning.startSpacing {
		p := e.descend(ctx, point{shape: shape, setting: start(shape, len(u.inputs), shorter, tuning.firstNoise)}, tuning.startSteps)
		if p.cost < best.cost {
			best = p
		}
	}
	return best
}

// resolution returns about how many rows lie along one input.
func resolution(rows, inputs int) float64 { return math.Pow(float64(rows), 1/float64(inputs)) }
