package intake

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/simd"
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
				return nil, fmt.Errorf("%s, column %q: the value is missing (empty or NaN); fill it in, or leave out such rows with --drop-missing",
					c.place(row), c.Name)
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

// surelyFinite is false for values that are not all finite, and for some that are only huge.
func surelyFinite(values []float64) bool { return simd.Dot(values, values) <= math.MaxFloat64 }

// A pile collects the rows that remain of several blocks into one batch.
type pile struct {
	columns []dataset.Column
	origins []origin
}

type origin struct {
	place func(int) string
	row   int
}

// add copies the given rows of the columns until the pile is full, and returns the rest.
func (p *pile) add(columns []dataset.Column, rows []int, place func(int) string) (rest []int) {
	if p.columns == nil {
		p.columns = make([]dataset.Column, len(columns))
	}
	have := len(p.origins)
	room := min(len(rows), dataset.BlockRows-have)
	rows, rest = rows[:room], rows[room:]
	for i, from := range columns {
		to := &p.columns[i]
		to.Field = from.Field
		to.Re, to.Im, to.Text = gather(to.Re, have, from.Re, rows), gather(to.Im, have, from.Im, rows), gather(to.Text, have, from.Text, rows)
	}
	for _, row := range rows {
		p.origins = append(p.origins, origin{place, row})
	}
	return rest
}

// gather puts the given rows of from after the first have values of to.
func gather[T any](to []T, have int, from []T, rows []int) []T {
	if from == nil {
		return nil
	}
	to = to[:have]
	for _, row := range rows {
		to = append(to, from[row])
	}
	return to
}

// take empties the pile. The columns are valid until the next add.
func (p *pile) take() (columns []dataset.Column, rows int, place func(int) string) {
	origins := p.origins
	p.origins = nil
	return p.columns, len(origins), func(row int) string { return origins[row].place(origins[row].row) }
}
