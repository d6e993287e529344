package intake

import (
	"fmt"
	"math"
	"strconv"

	"github.com/newel-ml/newel/dataset"
)

// spell returns a row's value as a text file would hold it.
func spell(c *dataset.Column, row int) string {
	switch {
	case c.Kind == dataset.Text:
		return c.Text[row]
	case c.Missing(row):
		return ""
	case c.Kind == dataset.Complex:
		return fmt.Sprintf("%g%+gj", c.Re[row], c.Im[row])
	case isWhole(c.Re[row]):
		return strconv.FormatInt(int64(c.Re[row]), 10)
	}
	return strconv.FormatFloat(c.Re[row], 'g', -1, 64)
}

func isWhole(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<63 }

// convert returns a column as another kind. The spare column lends its memory.
func convert(c *dataset.Column, kind dataset.Kind, spare *dataset.Column, place func(int) string) (dataset.Column, error) {
	out := dataset.Column{Name: c.Name, Kind: kind}
	switch {
	case kind == c.Kind:
		return *c, nil
	case kind == dataset.Text:
		spare.Text = spare.Text[:0]
		for row := range c.Len() {
			spare.Text = append(spare.Text, spell(c, row))
		}
		out.Text = spare.Text
	case c.Kind == dataset.Text:
		return out, fmt.Errorf("%s, column %q: %q is text, where a number is needed", place(0), c.Name, c.Text[0])
	case kind == dataset.Complex:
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
