package search

import (
	"cmp"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/validate"
)

// TooFewRows is the reason for a constant where no row can be held out.
const TooFewRows = "there are too few distinct rows to test anything larger"

// Plan plans the folds.
func (p *Problem) Plan(limits validate.Limits) *validate.Plan {
	return validate.NewPlan(p.Rows, p.Validation, p.Specimens, limits, p.Random(0, 0))
}

// Rule returns the usual rule of choice, for targets of some variance.
func (p *Problem) Rule(variance float64) validate.Rule {
	const exactShare = 1e-13 // arithmetic on Gram matrices can hardly improve on this
	const slightShare = 5e-4
	rule := validate.Rule{Values: p.Rows.Len() * p.Rows.Y.Rows, Exact: exactShare * variance}
	if p.Loss.Logits {
		rule.Noise = float64(p.Rows.Y.Rows) * loss.Labelled{Weights: p.Rows.RowWeights()}.Dispersion()
		rule.Slight = slightShare * variance
	}
	return rule
}

// RowWorth returns how much a row tells, as a share of what a label of two even classes does, and at most 1.
func (p *Problem) RowWorth() float64 {
	if !p.Loss.Logits {
		return 1
	}
	return min(1, p.GroundLoss()/(2*math.Ln2))
}

// GroundLoss returns the loss of the best constant on a row.
func (p *Problem) GroundLoss() float64 {
	ground := Ground(p.Rows)
	if !p.Loss.Logits {
		return metric.Sum(ground.Errors)
	}
	ground.Blocks[0].Out = p.Loss.Labelled(p.Rows).MeanLogits()
	return metric.Mean(p.Scores(ground.Residuals(p.Rows), p.Rows))
}

// Choose picks among stairs.
func Choose(plan *validate.Plan, stairs []Measured, rule validate.Rule) validate.Choice {
	candidates := make([]validate.Candidate, len(stairs))
	for i := range stairs {
		candidates[i] = stairs[i].Candidate
	}
	return plan.Choose(candidates, rule)
}

// Conclude gives the verdict on some stairs, and a choice among them. Capped is as in a Climb.
func (p *Problem) Conclude(plan *validate.Plan, stairs []Measured, c validate.Choice, rule validate.Rule, capped bool) Verdict {
	chosen := &stairs[c.Chosen]
	v := Verdict{Units: chosen.Units, HeldOutBy: plan.Description}
	switch {
	case plan.Held.Len() == 0:
		v.Reason = TooFewRows
	case chosen.Loss <= rule.Exact && chosen.Params <= float64(rule.Values):
		v.Reason = "it fits the rows exactly"
	case chosen.Constant && len(stairs) > 1 && !p.Exactly:
		v.Notes = append(v.Notes, plan.WhyConstant(p.Loss))
	}
	if capped && c.Lowest == len(stairs)-1 {
		v.Notes = append(v.Notes, "the held-out error was still falling at the largest size tried; a higher --max-units may do better")
	}
	if p.Total > p.Rows.Len() {
		v.Notes = append(v.Notes, fmt.Sprintf("the weights were fitted to an even sample of %d of the %d rows", p.Rows.Len(), p.Total))
	}
	return v
}

// ChooseByValidation gives a verdict the stair with the lowest error on the validation rows, as the papers' methods choose.
func (p *Problem) ChooseByValidation(v *Verdict, stairs []Stair) {
	lowest := Lowest(stairs, TotalError)
	v.Units, v.Reason, v.HeldOutBy = stairs[lowest].Units, "", p.Plan(validate.Limits{}).Description
}

// TotalError is a classifier's log loss, or else the sum of the errors over the planes.
func TotalError(h *validate.HeldOut) float64 {
	return cmp.Or(h.Classified.LogLoss, metric.Sum(h.Errors))
}

// Lowest returns the place of the first stair whose held-out errors have the lowest size.
func Lowest(stairs []Stair, size func(*validate.HeldOut) float64) (place int) {
	least := math.Inf(1)
	for i, stair := range stairs {
		if stair.HeldOut != nil && size(stair.HeldOut) < least {
			place, least = i, size(stair.HeldOut)
		}
	}
	return place
}
