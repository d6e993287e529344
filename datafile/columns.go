package datafile

import (
	"slices"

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

// reserveRows makes room for that many more rows.
func reserveRows(columns []dataset.Column, rows int) {
	for i := range columns {
		switch c := &columns[i]; c.Kind {
		case dataset.Text:
			c.Text = slices.Grow(c.Text, rows)
		case dataset.Complex:
			c.Re, c.Im = slices.Grow(c.Re, rows), slices.Grow(c.Im, rows)
		default:
			c.Re = slices.Grow(c.Re, rows)
		}
	}
}

// clearRows empties the columns, and keeps their memory.
func clearRows(columns []dataset.Column) {
	for i := range columns {
		c := &columns[i]
		c.Re, c.Im, c.Text = c.Re[:0], c.Im[:0], c.Text[:0]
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
