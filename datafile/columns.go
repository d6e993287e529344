package datafile

import (
	"github.com/newel-ml/newel/dataset"
)

// emptyColumns returns a column with no rows for each field.
func emptyColumns(fields []dataset.Field) []dataset.Column {
	columns := make([]dataset.Column, len(fields))
	for i, field := range fields {
		columns[i].Field = field
	}
	return columns
}

// makeRoom empties the columns, and gives them room for that many rows.
func makeRoom(columns []dataset.Column, rows int) {
	for i := range columns {
		switch c := &columns[i]; c.Kind {
		case dataset.Text:
			c.Text = withRoom(c.Text, rows)
		case dataset.Complex:
			c.Re, c.Im = withRoom(c.Re, rows), withRoom(c.Im, rows)
		default:
			c.Re = withRoom(c.Re, rows)
		}
	}
}

// withRoom returns an empty slice with room for n values. Unlike slices.Grow, it leaves new memory untouched.
func withRoom[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, 0, max(n, cap(s)+cap(s)/4))
	}
	return s[:0]
}

// resize gives the columns that many rows, whose values are left to be set.
func resize(columns []dataset.Column, rows int) {
	makeRoom(columns, rows)
	for i := range columns {
		columns[i] = columns[i].Slice(0, rows)
	}
}

// reuseColumns returns a column with no rows for each field, with the memory of the old ones.
func reuseColumns(old []dataset.Column, fields []dataset.Field) []dataset.Column {
	columns := emptyColumns(fields)
	for i := range min(len(old), len(columns)) {
		if old[i].Kind == columns[i].Kind {
			columns[i].Re, columns[i].Im, columns[i].Text = old[i].Re[:0], old[i].Im[:0], old[i].Text[:0]
		}
	}
	return columns
}

// appendRows is Append of a Slice, without their copies of the column, which a wide table would feel.
func appendRows(c, source *dataset.Column, from, to int) {
	switch c.Kind {
	case dataset.Text:
		c.Text = append(c.Text, source.Text[from:to]...)
	case dataset.Complex:
		c.Re, c.Im = append(c.Re, source.Re[from:to]...), append(c.Im, source.Im[from:to]...)
	default:
		c.Re = append(c.Re, source.Re[from:to]...)
	}
}
