package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/internal/validate"
)

// stairs returns the search's. If it holds no rows out itself, they get their errors on any validation rows.
func (j *Job) stairs() []search.Stair {
	stairs, rows := j.search.Stairs(), j.problem.Validation
	if _, ok := j.search.(search.Judge); ok || rows.Len() == 0 {
		return stairs
	}
	stairs = slices.Clone(stairs)
	for i, stair := range stairs {
		if _, ok := j.validated[stair.Units]; !ok {
			residuals := rows.Residuals(stair.Blocks)
			j.validated[stair.Units], _ = validate.Summarise(j.problem.Loss, nil, rows, residuals, simd.Mat{})
			j.problem.Keep(j.validated[stair.Units], validate.OutOfFold{Residuals: residuals, Clusters: network.Span(0, rows.Len())})
		}
		stairs[i].HeldOut = j.validated[stair.Units]
	}
	return stairs
}

// verdict chooses among the stairs so far: as the search says, or else by the validation rows, or else by an information criterion.
func (j *Job) verdict() (v search.Verdict) {
	stairs := j.stairs()
	if judge, ok := j.search.(search.Judge); ok {
		v = judge.Verdict()
	} else if j.problem.Validation.Len() > 0 {
		j.problem.ChooseByValidation(&v, stairs)
	} else {
		v.Units, v.Reason = stairs[j.chooseBySchwarz(stairs)].Units, "it has the lowest Bayesian information criterion"
	}
	if v.Reason == "" {
		v.Reason = j.explain(stairs, v)
	}
	return v
}

// explain words a choice by held-out rows from the errors that the user is shown, so that it is true of them.
func (j *Job) explain(stairs []search.Stair, v search.Verdict) string {
	chosen := search.WithUnits(stairs, v.Units)
	if chosen.HeldOut == nil {
		return "no stair has a finite held-out error"
	}
	kind, measure, size := "error", "RMSE", func(h *validate.HeldOut) float64 { return j.problem.RMSE(h.Errors) }
	if metric.Relative(chosen.HeldOut.Relative) > 0 {
		kind, measure = "relative error", "relative error"
		size = func(h *validate.HeldOut) float64 { return metric.Relative(h.Relative) }
	}
	if j.problem.Loss.Shares != nil {
		kind, measure = "log loss", "log loss"
		size = func(h *validate.HeldOut) float64 { return h.Classified.LogLoss }
	}
	lowest := stairs[search.Lowest(stairs, size)]
	excess := size(chosen.HeldOut)/size(lowest.HeldOut) - 1
	switch {
	case !(excess > 0) && j.problem.Validation.Len() > 0:
		return "it has the lowest validation " + kind
	case !(excess > 0):
		return "it has the lowest held-out " + kind
	case len(chosen.Blocks) == 1 && v.Links == nil:
		return "nothing predicts held-out rows clearly better than the mean does"
	}
	return fmt.Sprintf("its held-out %s cannot be told from the lowest, of stair %d, which is %s lower",
		measure, lowest.Units, numeral.Percent(excess/(1+excess), 2))
}

// chooseBySchwarz allows each target a noise level of its own.
func (j *Job) chooseBySchwarz(stairs []search.Stair) int {
	const rounding = 1e-28 // errors below this share of the variance are all alike
	f, variances := j.problem.Rows.Field, j.coder.TargetErrors(stairs[0].Errors)
	values, criteria := j.problem.Total*j.problem.Rows.Y.Rows, make([]float64, len(stairs))
	for i, stair := range stairs {
		loss := 1.0
		for t, mse := range j.coder.TargetErrors(stair.Errors) {
			if variances[t] > 0 {
				loss *= math.Pow(mse/variances[t]+rounding, 1/float64(len(variances)))
			}
		}
		criteria[i] = validate.Penalised(loss, math.Log(float64(values)), float64(network.CountParams(f, stair.Blocks)), values)
	}
	return slices.Index(criteria, slices.Min(criteria))
}
