package dataset

import (
	"math"
)

// Reals returns a column of real numbers. It does not copy them.
func Reals(name string, values []float64) Column {
	return Column{Name: name, Kind: Real, Re: values}
}

// Complexes returns a column of complex numbers.
func Complexes(name string, values []complex128) Column {
	re, im := make([]float64, len(values)), make([]float64, len(values))
	for i, z := range values {
		re[i], im[i] = real(z), imag(z)
	}
	return Column{Name: name, Kind: Complex, Re: re, Im: im}
}

// Texts returns a column of categories or labels. It does not copy them.
func Texts(name string, values []string) Column {
	return Column{Name: name, Kind: Text, Text: values}
}

// Len returns the number of rows.
func (c *Column) Len() int {
	if c.Kind == Text {
		return len(c.Text)
	}
	return len(c.Re)
}

// Slice returns the rows in [from, to), sharing their memory.
func (c *Column) Slice(from, to int) Column {
	part := Column{Field: c.Field}
	switch c.Kind {
	case Text:
		part.Text = c.Text[from:to]
	case Complex:
		part.Re, part.Im = c.Re[from:to], c.Im[from:to]
	default:
		part.Re = c.Re[from:to]
	}
	return part
}

// Append adds the rows of another column of the same kind.
func (c *Column) Append(more Column) {
	c.Re = append(c.Re, more.Re...)
	c.Im = append(c.Im, more.Im...)
	c.Text = append(c.Text, more.Text...)
}

// Missing reports whether a row has no value.
func (c *Column) Missing(row int) bool {
	if c.Kind == Text {
		return c.Text[row] == ""
	}
	return math.IsNaN(c.Re[row]) || c.Kind == Complex && math.IsNaN(c.Im[row])
}
