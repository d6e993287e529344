package instant

import (
	"cmp"
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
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
	if p.Loss.Shares != nil && !p.KeepState { // the noise of a finite layer is what flips the closest calls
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

const reasonAsked = "that size was asked for"

// choose gives stairs that start with the constant their held-out errors, and returns the place of the best.
// Its ridge leaves a wide layer with an unknown number of free parameters, so only held-out rows count.
func choose(p *search.Problem, plan *validate.Plan, stairs []search.Stair, residuals []simd.Mat) int {
	const rounding = 1e-26 // below this share of the variance, errors differ only by rounding
	measured := parallel.Map(p.Pool, len(stairs), func(i int) search.Measured {
		m := p.Judge(plan, stairs[i], residuals[i])
		stairs[i] = m.Stair
		return m
	})
	return search.Choose(plan, measured, validate.Rule{Exact: rounding * measured[0].Loss}).Chosen
}
