package newel

import (
	"errors"
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// Data is rows to fit or to score.
type Data struct {
	// Source holds the inputs, and the targets too unless Targets does.
	Source dataset.Source
	// Targets, unless nil, has the same rows as Source, and all its columns are targets.
	Targets dataset.Source
	// DropMissing leaves out rows with an empty or NaN cell. Otherwise a fit models the missing inputs,
	// and its model takes gaps in those. Any other missing value is an error.
	DropMissing bool
	// NotMissing lists values that are data, though they look like codes for a missing value, as -9999 does.
	// A fit or an update stops at any other such value.
	NotMissing []float64
	// Weights names a column of either source that weighs the rows, in a fit, an update or a score. A weight of 2 counts
	// as a repeated row, and one of 0 as none. For a measurement whose standard deviation is σ, give 1/σ².
	Weights string
}

// FromRows returns data in which inputs[i] gives targets[i]. The columns are named x1, x2, ... and y1, y2, ...
func FromRows[X, Y float64 | complex128](inputs [][]X, targets [][]Y) (Data, error) {
	x, errX := tableOf("inputs", "x", inputs)
	y, errY := tableOf("targets", "y", targets)
	if err := errors.Join(errX, errY); err != nil {
		return Data{}, err
	}
	return Data{Source: x, Targets: y}, nil
}

func tableOf[T float64 | complex128](name, prefix string, rows [][]T) (*dataset.Table, error) {
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: there are no rows", name)
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, fmt.Errorf("%s: row %d has %d values, but row 1 has %d", name, i+1, len(row), len(rows[0]))
		}
	}
	columns := make([]dataset.Column, len(rows[0]))
	for c := range columns {
		values := make([]T, len(rows))
		for i, row := range rows {
			values[i] = row[c]
		}
		switch values := any(values).(type) {
		case []float64:
			columns[c] = dataset.Reals(fmt.Sprint(prefix, c+1), values)
		case []complex128:
			columns[c] = dataset.Complexes(fmt.Sprint(prefix, c+1), values)
		}
	}
	return dataset.NewTable(name, columns...)
}

var errSignalGaps = search.Refuse("a signal's samples cannot be left out, since that would shift those after them; " +
	"fill the gaps, or cut the record at them")

var errSignalWeights = search.Refuse("a signal's samples cannot be weighted")

// match finds a model's columns in the data.
func (d Data) match(m *spec.Model, targets bool) (*intake.Examples, error) {
	if m.Signal != nil && d.dropsRows() {
		return nil, errSignalGaps
	}
	if m.Signal != nil && d.Weights != "" {
		return nil, errSignalWeights
	}
	return intake.Data(d).Match(m, targets)
}

func (d Data) dropsRows() bool { return d.Source != nil && d.DropMissing }
