package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// An entry is a stair of some family, with the fit that stands for it on each sample.
type entry struct {
	search.Measured
	Fits []encode.Net
}

// measureFits measures a fit of each sample, of so many effective parameters.
func (r *racer) measureFits(fits []encode.Net, params float64) entry {
	return entry{Fits: fits, Measured: r.Measure(r.plan, search.Trial{
		Net: fits[r.modelSample()], Fold: func(fold int) encode.Net { return fits[r.foldSample(fold)] }, Params: params,
		Score: r.score, Usual: r.target.usual, OnlyUsual: r.wild == "drop",
	})}
}

func candidatesOf(entries []entry) (candidates []validate.Candidate) {
	for i := range entries {
		candidates = append(candidates, entries[i].Candidate)
	}
	return candidates
}

func lowestLoss(entries []entry) float64 {
	lowest := math.Inf(1)
	for i := range entries {
		lowest = min(lowest, entries[i].HeldOutLoss())
	}
	return lowest
}

// distance returns the held-out loss that one entry would have if another were the truth.
func (r *racer) distance(a, b *entry) float64 {
	if a.Scores == nil || b.Scores == nil {
		return math.Inf(1)
	}
	if r.Loss.Logits {
		return r.divergence(a, b)
	}
	difference := a.OutOfFold.Clone()
	difference.AddScaled(-1, b.OutOfFold)
	return metric.Sum(r.score(difference, r.plan.Held, r.plan.HeldRows()))
}

// divergence is distance under the log loss: the deviance of one entry on the other's probabilities, beyond that one's own.
func (r *racer) divergence(a, b *entry) float64 {
	held := r.plan.Held
	truth := loss.Labelled{Labels: loss.Sums(b.OutOfFold, held.Y), Weights: held.RowWeights()}
	loss.Softmax(truth.Labels)
	return truth.Blame(loss.Sums(a.OutOfFold, held.Y)) - truth.Blame(loss.Sums(b.OutOfFold, held.Y))
}

// meetsRows reports whether the training error is next to nothing beside the held-out one.
func (e *entry) meetsRows() bool { return e.Loss < tuning.meetingShare*metric.Mean(e.Scores) }

// affordable returns the entries that are within the limits.
func (r *racer) affordable(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return r.MaxUnits >= 0 && e.Units > r.MaxUnits || r.Params(e.Net) > r.paramLimit()
	})
}
