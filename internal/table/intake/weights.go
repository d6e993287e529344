package intake

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// A weight other than 0 lies within a factor of maxWeight of 1, so that sums of weighted squares stay finite.
const maxWeight = 1e100

// claimWeights takes the column of the rows' weights, unless its name is empty. Either source may have it.
func (e *Examples) claimWeights(name string, in, out *chooser) error {
	if name == "" {
		return nil
	}
	holder, feed := in, e.data
	if in.expand(name) == nil && out.expand(name) != nil {
		holder, feed = out, e.targetFeed()
	}
	columns := holder.expand(name)
	if len(columns) != 1 {
		return holder.unknown(name)
	}
	if holder.exact[columns[0]].Kind == dataset.Complex {
		return fmt.Errorf("%s, column %q is complex, so it holds no weights", holder.source.Name(), columns[0])
	}
	holder.claim(asIgnored, columns)
	field := dataset.Field{Name: columns[0], Kind: dataset.Real}
	e.weights = []binding{feed.bind(field, field)}
	return nil
}

// A weigher checks weights, and counts the rows that have none.
type weigher struct {
	weightless int
	kept       []int
}

// keep returns those of some rows whose weight is not 0.
func (w *weigher) keep(rows []int, weights *dataset.Column, place func(int) string) ([]int, error) {
	w.kept = w.kept[:0]
	for _, row := range rows {
		switch weight := weights.Re[row]; {
		case weight == 0:
			w.weightless++
		case math.IsNaN(weight):
			return nil, fmt.Errorf("%s, column %q: the weight is missing; fill it in", place(row), weights.Name)
		case weight < 1/maxWeight || weight > maxWeight:
			return nil, fmt.Errorf("%s, column %q: %g is no weight; give 0, or a number from %g to %g",
				place(row), weights.Name, weight, 1/maxWeight, maxWeight)
		default:
			w.kept = append(w.kept, row)
		}
	}
	return w.kept, nil
}

// tallyWeights notes the rows of no weight at the end of a scan, and fails if there are no others.
func (e *Examples) tallyWeights(rows int, w *weigher) error {
	if w.weightless == 0 {
		return nil
	}
	if w.weightless == rows {
		return fmt.Errorf("%s, column %q: every row has a weight of 0", e.Name(), e.weights[0].field.Name)
	}
	e.weightNote.Store(new(fmt.Sprintf("%d of %d rows have a weight of 0, and so count for nothing", w.weightless, rows)))
	return nil
}

// HasWeights reports whether the data has the column that its Weights name.
func (d Data) HasWeights() bool {
	return slices.ContainsFunc([]dataset.Source{d.Source, d.Targets}, func(s dataset.Source) bool {
		return s != nil && len(newChooser(s).expand(d.Weights)) == 1
	})
}
