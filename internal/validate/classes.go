package validate

import (
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Classified is how a classifier does on held-out rows.
type Classified struct {
	spec.Classified
	// Calibration turns the scores, or the logits as they were fitted, into those of the model.
	Calibration *spec.Calibration
}

// Scores returns a least-squares classifier's score for each class on some rows, given its residuals there, and the rows' labels.
func Scores(l loss.Loss, rows network.Rows, residuals simd.Mat) (scores, labels simd.Mat) {
	labels = l.Labels(rows.Field.RealParts(rows.Y))
	scores = rows.Field.RealParts(residuals).Clone()
	scores.AddScaled(1, labels)
	return scores, labels
}

// classify sums up a classifier's residuals, and returns each row's deviance too.
func classify(l loss.Loss, held network.Rows, residuals simd.Mat) (c Classified, deviances []float64) {
	weights := held.RowWeights()
	scores, labels := Scores(l, held, residuals)
	fit := calibrate(Calibrate)
	if l.Logits {
		scores, fit = loss.Sums(residuals, held.Y), temper
	}
	c.Calibration = fit(scores, labels, weights)
	logits := fit.across(scores, labels, weights)
	deviances = make([]float64, held.Len())
	loss.Deviance(logits, labels, nil, deviances)

	probabilities, labels := loss.EveryClass(logits), loss.EveryClass(labels)
	classes := make([]int, held.Len())
	for row := range classes {
		classes[row] = metric.Winner(labels, row)
	}
	var tally metric.Classes
	tally.Add(probabilities, classes, weights)
	c.Classified = spec.Classified{Accuracy: tally.Accuracy(), Commonest: tally.Commonest(), LogLoss: tally.LogLoss(), AUC: tally.AUC()}
	return c, deviances
}
