package validate

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Calibrate returns the map from least-squares scores to logits that has the least log loss on some rows (Platt, 1999).
// Labels has a plane for each class, as scores does. Weights may be nil.
func Calibrate(scores, labels simd.Mat, weights []float64) *spec.Calibration {
	const mostValues, fewestRows, steps, enough = 1 << 16, 500, 60, 1e-6
	rows := Thin(network.Span(0, scores.Cols), max(fewestRows, mostValues/scores.Rows))
	c := calibrator{scores: network.Gather(scores, rows), labels: network.Gather(labels, rows), weights: network.Pick(weights, rows)}
	c.prepare()
	x := append(make([]float64, scores.Rows), float64(scores.Rows))
	optimize.Convex{At: c.at, Precondition: func(v []float64) { simd.Times(v, v, c.variances) }}.Minimise(context.Background(), x, steps, enough)
	gain, offsets := x[scores.Rows], x[:scores.Rows]
	simd.Axpy(offsets, -gain, c.means)
	return &spec.Calibration{Gain: gain, Offsets: offsets}
}

// A calibrator's unknowns are each class's logit at the mean scores, and then the gain.
type calibrator struct {
	scores, labels, errors simd.Mat
	weights, means         []float64
	// variances has the inverse of about the loss's curvature in each unknown.
	variances []float64
}

// offsetDecay is the precision of a prior that the offsets are 0, which keeps the labels that least squares gave.
// Where next to no row is in doubt, the few that are would otherwise move them.
const offsetDecay = 4

func (c *calibrator) prepare() {
	classes, rows := float64(c.scores.Rows), float64(c.scores.Cols)
	c.means = network.Mean(c.scores)
	for k, share := range network.Mean(c.labels) {
		simd.Affine(c.scores.Row(k), c.scores.Row(k), -c.means[k], 1, 0)
		// One imagined row is spread over the classes. Scores that part them perfectly then get a finite gain.
		simd.Affine(c.labels.Row(k), c.labels.Row(k), 0, rows/(rows+1), 1/classes/(rows+1))
		c.variances = append(c.variances, 1/(rows*share*(1-share)+offsetDecay))
	}
	c.variances = append(c.variances, classes*classes/(c.scores.SumSquares()+1))
	c.errors = c.scores.Clone()
}

func (c *calibrator) at(x, gradient []float64) float64 {
	gain, offsets := x[c.scores.Rows], x[:c.scores.Rows]
	for k, offset := range offsets {
		simd.Affine(c.errors.Row(k), c.scores.Row(k), 0, gain, offset)
	}
	deviance := loss.Deviance(c.errors, c.labels, c.weights, nil)
	c.errors.AddScaled(-1, c.labels)
	if c.weights != nil {
		network.Weigh(c.errors, c.weights)
	}
	shifts := slices.Clone(offsets)
	simd.Axpy(shifts, -gain, c.means)
	gradient[len(offsets)] = -offsetDecay * simd.Dot(shifts, c.means)
	for k, shift := range shifts {
		gradient[k] = metric.Sum(c.errors.Row(k)) + offsetDecay*shift
		gradient[len(offsets)] += simd.Dot(c.errors.Row(k), c.scores.Row(k))
	}
	return (deviance + offsetDecay*simd.Dot(shifts, shifts)) / 2
}

// temper returns the map of logits that has the least log loss on some rows, of those that only make the fit more or less sure.
// Laplace's approximation leaves a fit too unsure where the classes lie apart, and few rows leave it too sure where they overlap.
// The logits turn about the mean of the doubtful rows' ones, which keeps each class's share.
func temper(logits, labels simd.Mat, weights []float64) *spec.Calibration {
	const steps, enough = 20, 1e-7
	truth, errors := loss.Labelled{Labels: labels, Weights: weights}, logits.Clone()
	loss.Softmax(errors)
	centres, turned, curvature := make([]float64, logits.Rows), logits.Clone(), 0.0
	for k := range centres {
		doubts := errors.Row(k)
		simd.Quadratic(doubts, doubts, 1e-12, 1, -1)
		if weights != nil {
			simd.Times(doubts, doubts, weights)
		}
		centres[k] = simd.Dot(doubts, logits.Row(k)) / metric.Sum(doubts)
		simd.Affine(turned.Row(k), turned.Row(k), -centres[k], 1, 0)
		simd.Times(doubts, doubts, turned.Row(k))
		curvature += simd.Dot(doubts, turned.Row(k))
	}
	decay := gainDecay * truth.Dispersion()
	at := func(gain, gradient []float64) float64 {
		for k, centre := range centres {
			simd.Affine(errors.Row(k), turned.Row(k), 0, gain[0], centre)
		}
		deviance := truth.Blame(errors)
		gradient[0] = decay * (gain[0] - 1)
		for k := range centres {
			gradient[0] += simd.Dot(errors.Row(k), turned.Row(k))
		}
		return (deviance + decay*(gain[0]-1)*(gain[0]-1)) / 2
	}
	gain := []float64{1}
	optimize.Convex{At: at, Precondition: func(v []float64) { v[0] /= curvature + decay }}.Minimise(context.Background(), gain, steps, enough)
	simd.Scale(centres, 1-gain[0], centres)
	return &spec.Calibration{Gain: gain[0], Offsets: centres}
}

// gainDecay is the precision of a prior that a fit's logits are right as they are.
const gainDecay = 8

type calibrate func(scores, labels simd.Mat, weights []float64) *spec.Calibration

// across returns the logits of some scores. Each part of the rows is calibrated on the others, so the log loss is a fair estimate.
func (fit calibrate) across(scores, labels simd.Mat, weights []float64) simd.Mat {
	const parts = 4
	logits := simd.NewMat(scores.Rows, scores.Cols)
	for part := range min(parts, scores.Cols) {
		var others []int
		for row := range scores.Cols {
			if row%parts != part || scores.Cols == 1 {
				others = append(others, row)
			}
		}
		c := fit(network.Gather(scores, others), network.Gather(labels, others), network.Pick(weights, others))
		for k, offset := range c.Offsets {
			for row := part; row < scores.Cols; row += parts {
				logits.Set(k, row, c.Gain*scores.At(k, row)+offset)
			}
		}
	}
	return logits
}
