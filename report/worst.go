package report

import (
	"cmp"
	"fmt"
	"math/cmplx"
	"slices"
	"strings"
)

// worstRows lists the largest errors on each kind of row, the fairest first. Those after it start closed, unless they dominate the error.
func (r *report) worstRows() (sections []section) {
	for _, s := range slices.Backward(r.surveys) {
		out := section{Title: fmt.Sprintf("Largest errors on %s rows", s.role), Folded: s != r.fairest(), Columns: 1}
		if r.Classes() != nil {
			out.Tables = []table{r.wrongLabels(s)}
		} else {
			out.Tables = []table{r.largestMisses(s)}
			c := r.checkOutliersOf(s)
			out.Folded = out.Folded && (c == nil || !c.Warning)
		}
		out.Text = fmt.Sprintf("The worst of all %s.", count(s.Rows, s.role+" row"))
		if out.Tables[0].Rows == nil {
			out.Text, out.Tables = fmt.Sprintf("Every one of the %s rows has the right label.", s.role), nil
		}
		sections = append(sections, out)
	}
	return sections
}

func (s *survey) placeOf(e example) string {
	return clip(strings.Replace(e.place, s.path, s.name, 1), 120)
}

// worstTarget returns the one that a row misses by most, for its spread.
func (r *report) worstTarget(e example) column {
	return slices.MaxFunc(r.targets, func(a, b column) int {
		return cmp.Compare(cmplx.Abs(a.miss(e))/a.spread, cmplx.Abs(b.miss(e))/b.spread)
	})
}

func (r *report) largestMisses(s *survey) table {
	t := table{Head: []string{"Row", "Target", "Actual", "Predicted", "Residual"}}
	for _, e := range s.worst {
		c := r.worstTarget(e)
		t.Rows = append(t.Rows, cells(s.placeOf(e), c.Name, c.spell(c.value(e.actual), 6), c.spell(c.value(e.predicted), 6), c.spellMiss(c.miss(e), 3)))
	}
	return t
}

func (r *report) wrongLabels(s *survey) table {
	t := table{Head: []string{"Row", "Actual", "Predicted", "Lead of that label"}}
	for _, e := range s.worst {
		actual, given := int(e.actual[0]), slices.Index(e.predicted, slices.Max(e.predicted))
		if given != actual {
			t.Rows = append(t.Rows, cells(s.placeOf(e), r.class(actual), r.class(given), fmt.Sprintf("%.2f", e.loss)))
		}
	}
	return t
}
