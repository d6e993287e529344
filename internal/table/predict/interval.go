package predict

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// A Coverage is a probability, as a place among those that a stair has radii for.
type Coverage struct {
	above int
	// below is the share of the one before.
	below float64
	// normal is the normal distribution's radius.
	normal float64
}

// Coverage fails unless the stair's held-out rows support intervals of a probability.
func (p *Predictor) Coverage(probability float64) (Coverage, error) {
	held := p.Stair.HeldOut
	switch {
	case p.Spec.Classes() != nil:
		return Coverage{}, errors.New("a classifier has no intervals; ask for its class scores")
	case held == nil || len(held.Coverage) == 0:
		return Coverage{}, errors.New("the model has no errors on held-out rows to make intervals from; " +
			"fit with the default method, or with validation data")
	}
	levels := held.Coverage
	if last := levels[len(levels)-1]; !(probability >= levels[0] && probability <= last) {
		return Coverage{}, fmt.Errorf("%d held-out rows support intervals from %g to %g, not %g", held.Rows, levels[0], last, probability)
	}
	above, exact := slices.BinarySearch(levels, probability)
	c := Coverage{above: above, normal: NormalRadius(levels[above])}
	if !exact {
		c.below = (levels[above] - probability) / (levels[above] - levels[above-1])
		c.normal -= c.below * (c.normal - NormalRadius(levels[above-1]))
	}
	return c, nil
}

// NormalRadius returns the distance from its mean within which a standard normal value lies with some probability.
func NormalRadius(probability float64) float64 { return math.Sqrt2 * math.Erfinv(probability) }

// of interpolates among values that go with the stair's coverages.
func (c Coverage) of(values []float64) float64 {
	return values[c.above] - c.below*(values[c.above]-values[max(0, c.above-1)])
}

// Radii returns each target's one radius for all rows.
func (p *Predictor) Radii(c Coverage) (radii []float64) {
	for _, known := range p.Stair.HeldOut.Radii {
		radii = append(radii, c.of(known))
	}
	return radii
}

// Intervals sets rows of bounds from rows of a table's inputs.
func (p *Predictor) Intervals(bounds, x []float64, c Coverage) error {
	return p.mapRows(bounds, x, 2*len(p.Spec.Targets), ChunkRows, func(w *workspace, results, raw simd.Mat) {
		w.predictions = w.predictions.Reuse(p.OutputWidth(), raw.Cols)
		p.average((*Predictor).predictChunk, w, w.predictions, raw)
		p.bound(w, results, w.predictions, raw, c)
	})
}

// Bounds sets two planes for each target, from raw planes of inputs and their predictions. They are the ends of a real target's interval.
// For a complex one they are 0 and a radius. A signal's bounds need no inputs.
func (p *Predictor) Bounds(bounds, predictions, raw simd.Mat, c Coverage) {
	w := p.workspaces.Get().(*workspace)
	defer p.workspaces.Put(w)
	p.bound(w, bounds, predictions, raw, c)
}

func (p *Predictor) bound(w *workspace, bounds, predictions, raw simd.Mat, c Coverage) {
	w.doubts = w.doubts.Reuse(3, bounds.Cols)
	if p.Spec.Spread != nil {
		p.setFarness(w, w.doubts.Row(0), raw)
	}
	for t := range p.Spec.Targets {
		own, low, high := p.Coder.Targets.Planes(predictions, t), bounds.Row(2*t), bounds.Row(2*t+1)
		bands, power := p.Stair.HeldOut.BandsOf(t)
		if p.Spec.Spread == nil {
			fill(high, c.of(bands))
		} else {
			SetSizes(low, own)
			setHalfWidths(high, w.doubts, &p.Spec.Spread.Targets[t], raw, low, [3]float64{c.of(bands), power, c.normal})
		}
		if own.Rows == 2 {
			clear(low)
			continue
		}
		link := p.outputs[t].Link
		if p.Stair.HeldOut.Bands == nil { // radii are in the target's own units
			link = ""
		}
		setEnds(low, high, own.Row(0), link)
	}
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

// setHalfWidths follows the formula of a [spec.Spread], given its band, power and z. The first plane of doubts has each row's farness, and two more are spare.
func setHalfWidths(halves []float64, doubts simd.Mat, s *spec.TargetSpread, raw simd.Mat, sizes []float64, numbers [3]float64) {
	band, power, z := numbers[0], numbers[1], numbers[2]
	far, values, variances := doubts.Row(0), doubts.Row(1), doubts.Row(2)
	clear(halves)
	for i := range s.Noise {
		SetCurve(values, &s.Noise[i], raw, sizes)
		simd.Axpy(halves, power, values)
	}
	simd.Exp(halves)
	simd.Scale(halves, band, halves)
	simd.Quadratic(variances, far, 0, 0, s.Far*s.Far)
	for i := range s.Unseen {
		SetCurve(values, &s.Unseen[i], raw, sizes)
		simd.Axpy(variances, 1, values)
	}
	for row, variance := range variances {
		if variance > 0 {
			halves[row] = math.Hypot(halves[row], z*math.Sqrt(variance))
		}
	}
}

// setEnds turns the half widths in high, which are before any link, into the two ends about each prediction.
func setEnds(low, high, predictions []float64, link spec.Link) {
	copy(low, predictions)
	if link != "" {
		encode.Unlink(low, low, link)
	}
	for row, centre := range low {
		low[row], high[row] = centre-high[row], centre+high[row]
		if link == spec.Square {
			low[row] = max(low[row], 0)
		}
	}
	encode.Link(low, link)
	encode.Link(high, link)
}
