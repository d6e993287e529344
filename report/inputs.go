package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/spec"
)

// importance returns the stair that has the inputs' importance, which is the one that the fit chose, or nil. A lone input has nothing to share.
func (r *report) importance() *spec.Stair {
	if i := slices.IndexFunc(r.Stairs, func(s spec.Stair) bool { return s.Importance != nil }); i >= 0 && len(r.inputs) > 1 {
		return &r.Stairs[i]
	}
	return nil
}

func (r *report) importantFirst() []column {
	stair := r.importance()
	if stair == nil {
		return r.inputs
	}
	return slices.SortedStableFunc(slices.Values(r.inputs), func(a, b column) int { return cmp.Compare(stair.Importance[b.index], stair.Importance[a.index]) })
}

func (r *report) inputTable() table {
	t, stair := table{Title: "Inputs", Class: "scrolls", Head: []string{"Input", "Training range"}}, r.importance()
	if stair != nil {
		t.Head, t.Note = append(t.Head, "Importance"), "Importance is an input's share in the variance of the predictions: its total Sobol index, scaled so that all add up to 100%."
		if r.Version == 1 {
			t.Note = "Importance is an input's share in how far the predictions move when it alone is shuffled."
		}
		if stair.Units != r.Chosen {
			t.Note += fmt.Sprintf(" It is that of the stair that the fit chose (%s).", r.sizeOf(stair))
		}
	}
	if len(r.inputs) > mostTableRows {
		t.Note += fmt.Sprintf(" These are the first %d of %s.", mostTableRows, grouped(len(r.inputs)))
	}
	for _, input := range r.importantFirst()[:min(len(r.inputs), mostTableRows)] {
		row := cells(input.Name, input.trainingRange())
		if stair != nil {
			share := stair.Importance[input.index]
			row = append(row, cell{fmt.Sprintf("%.0f%%", 100*share), "bar", share / cmp.Or(slices.Max(stair.Importance), 1)})
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
