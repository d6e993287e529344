// Package spread gives a fitted model an interval for each row. docs/validation.md explains it.
package spread

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

const (
	// The noise may depend on the mostVariables that matter most to the predictions.
	mostVariables = 64
	// A model whose errors on its own rows are fairShare of the folds' has hardly fitted their noise. Those then show where it errs, and the folds' how much.
	fairShare = 0.9
	// Of more than mostTargets, none has its noise modelled.
	mostTargets = 300
)

// Evidence is what a fit has to make intervals from.
type Evidence struct {
	// Inputs is the raw planes of the training rows, or of some like them. HeldInputs and HeldY are the held-out rows', the second encoded.
	Inputs, HeldInputs, HeldY simd.Mat
	// Stairs has each stair's errors on the held-out rows, or nil.
	Stairs []*validate.OutOfFold
	Pool   *parallel.Pool
}

// A fitter makes the spread of a model.
type fitter struct {
	Evidence
	*predict.Predictor
	// ranked has the inputs, the most important first.
	ranked []int
}

// Fit gives a model its spread, and each of its stairs its bands.
func Fit(model *predict.Predictor, evidence Evidence) {
	f := &fitter{Evidence: evidence, Predictor: model, ranked: network.Span(0, len(model.Spec.Inputs))}
	if model.Stair.Importance != nil {
		lacking := make([]float64, len(f.ranked))
		simd.Scale(lacking, -1, model.Stair.Importance)
		f.ranked = validate.OrderOf(lacking)
	}
	probe := f.newProbe()
	s := probe.geometry()
	unseen := probe.unseen()
	chosen := slices.IndexFunc(f.Spec.Stairs, func(s spec.Stair) bool { return s.Units == model.Stair.Units })
	scatters := f.scatters(f.Stairs[chosen])
	for t, scatter := range scatters {
		far := validate.Rounded([]float64{probe.deviations[t]})[0]
		s.Targets = append(s.Targets, spec.TargetSpread{Noise: scatter.Curves, Unseen: f.unseenCurves(unseen, t, f.Stairs[chosen]), Far: far})
	}
	f.Spec.Spread = s
	isLinked := slices.ContainsFunc(f.Spec.Outputs, func(o spec.Output) bool { return o.Link != "" })
	if isLinked || slices.ContainsFunc(scatters, func(s validate.Scatter) bool { return s.Curves != nil }) {
		f.Pool.For(len(f.Stairs), func(i int) { f.setBands(f.Spec.Stairs[i].HeldOut, f.Stairs[i], scatters) })
	}
}

// predictionSizes returns a plane for each target, with what the curves read of a stair's held-out predictions.
func (f *fitter) predictionSizes(errors *validate.OutOfFold) simd.Mat {
	predictions, sizes := simd.NewMat(f.OutputWidth(), f.HeldY.Cols), simd.NewMat(len(f.Spec.Targets), f.HeldY.Cols)
	f.Coder.Decode(predictions, loss.Sums(errors.Residuals, f.HeldY))
	for t := range sizes.Rows {
		predict.SetSizes(sizes.Row(t), f.Coder.Targets.Planes(predictions, t))
	}
	return sizes
}

func (f *fitter) scatters(errors *validate.OutOfFold) []validate.Scatter {
	var places []int
	for _, input := range f.ranked[:min(mostVariables, len(f.ranked))] {
		places = append(places, f.Coder.Inputs.Places(input)...)
	}
	inputs := parallel.Map(f.Pool, len(places), func(i int) validate.Variable { return validate.NewVariable(places[i], f.HeldInputs.Row(places[i])) })
	predicted := f.predictionSizes(errors)
	return parallel.Map(f.Pool, predicted.Rows, func(t int) validate.Scatter {
		if predicted.Rows > mostTargets {
			return validate.Scatter{}
		}
		variables := append(slices.Clip(inputs), validate.NewVariable(f.InputWidth(), predicted.Row(t)))
		sizes := validate.Sizes(f.Coder.Field, errors.Residuals, t)
		// Where the noise is quiet, the error is mostly the model's own bias, which the folds do not share.
		if own := validate.Sizes(f.Coder.Field, errors.Own, t); metric.Sum(own) > fairShare*metric.Sum(sizes) {
			sizes = own
		}
		scatter := validate.FitScatter(sizes, variables, errors.Clusters)
		f.settleLevels(scatter.Curves)
		return scatter
	})
}

// settleLevels gives the curves of categories a value for an unseen level: the largest.
func (f *fitter) settleLevels(curves []spec.Curve) {
	for input, domain := range f.Spec.Inputs {
		for i := range curves {
			c := &curves[i]
			if domain.Levels == nil || c.Place != f.Coder.Inputs.Places(input)[0] {
				continue
			}
			if c.From[0] > 0 {
				c.From, c.To = slices.Insert(slices.Clone(c.From), 0, 0), slices.Insert(c.To, 0, c.To[0])
			}
			if c.From[0] == 0 {
				c.From, c.To = slices.Insert(slices.Clone(c.From), 0, spec.UnseenLevel), slices.Insert(c.To, 0, slices.Max(c.To))
			}
		}
	}
}

func (f *fitter) setBands(held *spec.HeldOut, errors *validate.OutOfFold, scatters []validate.Scatter) {
	if errors == nil || len(held.Coverage) == 0 {
		return
	}
	predicted := f.predictionSizes(errors)
	for t, scatter := range scatters {
		if scatter.Curves == nil && f.Spec.Outputs[t].Link == "" {
			held.Bands, held.Powers = append(held.Bands, held.Radii[t]), append(held.Powers, 0)
			continue
		}
		noise, values := make([]float64, predicted.Cols), make([]float64, predicted.Cols)
		for part, curves := range scatter.Without {
			for i := range curves {
				predict.SetCurve(values, &curves[i], f.HeldInputs, predicted.Row(t))
				for _, row := range scatter.Parts[part] {
					noise[row] += values[row]
				}
			}
		}
		bands, power := validate.Bands(validate.Sizes(f.Coder.Field, errors.Residuals, t), validate.Sizes(f.Coder.Field, errors.Own, t), noise)
		held.Bands, held.Powers = append(held.Bands, validate.RoundedUp(bands, f.Spec.Outputs[t].Scale)), append(held.Powers, power)
	}
}

// unseenCurves adds a variance for each category whose level is unseen. The levels may have seemed alike only
// because their differences are small beside the error, so some of that is added to what was seen.
func (f *fitter) unseenCurves(variances map[int][]float64, target int, errors *validate.OutOfFold) (curves []spec.Curve) {
	const hiddenShare = 0.25
	typical := metric.Mean(validate.Sizes(f.Coder.Field, errors.Residuals, target)) * f.Spec.Outputs[target].Scale
	for _, input := range f.ranked {
		if variances[input] == nil {
			continue
		}
		variance := min(variances[input][target]+hiddenShare*typical*typical, math.MaxFloat64/4)
		knots := spec.Knots{From: []float64{spec.UnseenLevel, 0}, To: validate.Rounded([]float64{variance, 0})}
		curves = append(curves, spec.Curve{Place: f.Coder.Inputs.Places(input)[0], Knots: knots})
	}
	return curves
}
