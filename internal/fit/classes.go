package fit

import (
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// useLogits has a classifier minimise its log loss. Two classes then need one output.
func (j *Job) useLogits() {
	j.problem.Loss.Logits = true
	if len(j.frame.Outputs) == 2 {
		j.frame.Outputs = j.frame.Outputs[1:]
	}
}

// giveProbabilities ends a classifier with a softmax. Scores from least squares are calibrated first: on held-out rows,
// or as the search says, or else on the training rows. With none of those they stay as they are.
func (j *Job) giveProbabilities(m *spec.Model, stairs []search.Stair) {
	if j.problem.Loss.Logits {
		giveLogits(m)
		return
	}
	calibrations := make([]*spec.Calibration, len(stairs))
	for i, stair := range stairs {
		switch {
		case stair.HeldOut != nil:
			calibrations[i] = stair.HeldOut.Classified.Calibration
		case stair.Calibration != nil:
			calibrations[i] = stair.Calibration
		case j.inputs.Cols > 0:
			calibrations[i] = j.calibrateOnTraining(m, stair.Units)
		default:
			return
		}
	}
	for i := range m.Stairs {
		m.Stairs[i].Calibration = calibrations[i]
	}
	for k := range m.Outputs {
		m.Outputs[k].Link = spec.Softmax
	}
}

func (j *Job) calibrateOnTraining(m *spec.Model, units int) *spec.Calibration {
	const enough = 4096
	places := validate.Thin(network.Span(0, j.inputs.Cols), enough)
	rows := j.problem.Rows.Select(places)
	labels := j.problem.Loss.Labels(rows.Field.RealParts(rows.Y))
	scores := labels.Clone()
	predict.New(m, units).Planes(scores, network.Gather(j.inputs, places))
	return validate.Calibrate(scores, labels, rows.RowWeights())
}

// giveLogits reads the sums as they are. The first of two classes gets a logit of 0.
func giveLogits(m *spec.Model) {
	if len(m.Outputs) == 1 {
		m.Outputs = slices.Repeat(m.Outputs, 2)
		for i := range m.Stairs {
			var out []float64
			for _, weight := range m.Stairs[i].Out {
				out = append(out, 0, weight)
			}
			m.Stairs[i].Out = out
		}
	}
	for k := range m.Outputs {
		m.Outputs[k] = spec.Output{Part: spec.Level, Level: k, Scale: 1, Link: spec.Softmax}
	}
}
