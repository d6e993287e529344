package fit

import (
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

// verdict chooses among the stairs so far: by the search's own rule if it has
// one, else by the validation rows, else by an information criterion.
func (j *Job) verdict() search.Verdict {
	if judge, ok := j.search.(search.Judge); ok {
		return judge.Verdict()
	}
	score, verdict := j.informationCriterion, search.Verdict{Reason: "it has the lowest Bayesian information criterion"}
	if j.problem.Validation.Len() > 0 {
		score = j.validationError
		verdict = search.Verdict{Reason: "it has the lowest validation error", HeldOutBy: j.problem.ValidationDescription()}
	}
	best := math.Inf(1)
	for _, stair := range j.search.Stairs() {
		if s := score(stair); s < best {
			best, verdict.Units = s, stair.Units
		}
	}
	return verdict
}

// heldOut returns a stair's error on rows that it did not see, or nil.
func (j *Job) heldOut(stair search.Stair) *search.HeldOut {
	if _, ok := j.search.(search.Judge); ok || j.problem.Validation.Len() == 0 {
		return stair.HeldOut
	}
	if _, ok := j.validated[stair.Units]; !ok {
		rows := j.problem.Validation
		j.validated[stair.Units] = j.problem.Summarise(rows.Residuals(stair.Blocks), rows.Y)
	}
	return j.validated[stair.Units]
}

func (j *Job) validationError(stair search.Stair) float64 {
	if held := j.heldOut(stair); held != nil {
		return metric.Mean(held.Errors)
	}
	return math.Inf(1)
}

// informationCriterion is Schwarz's, with a noise level for each target. Its
// penalty has Hurvich and Tsai's factor, which grows without bound as the
// parameters come near the number of values that they fit.
func (j *Job) informationCriterion(stair search.Stair) float64 {
	const rounding = 1e-28 // errors below this share of the variance are all alike
	f := j.problem.Rows.Field
	perTarget := float64(f.Len(j.problem.Total))
	values, params := perTarget*float64(len(j.frame.Outputs)), float64(network.CountParams(f, stair.Blocks))
	if params >= values-1 {
		return math.Inf(1)
	}
	criterion := params * math.Log(values) * values / (values - params - 1)
	variances := j.coder.TargetErrors(j.search.Stairs()[0].Errors)
	for t, mse := range j.coder.TargetErrors(stair.Errors) {
		if variances[t] > 0 {
			criterion += values / float64(len(variances)) * math.Log(mse/variances[t]+rounding)
		}
	}
	return criterion
}
