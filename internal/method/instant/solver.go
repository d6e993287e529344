package instant

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// A solver is the search that turns a state into stairs. It is finished as soon as it is made.
type solver struct {
	search.Problem
	top      int
	progress progress
}

// Solve returns a [Keeper] that makes the stairs of a state, which must have rows.
// The problem has no rows of its own, but may have others for validation.
func Solve(p search.Problem, s State) (search.Search, error) {
	if err := checkOptions(&p); err != nil {
		return nil, err
	}
	l := s.Basis.Layer
	top := l.Units()
	switch {
	case p.Unit != "" && p.Unit != l.Kind:
		return nil, search.Refuse("the state has %s units, not %s", l.Kind, p.Unit)
	case p.Exactly && p.MaxUnits > top:
		return nil, search.Refuse("%d units were asked for, but the state has %d; add units to it first", p.MaxUnits, top)
	case p.Exactly:
		top, s.Basis.Chosen, s.Basis.SizeAsked = p.MaxUnits, p.MaxUnits, true
	case p.MaxUnits >= 0:
		top = l.affordable(min(top, p.MaxUnits), p.MaxParams)
	default:
		top = l.affordable(top, p.MaxParams)
	}
	if p.Ridge != nil {
		s.Basis.Ridge, s.Basis.RidgeAsked = *p.Ridge, true
	}
	v := &solver{Problem: p, top: top, progress: progress{State: &s}}
	return v, v.solve()
}

func (v *solver) Step(context.Context) (bool, error) { return false, nil }
func (v *solver) Stairs() []search.Stair             { return v.progress.Stairs }
func (v *solver) Verdict() search.Verdict            { return v.progress.Verdict }
func (v *solver) State() any                         { return &v.progress }
func (v *solver) Kept() *State                       { return v.progress.State }

func (v *solver) solve() error {
	basis, sums := v.progress.State.Basis, v.progress.State.Sums
	// With no rows to hold out, only many more rows are a reason to doubt what the first fit chose.
	specimens, outgrown := float64(sums.Rows)/basis.Repeats, sums.Rows >= 2*basis.ChosenOn
	verdict, ridge := search.Verdict{Reason: "the first fit chose that size"}, basis.Ridge
	if outgrown && !basis.RidgeAsked {
		ridge = v.retune(basis, sums.gram(newStore()), specimens)
	}
	if ridge != basis.Ridge {
		verdict.Notes = append(verdict.Notes, fmt.Sprintf("the ridge is now %.3g, chosen by generalised cross-validation", ridge*v.MeanWeight))
	}
	solved, ok := sums.solve(v.Pool, basis.Layer, ridge, simd.NewMat(sums.Matrix.Rows, sums.Matrix.Rows))
	if !ok {
		return errOverflow
	}
	wanted, all := size(min(basis.Chosen, v.top)), sizes(v.top)
	chosen, listed := slices.BinarySearch(all, wanted)
	if !listed {
		all = slices.Insert(all, chosen, wanted)
	}
	stairs := solved.stairs(v.Pool, sums, all)
	for i := 0; i < len(stairs) && basis.Calibration != nil; i++ {
		stairs[i].Calibration = stretched(basis.Calibration, stretch(stairs[i], stairs[0], ridge, sums), v.Loss.Shares)
	}
	validated := -1
	if v.Validation.Len() > 0 {
		plan := v.Plan(validate.Limits{})
		residuals := parallel.Map(v.Pool, len(stairs), func(i int) simd.Mat { return v.Validation.Residuals(stairs[i].Blocks) })
		validated, verdict.HeldOutBy = choose(&v.Problem, plan, stairs, residuals), plan.Description
	} else {
		verdict.Notes = append(verdict.Notes, "a state keeps no rows to hold out, so the model has no error estimate or intervals; validation data gives both")
		if basis.Calibration != nil {
			verdict.Notes = append(verdict.Notes, "the probabilities rest on the first fit's calibration; validation data renews it")
		} else if v.Loss.Shares != nil {
			verdict.Notes = append(verdict.Notes, "the state has no calibration, so the scores are not probabilities; validation data gives one")
		}
	}
	switch {
	case basis.SizeAsked:
		verdict.Reason = reasonAsked
	case validated >= 0:
		chosen, verdict.Reason = validated, ""
	case outgrown:
		if larger := chosen + supported(stairs[chosen:], specimens); larger > chosen {
			chosen, verdict.Reason = larger, "the rows added since the first fit support that size"
		}
	}
	verdict.Units = stairs[chosen].Units
	v.progress.Stairs, v.progress.Verdict = descending(stairs, chosen), verdict
	return nil
}

// crossValidated estimates by generalised cross-validation the error on new specimens of a fit with the
// given errors and effective number of weights. Each weight counts extra, since some rows also shaped the layer.
func crossValidated(errors []float64, weights, specimens float64) float64 {
	const inflation = 1.4
	if spare := 1 - inflation*weights/specimens; spare > 0 {
		return metric.Sum(errors) / (spare * spare)
	}
	return math.Inf(1)
}

// retune walks from the basis's ridge to a better one for the top stair, if there clearly is one.
func (v *solver) retune(basis Basis, gram Sums, specimens float64) float64 {
	l, rows := basis.Layer, float64(gram.Rows)
	planes := l.planes(v.top)
	var scratch simd.Mat
	factor := simd.NewMat(l.Width(), l.Width())
	score := func(ridge float64) float64 {
		s, ok := gram.solve(v.Pool, l, ridge, factor)
		if !ok || ridge < safeRidge*rows || ridge > mostRidge*rows {
			return math.Inf(1)
		}
		shrunk := ridge * metric.Sum(linalg.InverseDiagonal(s.r.View(0, 0, planes, planes), &scratch)[l.Field.Len(1):])
		return crossValidated(gram.errors(s.out(planes)), (float64(planes)-shrunk)/float64(l.Field), specimens)
	}
	if basis.Ridge < safeRidge*rows {
		return basis.Ridge
	}
	best, least := basis.Ridge, score(basis.Ridge)
	for _, step := range []float64{0.1, 10} {
		// The score can be flat for a long way from a ridge that suited a handful of rows.
		for ridge, last := step*basis.Ridge, least; ; ridge *= step {
			next := score(ridge)
			if !(next < last) {
				break
			}
			last = next
			if next*validate.Margin < least {
				best, least = ridge, next
			}
		}
	}
	return best
}

// supported returns the place of the smallest stair that is about as good as any.
func supported(stairs []search.Stair, specimens float64) int {
	scores := make([]float64, len(stairs))
	for i, stair := range stairs {
		scores[i] = crossValidated(stair.Errors, float64(len(stair.Blocks)), specimens)
	}
	least := slices.Min(scores)
	return max(0, slices.IndexFunc(scores, func(score float64) bool { return score <= validate.Margin*least }))
}
