package loss

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Labelled is the truth of some rows under the log loss.
type Labelled struct {
	// Labels has each class's probability, and Weights, unless nil, each row's weight.
	Labels  simd.Mat
	Weights []float64
}

// Labelled returns the truth of some rows.
func (l Loss) Labelled(rows network.Rows) Labelled {
	return Labelled{l.Labels(rows.Y), rows.RowWeights()}
}

// Slice returns a view of so many rows, from the given one on.
func (t Labelled) Slice(from, count int) Labelled {
	t.Labels = t.Labels.ColRange(from, count)
	if t.Weights != nil {
		t.Weights = t.Weights[from:][:count]
	}
	return t
}

// Dispersion returns how much more a weighted mean of the rows varies than a plain one. Rows of uneven weight tell less than their weight says.
func (t Labelled) Dispersion() float64 {
	if t.Weights == nil {
		return 1
	}
	return simd.Dot(t.Weights, t.Weights) / metric.Sum(t.Weights)
}

// MeanLogits returns the logits of the classes' shares. Each class gets half a row more, so that none is infinite.
func (t Labelled) MeanLogits() []float64 {
	logits, total := make([]float64, t.Labels.Rows), 0.0
	for row := range t.Labels.Cols {
		weight := metric.WeightOf(t.Weights, row)
		total += weight
		for k := range logits {
			logits[k] += weight * t.Labels.At(k, row)
		}
	}
	if len(logits) == 1 {
		return []float64{math.Log((logits[0] + 0.5) / (total - logits[0] + 0.5))}
	}
	for k, mass := range logits {
		logits[k] = math.Log(mass + 0.5)
	}
	simd.Affine(logits, logits, -metric.Mean(logits), 1, 0)
	return logits
}

// Blame replaces logits with half the deviance's derivative by them, and returns the deviance.
func (t Labelled) Blame(logits simd.Mat) float64 {
	deviance := Deviance(logits, t.Labels, t.Weights, nil)
	logits.AddScaled(-1, t.Labels)
	if t.Weights != nil {
		network.Weigh(logits, t.Weights)
	}
	return deviance
}

// Linearise returns the least-squares problem that has the deviance's gradient at some logits: targets, and a factor on each row's error.
// With two classes it has the curvature too. With more, a row's classes share their mean curvature, so that one factorisation serves them all.
func (t Labelled) Linearise(logits simd.Mat) (targets simd.Mat, factors []float64) {
	const leastCurvature = 1e-7
	targets, factors = logits.Clone(), make([]float64, logits.Cols)
	Softmax(targets)
	for k := range targets.Rows {
		for row, p := range targets.Row(k) {
			factors[row] += p * (1 - p)
		}
	}
	simd.Affine(factors, factors, 0, 1/float64(max(1, logits.Rows-1)), leastCurvature)
	for k := range targets.Rows {
		plane := targets.Row(k)
		for row, p := range plane {
			plane[row] = logits.At(k, row) - (p-t.Labels.At(k, row))/factors[row]
		}
	}
	if t.Weights != nil {
		simd.Times(factors, factors, t.Weights)
	}
	simd.Sqrt(factors)
	return targets, factors
}

// A Regression is the deviance of logits that are linear in some weights, plus a decay on each squared weight.
// The weights have a row for each output, and a column for each column of the design.
type Regression struct {
	// Pass returns the deviance at some weights, and sets half its gradient.
	Pass func(weights, gradient simd.Mat) float64
	// Decay has each column's. Factor is the Cholesky factor of the normal equations of a problem from Linearise.
	Decay  []float64
	Factor simd.Mat
}

// Dense returns a copy of some weights with no gaps between their rows.
func Dense(weights simd.Mat) simd.Mat {
	packed := simd.Dense(weights.Rows, weights.Cols, make([]float64, weights.Rows*weights.Cols))
	packed.Copy(weights)
	return packed
}

// at returns the deviance and the penalty at some weights, and sets half the gradient of their sum.
func (r Regression) at(weights, gradient simd.Mat) (deviance, penalty float64) {
	deviance = r.Pass(weights, gradient)
	decayed := make([]float64, weights.Cols)
	for k := range weights.Rows {
		simd.Times(decayed, r.Decay, weights.Row(k))
		simd.Axpy(gradient.Row(k), 1, decayed)
		penalty += simd.Dot(decayed, weights.Row(k))
	}
	return deviance, penalty
}

// Better returns the first of two sets of weights, unless the second has the lower loss.
func (r Regression) Better(first, second simd.Mat) simd.Mat {
	gradient := Dense(first)
	deviance, penalty := r.at(first, gradient)
	if other, otherPenalty := r.at(second, gradient); other+otherPenalty < deviance+penalty {
		return second
	}
	return first
}

// Refine improves some dense weights, by at most so many steps. It returns the deviance and the penalty there,
// and whether a further step would gain less than a share of their sum. Its last Pass is at the weights that it leaves.
func (r Regression) Refine(ctx context.Context, weights simd.Mat, steps int, share float64) (deviance, penalty float64, converged bool) {
	shaped := func(x []float64) simd.Mat { return simd.Dense(weights.Rows, weights.Cols, x) }
	halfLoss := optimize.Convex{
		At: func(x, gradient []float64) float64 {
			deviance, penalty = r.at(shaped(x), shaped(gradient))
			return (deviance + penalty) / 2
		},
		Precondition: func(v []float64) {
			for k := range weights.Rows {
				linalg.SolveCholesky(r.Factor, shaped(v).Row(k))
			}
		},
	}
	_, converged = halfLoss.Minimise(ctx, weights.Data, steps, share)
	return deviance, penalty, converged
}
