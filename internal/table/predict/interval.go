package predict

import (
	"errors"
	"fmt"
	"slices"
)

// Interval returns each target's radius at a probability, interpolated among those of the held-out rows.
func (p *Predictor) Interval(probability float64) ([]float64, error) {
	held := p.Stair.HeldOut
	switch {
	case p.Spec.Classes() != nil:
		return nil, errors.New("a classifier has no intervals; ask for its class scores")
	case held == nil || len(held.Coverage) == 0:
		return nil, errors.New("the model has no errors on held-out rows to make intervals from; " +
			"fit with the default method, or with validation data")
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
