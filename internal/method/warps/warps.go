// Package warps chooses which inputs and targets a race reads by their logarithm or their square root.
// The evidence of a kernel model of a few rows decides. docs/kernel.md explains it.
package warps

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/kernel"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// A Form is how a column is read.
type Form int

// The forms. Evened is for an input with a long tail, which need not be positive.
const (
	Plain Form = iota
	Log
	Root
	Evened
)

const (
	// So many rows show the form of a column, and take little time.
	judgeRows = 200
	// A change of form must gain this much log evidence, and so much more for each row, since the nets must then use it too.
	price, pricePerRow = 3, 0.03
	// Columns are also tried one by one, if no more than this many could gain from it.
	mostSingles = 8
	// The logarithm of a column that spans less than this ratio is nearly the column itself.
	wideRatio = 3
	// A target of this ratio spans decades.
	decadesRatio = 30
)

// A Table is raw rows, and a model without stairs that reads them plainly.
type Table struct {
	Frame *spec.Model
	encode.Raw
	Factors []int
	Pool    *parallel.Pool
	// Forced lists the inputs and then the targets, numbered together, that are read by their logarithm. Barred lists those that are not positive elsewhere.
	Forced, Barred []int
	// MaxParams is the most that the model may have, or 0.
	MaxParams int
}

// A Choice has a form for each input and then each target.
type Choice []Form

// with returns a copy in which some columns have a form.
func (c Choice) with(form Form, columns ...int) Choice {
	c = slices.Clone(c)
	for _, column := range columns {
		c[column] = form
	}
	return c
}

// having returns those of some columns that have a form.
func (c Choice) having(form Form, columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return c[column] != form })
}

// Params counts the real numbers in the forms. A logarithm or a root has none, since its scaling folds into weights.
func (c Choice) Params() int { return 2 * len(c.having(Evened, network.Span(0, len(c)))) }

// Required returns the choice of what is forced, and nothing more.
func (t *Table) Required() Choice {
	return make(Choice, len(t.Frame.Inputs)+len(t.Frame.Targets)).with(Log, t.Forced...)
}

// Choose tries logarithms of inputs and targets together, since a power law needs both, and then amends the best.
func (t *Table) Choose(ctx context.Context) Choice {
	inputs, targets, skewed := t.candidates()
	required := t.Required()
	if len(inputs)+len(targets)+len(skewed) == 0 {
		return required
	}
	j := t.newJudge()
	best := j.assess(ctx, required)
	j.plain = best
	improve := func(choices ...Choice) {
		choices = slices.DeleteFunc(choices, j.isRepeat)
		limit := best.cost - price - pricePerRow*float64(j.Inputs.Cols)
		for _, trial := range parallel.Map(t.Pool, len(choices), func(i int) trial { return j.assess(ctx, choices[i]) }) {
			if trial.cost < limit && j.predictsWell(trial) {
				best, limit = trial, trial.cost
			}
		}
	}
	var choices []Choice
	for _, logs := range [][]int{nil, t.evenedByLog(inputs), inputs} {
		choices = append(choices, required.with(Log, logs...), required.with(Log, logs...).with(Log, targets...))
	}
	improve(choices...)
	improve(best.choice.with(Root, targets...), best.choice.with(Root, inputs...))
	if evened := best.choice.with(Evened, best.choice.having(Plain, skewed)...); t.MaxParams == 0 || evened.Params() <= t.MaxParams/4 {
		improve(evened)
	}
	singles := slices.DeleteFunc(slices.Concat(inputs, targets), func(column int) bool { return t.ratio(column) < wideRatio })
	for i := 0; i < len(singles) && len(singles) <= mostSingles; i++ {
		improve(best.choice.with(Log, singles[i]), best.choice.with(Plain, singles[i]))
	}
	return best.choice
}

// A judge is a table of a few rows.
type judge struct {
	Table
	plain trial
	tried []Choice
}

// A trial is a choice, its cost, and each target's mean squared error on a row that is left out, in the target's units.
type trial struct {
	choice Choice
	cost   float64
	errors []float64
}

func (t *Table) newJudge() *judge {
	j, rows := &judge{Table: *t, tried: []Choice{t.Required()}}, validate.Thin(network.Span(0, t.Inputs.Cols), judgeRows)
	j.Inputs, j.Targets = network.Gather(t.Inputs, rows), network.Gather(t.Targets, rows)
	j.Weights = network.Pick(t.Weights, rows)
	return j
}

// isRepeat reports whether a choice has been tried, and notes that it now has.
func (j *judge) isRepeat(c Choice) bool {
	repeat := slices.ContainsFunc(j.tried, func(other Choice) bool { return slices.Equal(c, other) })
	j.tried = append(j.tried, c)
	return repeat
}

// assess gives the evidence for the targets as they are, which counts the slope of each one's form.
func (j *judge) assess(ctx context.Context, c Choice) trial {
	frame, links := j.Apply(c)
	coder := encode.NewCoder(frame)
	task := kernel.Task{Rows: coder.WeightedRows(network.Rows{}, j.Raw), Factors: j.Factors, Pool: j.Pool}
	cost, residuals := task.Assess(ctx)
	if math.IsInf(cost, 1) {
		return trial{choice: c, cost: cost}
	}
	for _, output := range frame.Outputs {
		for _, y := range coder.Targets.Planes(j.Targets, output.Column).Row(0) {
			switch cost += math.Log(output.Scale); output.Link {
			case spec.Exp:
				cost += math.Log(y)
			case spec.Square:
				cost += math.Log(2 * math.Sqrt(y))
			}
		}
	}
	residuals, _ = links.Errors(residuals, task.Rows.Y, links.Shifts(task.Rows, residuals))
	return trial{c, cost, coder.TargetErrors(task.Rows.MeanSquares(residuals))}
}

// predictsWell reports whether each target is predicted as well in its own units as with plain columns.
// The evidence also favours a link that only evens out the noise, or that stretches a floor.
func (j *judge) predictsWell(t trial) bool {
	// Over decades, a few of the largest targets make all of the error in their own units.
	const looseFactor, slightShare = 2.5, 0.01
	for target := 0; target < len(t.errors) && j.plain.errors != nil; target++ {
		column, limit := len(j.Frame.Inputs)+target, j.plain.errors[target]
		switch {
		case t.choice[column] == Log && spansDecades(j.reader()(column)):
			deviation := j.Frame.Outputs[target].Scale
			limit = max(looseFactor*limit, slightShare*deviation*deviation)
		case t.choice[column] == j.plain.choice[column] && len(t.errors) > 1: // it may lose a little for another's gain
			limit *= looseFactor
		}
		if !(t.errors[target] <= limit) {
			return false
		}
	}
	return true
}
