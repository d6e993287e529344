package kernel

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A Metric is the covariance that the evidence favours: a constant's, the linear terms', the kernels' and the noise's.
type Metric struct {
	// Shape is the kind of the smooth kernel.
	Shape network.Kind
	Parts []Part
	// Linear has the features of the linear terms, if there are any, and LinearSize is the variance of each weight.
	Linear     []encode.Derived
	LinearSize float64
	// Noise is the variance of a row of weight 1. Under the log loss it is the inverse of the variance of the logits' smooth part.
	Noise float64
	// Effects are taken from the targets first.
	Effects []Effect
}

// Smooth returns the metric without its linear terms, and with only its first kernel.
func (m Metric) Smooth() Metric {
	m.Linear, m.Parts = nil, m.Parts[:min(1, len(m.Parts))]
	return m
}

// A Part is one kernel of the sum, and the features that it reads, each divided by its length.
type Part struct {
	Kind     network.Kind
	Features []encode.Derived
	Size     float64
}

// A tuner is the rows that a metric is tuned on.
type tuner struct {
	*Task
	// linear has every input. The kernels read inputs, or their ranks.
	linear, inputs, ranks []encode.Derived
	rows                  network.Rows
	// y has the planes of the rows' Y that vary, centred.
	y simd.Mat
	// Under the log loss, members has the rows of each class, and effects what the levels add to the logits.
	members [][]int
	effects simd.Mat
	// outputs has the place of each plane of y among the rows'.
	outputs []int
}

// Tune finds a metric, and returns a guide to one as good. The metric has no parts if no input or no target varies.
func (t *Task) Tune(ctx context.Context, guide Guide) (Metric, Guide) {
	if len(t.Factors) > 0 {
		return t.tuneWithEffects(ctx, guide)
	}
	return t.tune(ctx, guide, nil)
}

// tuneRows returns the most rows that a metric is tuned on.
func (t *Task) tuneRows() int {
	return min(tuning.tuneRows, tuning.tuneValues/min(t.Rows.X.Rows, tuning.mostInputs))
}

// tune finds a metric for what some effects leave.
func (t *Task) tune(ctx context.Context, guide Guide, effects []Effect) (Metric, Guide) {
	u := t.newTuner(t.sample(t.tuneRows()), effects)
	if u == nil {
		return Metric{Noise: 1}, Guide{}
	}
	e, best := u.optimum(ctx, guide)
	reached := Guide{Shape: best.shape.Kind, Goal: &Draft{u.inputs, best}}
	if !t.Loss.Logits {
		return u.metric(e.prune(best), min(t.Rows.Len(), tuning.centreRows)), reached
	}
	// Labels say too little of any one input to prune by.
	best.setting = e.sharpened(best.setting)
	m := u.metric(best, min(t.Rows.Len(), tuning.centreRows))
	if t.Rows.Y.Rows > 1 { // the log odds of a pair are the difference of two logits
		m.Noise *= 2
	}
	return m, reached
}

// Assess returns the negative logarithm of the evidence for a few rows, and the residual f - y of each when it alone is left out.
// The cost is +Inf if the rows have no input that varies, or a target that does not.
func (t *Task) Assess(ctx context.Context) (cost float64, residuals simd.Mat) {
	u := t.newTuner(t.Rows, nil)
	if u == nil {
		return math.Inf(1), simd.Mat{}
	}
	e, best := u.optimum(ctx, Guide{Shape: network.Matern})
	best = e.at(best.shape, best.setting)
	if math.IsInf(best.cost, 1) {
		return best.cost, simd.Mat{}
	}
	residuals = simd.NewMat(t.Rows.Y.Rows, t.Rows.Len())
	for _, p := range e.patches {
		p.leaveOneOut(residuals, u.outputs)
	}
	return best.cost, residuals
}

// newTuner returns nil if no input or no target varies.
func (t *Task) newTuner(rows network.Rows, effects []Effect) *tuner {
	if !t.Loss.Logits {
		rows = lessEffects(rows, effects)
	}
	u := &tuner{Task: t, linear: t.inputs(), rows: rows}
	u.y, u.outputs = varying(rows)
	if len(u.linear) == 0 || u.y.Rows == 0 {
		return nil
	}
	if t.Loss.Logits {
		u.members, u.effects = membersOf(t.Loss, rows), offsetsOf(make([]float64, rows.Y.Rows), effects, rows.X)
	}
	u.inputs = u.screen()
	for _, input := range u.inputs {
		u.ranks = append(u.ranks, ranked(input, t.Rows.X))
	}
	return u
}

// varying returns the planes that are not constant, less their means, and their places.
func varying(rows network.Rows) (_ simd.Mat, planes []int) {
	y := rows.Y
	for p := range y.Rows {
		if slices.Min(y.Row(p)) < slices.Max(y.Row(p)) {
			planes = append(planes, p)
		}
	}
	y, _ = centred(rows, pick(y, planes))
	return y, planes
}

// evidence cuts the rows into patches of those that a setting finds near.
func (u *tuner) evidence(by setting) *evidence {
	x := derive(u.inputs, u.rows.X)
	return u.newEvidence(derive(u.linear, u.rows.X), x, derive(u.ranks, u.rows.X), stretch(simd.Mat{}, x, by.smooth()))
}

// screen returns the inputs that the kernels may read. Of very many it keeps those that the evidence would first shorten.
func (u *tuner) screen() []encode.Derived {
	if len(u.linear) <= tuning.mostInputs {
		return u.linear
	}
	shape, x := network.Matern.Kernel(), derive(u.linear, u.rows.X)
	s, e := start(shape, x.Rows, 1, tuning.firstNoise), u.newEvidence(x, x, x, x)
	s.sizes()[roughSize] = math.Inf(-1)
	slopes := make([]float64, x.Rows)
	e.shape = shape
	if !math.IsInf(e.cost(s), 1) {
		for _, p := range e.patches {
			own, moves := make([]float64, x.Rows), simd.NewMat(x.Rows, p.y.Cols)
			p.smoothDerivatives(shape, own, moves, p.weigh(e, moves.Row(0)))
			simd.Axpy(slopes, 1, own)
		}
	}
	kept := validate.OrderOf(slopes)[:tuning.mostInputs]
	slices.Sort(kept)
	var inputs []encode.Derived
	for _, i := range kept {
		inputs = append(inputs, u.linear[i])
	}
	return inputs
}

func (u *tuner) metric(p point, rows int) Metric {
	s := p.setting
	m := Metric{Shape: p.shape.Kind, Noise: s.size(noiseSize) + s.rounding(rows)}
	if s.size(linearSize) > 0 {
		m.LinearSize = s.size(linearSize) / float64(len(u.linear))
		for _, input := range u.linear {
			m.Linear = append(m.Linear, bounded(input, u.Rows.X))
		}
	}
	add := func(part Part, inputs []encode.Derived, logs []float64) {
		for i, input := range inputs {
			if factor := math.Exp(logs[i]); factor > 0 {
				part.Features = append(part.Features, scaled(input, factor))
			}
		}
		if part.Size > 0 && part.Features != nil {
			m.Parts = append(m.Parts, part)
		}
	}
	add(Part{Kind: p.shape.Kind, Size: 1}, u.inputs, s.smooth())
	add(Part{Kind: network.Rough, Size: s.size(roughSize)}, u.ranks, s.rough())
	return m
}
