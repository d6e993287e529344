package report

import (
	"bytes"
	"context"
	"math"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// isTraining reports whether the test rows, of which s is the survey, are those that the model was fitted to.
// They are if they give its training error, when that is measured as the fit did.
func (r *report) isTraining(ctx context.Context, s *survey, options Options) (bool, error) {
	if r.Signal != nil {
		return math.Abs(s.power-r.Signal.Power) <= 1e-10*s.power, nil
	}
	data, score := r.weighedAsFitted(options.Test), s.Score
	if data.Weights != options.Test.Weights || r.stair.Calibration != nil && s.Rows == r.Rows {
		model, err := r.uncalibrated()
		if err != nil {
			return false, err
		}
		scores, err := model.Evaluate(ctx, data, newel.EvaluateOptions{Threads: options.Threads})
		if err != nil { // the fit would have refused these weights
			return false, ctx.Err()
		}
		score = scores[0]
	}
	own := metric.Mean(r.stair.TrainMSE)
	isExact := max(own, score.MSE) < r.roundingMSE() && s.outside == 0
	return score.Rows == r.Rows && (isExact || math.Abs(score.MSE-own) <= 1e-6*own), nil
}

// roundingMSE is the error below which rounding decides too many of its digits for it to identify the rows.
func (r *report) roundingMSE() (mse float64) {
	const share = 1e-18
	for _, output := range r.Outputs {
		mse += share * math.Pow(encode.Spread(output), 2) / float64(len(r.Outputs))
	}
	return mse
}

// weighedAsFitted gives data the fit's weights, or none if it had none. Data that lacks their column keeps its own.
func (r *report) weighedAsFitted(data newel.Data) newel.Data {
	weighed := data
	weighed.Weights = r.Schema.Weights
	if weighed.Weights == "" || intake.Data(weighed).HasWeights() {
		return weighed
	}
	return data
}

// uncalibrated returns the stair in use without any calibration, since its training error is that of the scores before it.
func (r *report) uncalibrated() (*newel.Model, error) {
	if r.stair.Calibration == nil {
		return r.model, nil
	}
	m := r.model.Spec()
	m.Stairs = []spec.Stair{*r.stair}
	m.Stairs[0].Calibration = nil
	for k := range m.Outputs {
		m.Outputs[k].Link = ""
	}
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		return nil, err
	}
	return newel.Load(&file)
}
