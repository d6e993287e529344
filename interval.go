package newel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Interval returns, for each target, the distance from a prediction within
// which the true value lies with the given probability. It comes from the errors
// on rows that the fit did not see, and holds for new rows that are like those.
func (m *Model) Interval(probability float64) ([]float64, error) {
	held := m.stair.HeldOut
	switch {
	case m.spec.Classes() != nil:
		return nil, errors.New("a classifier has no intervals; ask for its class scores")
	case held == nil || len(held.Coverage) == 0:
		return nil, errors.New("the model has no errors on held-out rows to make intervals from; fit with the default method, or with validation data")
	}
	levels := held.Coverage
	if last := levels[len(levels)-1]; !(probability >= levels[0] && probability <= last) {
		return nil, fmt.Errorf("%d held-out rows support intervals from %g to %g, not %g", held.Rows, levels[0], last, probability)
	}
	above, exact := slices.BinarySearch(levels, probability)
	radii := make([]float64, len(held.Radii))
	for t, known := range held.Radii {
		radii[t] = known[above]
		if !exact {
			radii[t] -= (known[above] - known[above-1]) * (levels[above] - probability) / (levels[above] - levels[above-1])
		}
	}
	return radii, nil
}

// intervalFields names a real target's two ends, or the radius of a complex target's disc.
func intervalFields(targets []dataset.Field) (fields []dataset.Field) {
	for _, target := range targets {
		suffixes := []string{"_low", "_high"}
		if target.Kind == dataset.Complex {
			suffixes = []string{"_radius"}
		}
		for _, suffix := range suffixes {
			fields = append(fields, dataset.Field{Name: target.Name + suffix, Kind: dataset.Real})
		}
	}
	return fields
}

func intervalColumns(targets []dataset.Field, predictions []dataset.Column, radii []float64) (columns []dataset.Column) {
	for t, radius := range radii {
		add := func(scale, offset float64) {
			values := make([]float64, len(predictions[t].Re))
			simd.Affine(values, predictions[t].Re, 0, scale, offset)
			columns = append(columns, dataset.Column{Re: values})
		}
		if targets[t].Kind == dataset.Complex {
			add(0, radius)
		} else {
			add(1, -radius)
			add(1, radius)
		}
	}
	return columns
}
