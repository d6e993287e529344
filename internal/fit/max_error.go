package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/method/minimax"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/method/warps"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// ErrMaxError marks a fit in which no stair is within the maximum error.
var ErrMaxError = errors.New("no model is within the maximum error")

func (j *Job) hasMaxError() bool { return j.problem.MaxError.Limit > 0 }

// aimAtMaxError sets up the problem for a maximum error, if there is one and the rows suit it.
func (j *Job) aimAtMaxError(raw encode.Raw) error {
	limit := j.problem.MaxError
	switch {
	case !j.hasMaxError():
		return nil
	case j.frame.Classes() != nil:
		return search.Refuse("a maximum error is for numbers, and the target %q is labels", j.frame.Schema.Targets[0].Name)
	case raw.Weights != nil || j.problem.Validation.Weights != nil:
		return search.Refuse("a maximum error holds for every row alike, so weights would have no effect")
	}
	for t, field := range j.frame.Schema.Targets {
		if limit.Relative && hasZero(j.coder.Targets.Planes(raw.Targets, t)) {
			return fmt.Errorf("%q is 0 in some rows, so no error there is within %s of it; give the maximum error in its own units", field.Name, limit)
		}
	}
	j.method, j.frame.MaxError = raceMethod, limit
	j.problem.Misses = func(residuals, y simd.Mat) simd.Mat { return j.coder.Misses(residuals, y, limit.Relative) }
	return nil
}

// formsForMaxError returns the usual choice of forms, unless there is a maximum error that logarithms, or none, reach with fewer parameters.
func (j *Job) formsForMaxError(ctx context.Context, table *warps.Table, usual warps.Choice) warps.Choice {
	if !j.hasMaxError() {
		return usual
	}
	var choices []warps.Choice
	var problems []search.Problem
	for _, choice := range append([]warps.Choice{usual}, table.Logs()...) {
		if slices.ContainsFunc(choices, func(other warps.Choice) bool { return slices.Equal(other, choice) }) {
			continue
		}
		frame, links := table.Apply(choice)
		coder, p := encode.NewCoder(frame), j.problem
		p.Rows, p.Validation, p.Links, p.WarpParams = coder.WeightedRows(network.Rows{}, table.Raw), network.Rows{}, links, choice.Params()
		p.Total, p.Scan = p.Rows.Len(), scanMemory(p.Rows)
		p.Misses = func(residuals, y simd.Mat) simd.Mat { return coder.Misses(residuals, y, p.MaxError.Relative) }
		choices, problems = append(choices, choice), append(problems, p)
	}
	return choices[minimax.BestForm(ctx, problems)]
}

// hasZero reports whether some row is 0 in all of a column's planes.
func hasZero(planes simd.Mat) bool {
	for row := range planes.Cols {
		if planes.At(0, row) == 0 && planes.At(planes.Rows-1, row) == 0 {
			return true
		}
	}
	return false
}

func meetsMaxError(m *spec.Model) bool {
	return m.MaxError.Limit == 0 || m.Stair(m.Chosen).Worst.Max() <= m.MaxError.Limit
}

// explainMiss words the failure of a model whose chosen stair is the nearest to the maximum error.
func (j *Job) explainMiss(m *spec.Model, stopped bool) error {
	limit, best := m.MaxError, m.Stair(m.Chosen)
	advice := "allow a larger error, or give more rows or cleaner ones"
	switch {
	case stopped:
		advice = "time ran out, so allow more of that, or a larger error"
	case j.options.MaxUnits >= 0 || j.options.MaxParams > 0:
		advice = "allow a larger error, or a larger model"
	}
	return fmt.Errorf("%w of %s: the best reached %s on the training rows and %s on held-out rows, with %s; %s",
		ErrMaxError, limit, limit.Spell(best.Worst.Train), limit.Spell(best.Worst.HeldOut), describe.Count(best.Params, "parameter"), advice)
}
