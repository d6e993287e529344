package report

import (
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/spec"
)

// A column is an input or a target, and its place in a row of numbers.
type column struct {
	dataset.Field
	spec.Domain
	index, at, width int
	// isLogged says that the model reads or predicts its logarithm, and isRelative that a target is judged by the error in that.
	isLogged, isRelative bool
	// spread is a numeric target's typical variation, in the units of its misses.
	spread float64
}

func layOut(fields []dataset.Field, domains []spec.Domain, transforms []describe.Transform) (columns []column) {
	at := 0
	for i, field := range fields {
		field.Name = clip(field.Name, 40)
		width := max(1, len(domains[i].Low))
		columns = append(columns, column{Field: field, Domain: domains[i], index: i, at: at, width: width, isLogged: transforms[i] == describe.Log})
		at += width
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
	text := numeral.Spell(real(z), digits)
	if c.width == 1 {
		return text
	}
	if imag(z) >= 0 {
		text += "+"
	}
	return text + numeral.Spell(imag(z), digits) + "j"
}

func (c column) trainingRange() string {
	if c.Levels != nil {
		return count(len(c.Levels), "level")
	}
	return describe.Extent(c.Field, c.Domain, 6/c.width)
}

// spansDecades reports whether the column is best drawn on a logarithmic axis.
func (c column) spansDecades() bool {
	const ratio = 30
	return c.isRelative || c.isLogged && c.Low[0] > 0 && c.High[0] > ratio*c.Low[0]
}

func (c column) residual(e example) complex128 { return c.value(e.actual) - c.value(e.predicted) }

// logRatio returns a logged target's relative residual. A value that has no logarithm is off by 100% or more.
func (c column) logRatio(e example) float64 {
	const limit = 700 // so that a prediction that underflows has a finite error
	actual, predicted := e.actual[c.at], max(e.predicted[c.at], math.SmallestNonzeroFloat64)
	if actual <= 0 {
		return max(actual/predicted-1, -limit)
	}
	return math.Log(actual) - math.Log(predicted)
}

// miss returns the residual by which the target is judged.
func (c column) miss(e example) complex128 {
	if c.isRelative {
		return complex(c.logRatio(e), 0)
	}
	return c.residual(e)
}

// plottedMiss returns a real target's miss, in the units of missLabel.
func (c column) plottedMiss(e example) float64 {
	if c.isRelative {
		return 100 * c.logRatio(e)
	}
	return real(c.residual(e))
}

func (c column) missLabel() string {
	if c.isRelative {
		return "relative residual, %"
	}
	return "actual − predicted"
}

func (c column) spellMiss(z complex128, digits int) string {
	if c.isRelative {
		return numeral.Percent(real(z), digits)
	}
	return c.spell(z, digits)
}

// measure names the root mean square of the misses.
func (c column) measure() string {
	if c.isRelative {
		return "relative error"
	}
	return "RMSE"
}

// spellError spells the size of a miss, or their root mean square.
func (c column) spellError(size float64) string {
	if c.isRelative {
		return numeral.Percent(size, 3)
	}
	return numeral.Spell(size, 3)
}
