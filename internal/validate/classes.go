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
	// Probabilities has those of the held-out rows. Two classes may have only the second's plane.
	Probabilities simd.Mat
}

// Scores returns a least-squares classifier's score for each class on some rows, given its residuals there, and the rows' labels.
func Scores(l loss.Loss, rows network.Rows, residuals simd.Mat) (scores, labels simd.Mat) {
	labels = l.Labels(rows.Field.RealParts(rows.Y))
	scores = rows.Field.RealParts(residuals).Clone()
	scores.AddScaled(1, labels)
	return scores, labels
}

// classify sums up a classifier's residuals, and returns each row's deviance too. The plan is nil if the rows are not of its folds.
func classify(l loss.Loss, plan *Plan, held network.Rows, residuals simd.Mat) (c Classified, deviances []float64) {
	weights, folds, clusters := held.RowWeights(), []int{held.Len()}, network.Span(0, held.Len())
	if plan != nil && len(plan.Folds) > 0 {
		folds, clusters = nil, plan.clusters
		for _, fold := range plan.Folds {
			folds = append(folds, len(fold.Held))
		}
	}
	scores, labels := Scores(l, held, residuals)
	fit := calibrate(Calibrate)
	if l.Logits {
		scores, fit = loss.Sums(residuals, held.Y), temper
	} else if len(folds) > 1 {
		plan.removeShares(scores)
	}
	c.Calibration = fit(scores, labels, weights)
	probabilities := fit.across(scores, labels, weights, clusters)
	deviances = make([]float64, held.Len())
	loss.Deviance(probabilities, labels, nil, deviances)

	classes, truth := make([]int, held.Len()), loss.EveryClass(labels)
	for row := range classes {
		classes[row] = metric.Winner(truth, row)
	}
	var tally metric.Classes
	tally.Add(loss.EveryClass(probabilities), classes, weights)
	c.Classified = spec.Classified{Accuracy: tally.Accuracy(), Commonest: tally.Commonest(), LogLoss: tally.LogLoss()}
	c.Probabilities = probabilities
	c.AUC = rank(c.Calibration, scores, classes, weights, folds)
	return c, deviances
}

// removeShares takes each fold's own shares of the classes out of its scores. A fold that holds out many rows of a class has few to fit,
// so those shares are at odds with its labels, and can outweigh a weak fit.
func (p *Plan) removeShares(scores simd.Mat) {
	from := 0
	for i, shares := range p.foldMeans() {
		for k, share := range shares {
			own := scores.Row(k)[from:][:len(p.Folds[i].Held)]
			simd.Affine(own, own, -share, 1, 0)
		}
		from += len(p.Folds[i].Held)
	}
}

// meansOfFolds returns the mean of each output's real part on each fold's training rows.
func (p *Plan) meansOfFolds() (means [][]float64) {
	y := p.rows.Field.RealParts(p.rows.Y)
	for _, fold := range p.Folds {
		train := network.Rows{X: y, Y: y, Weights: p.rows.Weights}.Select(fold.Train)
		means = append(means, train.Mean(train.Y))
	}
	return means
}

// rank returns the AUC of some scores, which it overwrites. It compares only rows of one fold, given the folds' lengths, since they have one fit.
func rank(c *spec.Calibration, scores simd.Mat, classes []int, weights []float64, folds []int) *float64 {
	for k, offset := range c.Offsets {
		simd.Affine(scores.Row(k), scores.Row(k), 0, c.Gain, offset)
	}
	loss.Softmax(scores)
	probabilities, from := loss.EveryClass(scores), 0
	var parts []*metric.Classes
	for _, count := range folds {
		part := new(metric.Classes)
		part.Add(probabilities.ColRange(from, count), classes[from:][:count], network.Pick(weights, network.Span(from, count)))
		parts, from = append(parts, part), from+count
	}
	return metric.AUC(parts...)
}
