package dataset

import (
	"fmt"
	"math"
	"strconv"
)

// Reals returns a column of real numbers. It does not copy them.
func Reals(name string, values []float64) Column {
	return Column{Field: Field{Name: name, Kind: Real}, Re: values}
}

// Complexes returns a column of complex numbers.
func Complexes(name string, values []complex128) Column {
	re, im := make([]float64, len(values)), make([]float64, len(values))
	for i, z := range values {
		re[i], im[i] = real(z), imag(z)
	}
	return Column{Field: Field{Name: name, Kind: Complex}, Re: re, Im: im}
}

// Texts returns a column of categories or labels. It does not copy them.
func Texts(name string, values []string) Column {
	return Column{Field: Field{Name: name, Kind: Text}, Text: values}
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

// spell returns a row's value as a text file would hold it.
func (c *Column) spell(row int) string {
	switch {
	case c.Kind == Text:
		return c.Text[row]
	case c.Missing(row):
		return ""
	case c.Kind == Complex:
		return fmt.Sprintf("%g%+gj", c.Re[row], c.Im[row])
	case isWhole(c.Re[row]):
		return strconv.FormatInt(int64(c.Re[row]), 10)
	}
	return strconv.FormatFloat(c.Re[row], 'g', -1, 64)
}

func isWhole(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<63 }

// as returns the column as another kind. The spare column lends its memory.
func (c *Column) as(kind Kind, spare *Column, place func(int) string) (Column, error) {
	out := Column{Field: Field{Name: c.Name, Kind: kind}}
	switch {
	case kind == c.Kind:
		return *c, nil
	case kind == Text:
		spare.Text = spare.Text[:0]
		for row := range c.Len() {
			spare.Text = append(spare.Text, c.spell(row))
		}
		out.Text = spare.Text
	case c.Kind == Text:
		return out, fmt.Errorf("%s, column %q: %q is text, where a number is needed", place(0), c.Name, c.Text[0])
	case kind == Complex:
		if len(spare.Im) < c.Len() {
			spare.Im = make([]float64, c.Len())
		}
		out.Re, out.Im = c.Re, spare.Im[:c.Len()]
	default:
		for row, im := range c.Im {
			if im != 0 && !math.IsNaN(c.Re[row]) {
				return out, fmt.Errorf("%s, column %q: %v is complex, where a real number is needed",
					place(row), c.Name, complex(c.Re[row], im))
			}
		}
		out.Re = c.Re
	}
	return out, nil
}
