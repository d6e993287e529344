package intake

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// A Batch is a run of rows, with one column for each field of a Schema.
// Its values must not be changed, and are valid until the next batch.
type Batch struct {
	Rows            int
	Inputs, Targets []dataset.Column
	// Group is each row's value in the group column, or nil without one.
	Group []string
	// Weights has each row's, which is above 0, or is nil without a column of them.
	Weights []float64
	// Place names a row of the batch for a message, as in "data.csv, line 7".
	Place func(row int) string

	// order is the order column, or nil without one.
	order *dataset.Column
	// kept lists the rows that remain of the source's block, which had blockRows.
	kept      []int
	blockRows int
}

// Restore takes columns with a value for each row of the batch, and gives them a
// missing value for each row that was dropped. It is for batches that were
// matched without targets, so that predictions line up with the file's rows.
func (b *Batch) Restore(columns []dataset.Column) []dataset.Column {
	if b.blockRows <= b.Rows {
		return columns
	}
	restored := make([]dataset.Column, len(columns))
	for i, c := range columns {
		restored[i] = dataset.Column{
			Field: c.Field,
			Re:    scatter(c.Re, c.Kind != dataset.Text, b, math.NaN()),
			Im:    scatter(c.Im, c.Kind == dataset.Complex, b, math.NaN()),
			Text:  scatter(c.Text, c.Kind == dataset.Text, b, ""),
		}
	}
	return restored
}

func scatter[T any](values []T, used bool, b *Batch, missing T) []T {
	if !used {
		return nil
	}
	all := slices.Repeat([]T{missing}, b.blockRows)
	for i, row := range b.kept {
		all[row] = values[i]
	}
	return all
}
