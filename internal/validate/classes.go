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
	// Calibration is nil if the fit gives logits itself.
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
	logits, labels := Scores(l, held, residuals)
	if l.Logits {
		logits = loss.Sums(residuals, held.Y)
	} else {
		c.Calibration = Calibrate(logits, labels, weights)
		logits = crossCalibrated(logits, labels, weights)
	}
	deviances = make([]float64, held.Len())
	loss.Deviance(logits, labels, nil, deviances)

	probabilities, labels := everyClass(logits), everyClass(labels)
	classes := make([]int, held.Len())
	for row := range classes {
		classes[row] = metric.Winner(labels, row)
	}
	var tally metric.Classes
	tally.Add(probabilities, classes, weights)
	c.Classified = spec.Classified{Accuracy: tally.Accuracy(), Commonest: tally.Commonest(), LogLoss: tally.LogLoss(), AUC: tally.AUC()}
	return c, deviances
}

// everyClass gives a single plane of probabilities the first class's too.
func everyClass(planes simd.Mat) simd.Mat {
	if planes.Rows > 1 {
		return planes
	}
	both := simd.NewMat(2, planes.Cols)
	simd.Affine(both.Row(0), planes.Row(0), 0, -1, 1)
	copy(both.Row(1), planes.Row(0))
	return both
}
