package instant

import (
	"cmp"
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

const (
	// maxWidth bounds a layer's Width, whose square is the size of its sums.
	maxWidth = 8192
	// Past maxLinear planes of features, linear terms would cost more than all the units.
	maxLinear = 2048

	// Unasked, a layer has at most usualUnits, or a classifier's twice that. It has fewer, down to fewestUnits, if summing
	// would take more than usualWork multiplications or the model hold more than usualWeights.
	usualUnits, fewestUnits = 2048, 256
	usualWork, usualWeights = 2e11, 1 << 22
)

// blankLayer returns the problem's layer without any units, and the most that it may gain.
func blankLayer(p *search.Problem) (l Layer, top int, err error) {
	f := p.Rows.Field
	l = Layer{Field: f, Features: p.Rows.Features(), Outputs: p.Rows.Outputs(), Kind: cmp.Or(p.Unit, network.Tanh), Linear: true}
	if onlyLinear := p.Exactly && p.MaxUnits == 0; !onlyLinear {
		l.Linear = (p.MaxUnits == 0 || f.Len(l.Features) <= maxLinear) && (p.MaxParams == 0 || l.params(0) <= p.MaxParams)
	}
	if p.Exactly {
		return l, p.MaxUnits, l.checkRoom(p.MaxUnits)
	}
	work := int(math.Sqrt(2*usualWork/float64(p.Total))) / fewestUnits * fewestUnits
	useful := max(p.Total, firstUnits/2)
	if p.KeepState {
		useful = max(useful, spareUnits)
	}
	usual := usualUnits
	if p.Classes != nil && !p.KeepState { // the noise of a finite layer is what flips the closest calls
		usual *= 2
	}
	top = min(f.Count(min(usual, max(fewestUnits, work))), useful, usualWeights/f.Len(1+l.Features+4*l.Outputs))
	if p.MaxUnits >= 0 {
		top = min(top, p.MaxUnits)
	}
	if l.Features == 0 {
		top = 0
	}
	return l, l.affordable(min(top, max(0, l.room())), p.MaxParams), l.checkRoom(0)
}

// params returns the number of parameters in a stair.
func (l Layer) params(units int) int {
	return l.terms()*l.Field.Len(l.Outputs) + units*l.hidden().UnitParams(l.Outputs)
}

// affordable returns the most units, up to top, within a limit on parameters, which is 0 for none.
func (l Layer) affordable(top, params int) int {
	if params == 0 {
		return top
	}
	return min(top, max(0, params-l.params(0))/(l.params(1)-l.params(0)))
}

// room returns the most units that the layer can have.
func (l Layer) room() int {
	return min(l.Field.Count(maxWidth), spec.MaxWeights/(1+l.Features)) - l.terms() - l.Outputs
}

func (l Layer) checkRoom(units int) error {
	switch room := l.room(); {
	case room < 0:
		return search.Refuse("%d features and %d outputs are too many for method instant, which has room for %d in all; leave some out",
			l.Features, l.Outputs, l.terms()+l.Outputs+room)
	case units > room:
		return search.Refuse("method instant has room for %d units on this data, not %d", room, units)
	}
	return nil
}

// sizeMargin is how much worse than the best a smaller stair may be, and still be chosen.
const sizeMargin = 1.01

// Reasons for a choice of size.
const (
	reasonAsked    = "that size was asked for"
	reasonHeldOut  = "it is the smallest within 1% of the lowest held-out error"
	reasonConstant = "nothing predicts held-out rows clearly better than the mean does"
)

// chooseRung returns the place of the best among rungs that start with the constant, given their held-out residuals.
func chooseRung(residuals []simd.Mat, specimens []int) (chosen int, reason string) {
	// Below this loss, rungs differ only by rounding.
	const rounding = 1e-26
	least := math.Inf(1)
	for _, r := range residuals {
		least = min(least, loss(r))
	}
	for loss(residuals[chosen]) > sizeMargin*least+rounding*loss(residuals[0]) {
		chosen++
	}
	// The best of many fits to noise is often a little better than the mean.
	if chosen == 0 || !clearlyBetter(residuals[chosen], residuals[0], specimens) {
		return 0, reasonConstant
	}
	return chosen, reasonHeldOut
}

// clearlyBetter reports whether one fit's gain over another is more than chance would give.
func clearlyBetter(residuals, others simd.Mat, specimens []int) bool {
	const standardErrors, plainShare = 2, 0.5
	if loss(residuals) < plainShare*loss(others) { // a few large targets would hide even this from the test below
		return true
	}
	byRow := columnSquares(others)
	simd.Axpy(byRow, -1, columnSquares(residuals))
	var gains []float64
	places := map[int]int{}
	for row, specimen := range specimens {
		if _, ok := places[specimen]; !ok {
			places[specimen], gains = len(gains), append(gains, 0)
		}
		gains[places[specimen]] += byRow[row]
	}
	mean := metric.Sum(gains) / float64(len(gains))
	return mean > standardErrors*standardError(gains)
}
