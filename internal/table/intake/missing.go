package intake

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// gaps finds and counts the rows that have a missing value.
type gaps struct {
	rows  int
	first string // the place of the first
	// counts has the missing cells of each column that has any.
	counts map[string]int
	kept   []int
	all    []int // 0, 1, 2, ...
}

// A doubtful column may have a value that is missing or infinite.
type doubtful struct {
	*dataset.Column
	columnRole
	place func(int) string
	gaps  int
}

func findDoubtful(cursors []*cursor) (found []doubtful) {
	for _, c := range cursors {
		for i := range c.columns {
			if column := &c.columns[i]; !surelyFinite(column.Re) || !surelyFinite(column.Im) || slices.Contains(column.Text, "") {
				found = append(found, doubtful{Column: column, columnRole: c.roles[i], place: c.block.Place})
			}
		}
	}
	return found
}

// find returns the rows to keep of the cursors' blocks, which are the complete ones if drop is set.
// An infinite value is an error. Unless drop is set, so is a missing one in a column that takes no gaps.
func (g *gaps) find(cursors []*cursor, drop bool) ([]int, error) {
	suspects, rows := findDoubtful(cursors), cursors[0].block.Rows
	if suspects == nil {
		for len(g.all) < rows {
			g.all = append(g.all, len(g.all))
		}
		return g.all[:rows], nil
	}
	g.kept = g.kept[:0]
	for row := range rows {
		complete := true
		for i := range suspects {
			switch c := &suspects[i]; {
			case c.Missing(row) && !drop && !c.takesGaps:
				return nil, c.refuseGap(row)
			case c.Missing(row):
				complete = false
				c.gaps++
				if g.first == "" {
					g.first, g.counts = fmt.Sprintf("%s, column %q", c.place(row), c.Name), map[string]int{}
				}
			case c.Kind != dataset.Text && math.IsInf(c.Re[row], 0), c.Kind == dataset.Complex && math.IsInf(c.Im[row], 0):
				return nil, fmt.Errorf("%s, column %q: %s is infinite; correct the value or remove the row", c.place(row), c.Name, spell(c.Column, row))
			}
		}
		if complete || !drop {
			g.kept = append(g.kept, row)
		}
		if !complete {
			g.rows++
		}
	}
	for _, c := range suspects {
		if c.gaps > 0 {
			g.counts[c.Name] += c.gaps
		}
	}
	return g.kept, nil
}

// commonest lists the columns that have gaps, those with the most first.
func (g *gaps) commonest() []string {
	return slices.SortedFunc(maps.Keys(g.counts), func(a, b string) int { return cmp.Or(g.counts[b]-g.counts[a], cmp.Compare(a, b)) })
}

// note counts the gaps that were kept among so many rows of a source.
func (g *gaps) note(source string, rows int) string {
	const shown = 6
	names := g.commonest()
	var counts []string
	for _, name := range names[:min(shown, len(names))] {
		counts = append(counts, fmt.Sprintf("%q in %d", name, g.counts[name]))
	}
	if len(names) > shown {
		counts = append(counts, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return fmt.Sprintf("%s: missing inputs are modelled in %d of %d rows: %s", source, g.rows, rows, strings.Join(counts, ", "))
}

func (c *doubtful) refuseGap(row int) error {
	if c.isInput {
		return fmt.Errorf("%s, column %q: the value is missing, and the model takes no gaps in this input, as it had none in training; "+
			"fill it in, or leave out such rows with --drop-missing", c.place(row), c.Name)
	}
	return fmt.Errorf("%s, column %q: the value is missing%s", c.place(row), c.Name, adviseOnGap(c.Column))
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
