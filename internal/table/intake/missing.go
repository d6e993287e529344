package intake

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// gaps finds and counts the rows that have a missing value.
type gaps struct {
	rows  int
	first string // the place of the first
	kept  []int
	all   []int // 0, 1, 2, ...
}

// find returns the complete rows of the cursors' blocks.
// An infinite value is an error, and so is a missing one unless drop is set.
func (g *gaps) find(cursors []*cursor, drop bool) ([]int, error) {
	type suspect struct {
		*dataset.Column
		place func(int) string
	}
	var suspects []suspect
	for _, c := range cursors {
		for i := range c.columns {
			if column := &c.columns[i]; !surelyFinite(column.Re) || !surelyFinite(column.Im) || slices.Contains(column.Text, "") {
				suspects = append(suspects, suspect{column, c.block.Place})
			}
		}
	}
	rows := cursors[0].block.Rows
	if suspects == nil {
		for len(g.all) < rows {
			g.all = append(g.all, len(g.all))
		}
		return g.all[:rows], nil
	}
	g.kept = g.kept[:0]
	for row := range rows {
		complete := true
		for _, c := range suspects {
			switch {
			case c.Missing(row) && !drop:
				return nil, fmt.Errorf("%s, column %q: the value is missing%s", c.place(row), c.Name, adviseOnGap(c.Column))
			case c.Missing(row):
				if complete = false; g.first == "" {
					g.first = fmt.Sprintf("%s, column %q", c.place(row), c.Name)
				}
			case c.Kind != dataset.Text && math.IsInf(c.Re[row], 0), c.Kind == dataset.Complex && math.IsInf(c.Im[row], 0):
				return nil, fmt.Errorf("%s, column %q: %s is infinite; correct the value or remove the row", c.place(row), c.Name, spell(c.Column, row))
			}
		}
		if complete {
			g.kept = append(g.kept, row)
		} else {
			g.rows++
		}
	}
	return g.kept, nil
}

func adviseOnGap(c *dataset.Column) string {
	gaps := 0
	for row := range c.Len() {
		if c.Missing(row) {
			gaps++
		}
	}
	advice := "; fill it in, or leave out such rows with --drop-missing"
	if 2*gaps > c.Len() {
		advice = ", as most of the column's are; leave the column out with --ignore, or choose the columns with --inputs and --target"
	}
	if c.Kind == dataset.Text {
		advice += "; if a mark such as NA is a label here, name the column in --categories"
	}
	return advice
}

// surelyFinite is false for values that are not all finite, and for some that are only huge.
func surelyFinite(values []float64) bool { return simd.Dot(values, values) <= math.MaxFloat64 }
