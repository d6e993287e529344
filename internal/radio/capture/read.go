package capture

import (
	"context"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
)

// mostValues bounds a record, which is held in memory.
const mostValues = 1 << 28

// Read reads all the examples as a record of the given name.
func Read(ctx context.Context, name string, examples *intake.Examples) (Record, error) {
	return read(ctx, name, examples, func(*intake.Batch, int) {})
}

// ReadToFit is Read for a record that must hold no code for a missing value, other than notMissing.
func ReadToFit(ctx context.Context, name string, examples *intake.Examples, notMissing []float64) (Record, error) {
	fills := [2]encode.FillWatch{{NotMissing: notMissing}, {NotMissing: notMissing}}
	r, err := read(ctx, name, examples, func(batch *intake.Batch, side int) { fills[side].Add(batch) })
	for side := 0; side < len(fills) && err == nil; side++ {
		err = fills[side].Err()
	}
	return r, err
}

func read(ctx context.Context, name string, examples *intake.Examples, watch func(batch *intake.Batch, side int)) (Record, error) {
	r := Record{Name: name, Schema: examples.Schema()}
	for side, part := range examples.Sides() {
		for batch, err := range part.Scan(ctx) {
			if err != nil {
				return r, err
			}
			watch(batch, side)
			r.Inputs, r.Targets = appendColumns(r.Inputs, batch.Inputs), appendColumns(r.Targets, batch.Targets)
			if r.Inputs.Rows*r.Inputs.Cols+r.Targets.Rows*r.Targets.Cols > mostValues {
				return r, fmt.Errorf("%s: a signal may have at most %d million values, since it is held in memory; use a shorter record",
					name, mostValues/1_000_000)
			}
		}
	}
	return r, nil
}

func appendColumns(planes simd.Mat, columns []dataset.Column) simd.Mat {
	var parts [][]float64
	for _, column := range columns {
		parts = append(parts, column.Re)
		if column.Kind == dataset.Complex {
			parts = append(parts, column.Im)
		}
	}
	if parts == nil {
		return planes
	}
	held, added := planes.Cols, len(parts[0])
	if held+added > planes.Stride {
		grown := simd.NewMat(len(parts), 2*held+added)
		grown.View(0, 0, planes.Rows, held).Copy(planes)
		planes = grown
	}
	planes.Cols = held + added
	for p, part := range parts {
		copy(planes.Row(p)[held:], part)
	}
	return planes
}

// Data returns an aligned record as data in memory, whose inputs and targets are a table each.
func (r Record) Data() (data intake.Data, err error) {
	table := func(fields []dataset.Field, planes func(int) simd.Mat) (*dataset.Table, error) {
		columns := make([]dataset.Column, len(fields))
		for i, field := range fields {
			columns[i] = dataset.Reals(field.Name, planes(i).Row(0))
			if field.Kind == dataset.Complex {
				columns[i].Kind, columns[i].Im = dataset.Complex, planes(i).Row(1)
			}
		}
		return dataset.NewTable(r.Name, columns...)
	}
	// Codes for missing values were sought when the record was read.
	for _, planes := range []simd.Mat{r.Inputs, r.Targets} {
		for p := range planes.Rows {
			data.NotMissing = append(data.NotMissing, slices.Min(planes.Row(p)), slices.Max(planes.Row(p)))
		}
	}
	if data.Source, err = table(r.Schema.Inputs, r.Input); err != nil {
		return data, err
	}
	data.Targets, err = table(r.Schema.Targets, r.Target)
	return data, err
}
