package report

import (
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/spec"
)

// A column is an input or a target, and its place in a row of numbers.
type column struct {
	dataset.Field
	spec.Domain
	index, at, width int
}

func layOut(fields []dataset.Field, domains []spec.Domain) (columns []column) {
	at := 0
	for i, field := range fields {
		field.Name = clip(field.Name, 40)
		columns = append(columns, column{field, domains[i], i, at, max(1, len(domains[i].Low))})
		at += columns[i].width
	}
	return columns
}

// value returns the column's number in a row.
func (c column) value(row []float64) complex128 {
	if c.width == 2 {
		return complex(row[c.at], row[c.at+1])
	}
	return complex(row[c.at], 0)
}

func (c column) spell(z complex128, digits int) string {
	if c.width == 2 {
		return fmt.Sprintf("%.*g%+.*gj", digits, real(z), digits, imag(z))
	}
	return fmt.Sprintf("%.*g", digits, real(z))
}

func (c column) trainingRange() string {
	if c.Levels != nil {
		return count(len(c.Levels), "level")
	}
	return describe.Extent(c.Field, c.Domain, 6/c.width)
}

func (c column) residual(e example) complex128 { return c.value(e.actual) - c.value(e.predicted) }
