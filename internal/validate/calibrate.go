package validate

import (
	"context"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Calibrate returns the map from least-squares scores to logits that has the least log loss on some rows (Platt, 1999).
// Labels has a plane for each class, as scores does. Weights may be nil.
//
// It has offsets only if the rows call for them. Where next to no row is in doubt, the few that are would move them, and so the labels.
func Calibrate(scores, labels simd.Mat, weights []float64) *spec.Calibration {
	const mostValues, fewestRows, offsetPrice = 1 << 16, 500, 1.5
	rows := Thin(network.Span(0, scores.Cols), max(fewestRows, mostValues/scores.Rows))
	scores, truth := network.Gather(scores, rows), loss.Labelled{Labels: network.Gather(labels, rows), Weights: network.Pick(weights, rows)}
	// One imagined row is spread over the classes. Scores that part them perfectly then get a finite gain.
	count := float64(len(rows))
	for k := range scores.Rows {
		simd.Affine(truth.Labels.Row(k), truth.Labels.Row(k), 0, count/(count+1), 1/float64(scores.Rows)/(count+1))
	}
	plain, plainCost := fitCalibration(scores, truth, false)
	shifted, cost := fitCalibration(scores, truth, true)
	if shifted.Gain < 0 { // no fit is worse than chance by design, but a fold's is when it holds out most of a class
		shifted, cost = fitCalibration(simd.NewMat(scores.Rows, scores.Cols), truth, true)
		shifted.Gain = 0
	}
	if plain.Gain > 0 && plainCost < cost+offsetPrice*float64(scores.Rows-1)*truth.Dispersion() {
		return plain
	}
	return shifted
}

// fitCalibration returns the best gain, with or without offsets, and its log loss.
func fitCalibration(scores simd.Mat, truth loss.Labelled, hasOffsets bool) (*spec.Calibration, float64) {
	const steps, enough = 60, 1e-6
	classes, errors := scores.Rows, scores.Clone()
	// The unknowns are each class's logit at the centres, and then the gain. Variances has the inverse of about the loss's curvature in each.
	x, centres, variances := append(make([]float64, classes), float64(classes)), make([]float64, classes), make([]float64, classes+1)
	if hasOffsets {
		scores, centres = scores.Clone(), network.Mean(scores)
		copy(x, truth.MeanLogits())
		for k, share := range network.Mean(truth.Labels) {
			simd.Affine(scores.Row(k), scores.Row(k), -centres[k], 1, 0)
			variances[k] = 1 / (float64(scores.Cols)*share*(1-share) + 1)
		}
	}
	variances[classes] = float64(classes*classes) / (scores.SumSquares() + 1e-12)
	at := func(x, gradient []float64) float64 {
		for k := range classes {
			simd.Affine(errors.Row(k), scores.Row(k), 0, x[classes], x[k])
		}
		deviance := truth.Blame(errors)
		clear(gradient)
		for k := range classes {
			if hasOffsets {
				gradient[k] = metric.Sum(errors.Row(k))
			}
			gradient[classes] += simd.Dot(errors.Row(k), scores.Row(k))
		}
		return deviance / 2
	}
	logLoss := optimize.Convex{At: at, Precondition: func(v []float64) { simd.Times(v, v, variances) }}
	cost, _ := logLoss.Minimise(context.Background(), x, steps, enough)
	simd.Axpy(x[:classes], -x[classes], centres)
	return &spec.Calibration{Gain: x[classes], Offsets: x[:classes]}, cost
}

// temper returns the map of logits that has the least log loss on some rows, of those that only make the fit more or less sure.
// The most probable logits are too unsure where the classes lie apart, and few rows leave them too sure where they overlap.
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
	gain[0] = max(gain[0], leastGain)
	simd.Scale(centres, 1-gain[0], centres)
	return &spec.Calibration{Gain: gain[0], Offsets: centres}
}

// gainDecay is the precision of a prior that a fit's logits are right as they are. They are never turned round, or shrunk past leastGain.
const gainDecay, leastGain = 8, 0.1

type calibrate func(scores, labels simd.Mat, weights []float64) *spec.Calibration

// across returns the logits of some scores. Each part of the rows is calibrated on the others, so the log loss is a fair estimate.
func (fit calibrate) across(scores, labels simd.Mat, weights []float64, clusters []int) simd.Mat {
	logits := simd.NewMat(scores.Rows, scores.Cols)
	for _, part := range partsOf(clusters) {
		others := part.Train
		if others == nil { // all the rows are of one cluster
			others = part.Held
		}
		c := fit(network.Gather(scores, others), network.Gather(labels, others), network.Pick(weights, others))
		for k, offset := range c.Offsets {
			for _, row := range part.Held {
				logits.Set(k, row, c.Gain*scores.At(k, row)+offset)
			}
		}
	}
	return logits
}

// partsOf deals clusters of held-out rows into a few parts, so that what is fitted to their errors can be checked in turn.
func partsOf(clusters []int) []Fold {
	const count = 4
	partOf := map[int]int{}
	for _, cluster := range clusters {
		if _, met := partOf[cluster]; !met {
			partOf[cluster] = len(partOf) % count
		}
	}
	parts := make([]Fold, min(count, len(partOf)))
	for row, cluster := range clusters {
		own := partOf[cluster]
		for i := range parts {
			if i == own {
				parts[i].Held = append(parts[i].Held, row)
			} else {
				parts[i].Train = append(parts[i].Train, row)
			}
		}
	}
	return parts
}
