package fit

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// OutOfFold is the training rows that the folds held out, and what the folds' fits predicted for them.
type OutOfFold struct {
	// Rows has their numbers among the rows read, and Weights their weights, or nil.
	Rows    []int
	Weights []float64
	// Targets and Predictions are raw planes.
	Targets, Predictions simd.Mat
}

// outOfFold returns nil unless a stair was judged on folds of a table.
func (j *Job) outOfFold(stair search.Stair) *OutOfFold {
	if stair.HeldOut == nil || stair.HeldOut.OutOfFold == nil || stair.HeldOut.OutOfFold.Places == nil {
		return nil
	}
	places, raw := stair.HeldOut.OutOfFold.Places, j.sample.Raw()
	o := &OutOfFold{Weights: network.Pick(raw.Weights, places), Targets: network.Gather(raw.Targets, places)}
	for _, place := range places {
		o.Rows = append(o.Rows, j.sample.Rows[place])
	}
	if j.frame.Classes() != nil {
		o.Predictions = loss.EveryClass(stair.HeldOut.Classified.Probabilities)
		return o
	}
	o.Predictions = simd.NewMat(j.coder.OutputWidth(), len(places))
	j.coder.Decode(o.Predictions, loss.Sums(stair.HeldOut.OutOfFold.Residuals, network.Gather(j.problem.Rows.Y, places)))
	return o
}
