package fit

import (
	"context"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/method/warps"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// warp gives a race's frame the logarithms that were asked for, and the warps that the rows support.
func (j *Job) warp(ctx context.Context, data intake.Data, raw encode.Raw) error {
	if j.method.name != raceMethod.name || j.onlyPoles() {
		return nil
	}
	p := &j.problem
	table := &warps.Table{
		Frame: j.frame, Raw: raw, Factors: p.Factors,
		Pool: p.Pool, Barred: j.notPositive(), MaxParams: p.MaxParams,
	}
	if err := j.forceLogs(table, data); err != nil {
		return err
	}
	choice := table.Required()
	// A fixed ridge or unscaled columns ask for a model of the columns as they are.
	if !j.options.NoScale && p.Ridge == nil && p.MaxUnits != 0 {
		choice = j.formsForMaxError(ctx, table, table.Choose(ctx))
	}
	if err := ctx.Err(); err != nil || slices.Max(choice) == warps.Plain {
		return err
	}
	j.frame, p.Links = table.Apply(choice)
	p.WarpParams = choice.Params()
	j.encode(raw)
	return j.readValidation(ctx)
}

// notPositive returns the inputs and then the targets, numbered together, that are 0 or less in a validation row.
func (j *Job) notPositive() (columns []int) {
	held := j.problem.Validation
	if held.Len() == 0 {
		return nil
	}
	reachesZero := func(plane []float64, s spec.Scaling) bool { return slices.Min(plane) <= -s.Center[0]*(1/s.Scale) }
	for i, feature := range j.frame.Features {
		if feature.Part == spec.Whole && reachesZero(held.X.Row(held.Field.Len(1+i)), feature.Scaling) {
			columns = append(columns, feature.Column)
		}
	}
	for k, output := range j.frame.Outputs {
		if reachesZero(held.Y.Row(held.Field.Len(k)), output.Scaling) {
			columns = append(columns, len(j.frame.Inputs)+output.Column)
		}
	}
	return columns
}

// forceLogs tells the table which columns the user has named.
func (j *Job) forceLogs(table *warps.Table, data intake.Data) error {
	sources := slices.DeleteFunc([]dataset.Source{data.Source, data.Targets}, func(s dataset.Source) bool { return s == nil })
	names, err := intake.FindColumns(j.options.Log, sources...)
	if err != nil {
		return err
	}
	fields := slices.Concat(j.frame.Schema.Inputs, j.frame.Schema.Targets)
	for _, name := range names {
		column := slices.IndexFunc(fields, func(f dataset.Field) bool { return f.Name == name && f.Kind == dataset.Real })
		switch {
		case column < 0:
			return search.Refuse("cannot take the logarithm of %q, which is not a real input or target", name)
		case !table.IsPositive(column):
			low := slices.Concat(j.frame.Inputs, j.frame.Targets)[column].Low[0]
			return fmt.Errorf("cannot take the logarithm of %q, which goes down to %g; every value must be above 0", name, low)
		case slices.Contains(table.Barred, column):
			return fmt.Errorf("cannot take the logarithm of %q, which is 0 or less in a validation row", name)
		}
		table.Forced = append(table.Forced, column)
	}
	return nil
}
