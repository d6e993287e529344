package spec

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
)

// A Calibration turns each class's score s, as least squares gave it, into the logit Gain·s plus the class's offset.
type Calibration struct {
	Gain    float64   `json:"gain"`
	Offsets []float64 `json:"offsets"`
}

// Classified is how a classifier does on some rows. A version 1 model has only the accuracy.
type Classified struct {
	// Accuracy is the share of the rows that get the right label, and Commonest the share that are of the commonest class.
	Accuracy  float64 `json:"accuracy,omitempty"`
	Commonest float64 `json:"commonest,omitempty"`
	// LogLoss is the mean of -log p, for the probability p of each row's class.
	LogLoss float64 `json:"log_loss,omitempty"`
	// AUC is the area under the ROC curve, or with more than two classes its mean for each against the rest. It is nil if the rows are of one class.
	AUC *float64 `json:"auc,omitempty"`
}

// HasProbabilities reports whether the model is a classifier whose scores are probabilities.
func (m *Model) HasProbabilities() bool { return m.Outputs[0].Link == Softmax }

// OutputsOf returns the outputs with a stair's calibration folded into their scaling.
func (m *Model) OutputsOf(stair *Stair) []Output {
	c := stair.Calibration
	if c == nil {
		return m.Outputs
	}
	outputs := slices.Clone(m.Outputs)
	for k := range outputs {
		outputs[k].Center[0] = c.Gain*outputs[k].Center[0] + c.Offsets[k]
		outputs[k].Scale *= c.Gain
	}
	return outputs
}

// Suits reports whether it has finite numbers, and an offset for each of so many classes.
func (c *Calibration) Suits(classes int) bool {
	return len(c.Offsets) == classes && network.Finite(c.Gain) && network.Finite(c.Offsets...)
}
