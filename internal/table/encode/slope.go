package encode

import (
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// CurveSlopes sets the first plane of each of a table's features that has a warp or knots to their slope.
// The planes are laid out as in Encode.
func (c *Coder) CurveSlopes(slopes, raw simd.Mat) {
	filled, workspace := c.imputer.fill(raw)
	defer workspace.release()
	for i := range c.features {
		feature := &c.features[i]
		if !isCurved(feature) || !isQuantity(feature.Part) {
			continue
		}
		c.scale(slopes, 1+i, c.Inputs, filled, &feature.Scaling, feature.Values)
		plane := slopes.Row(c.Field.Len(1 + i))
		for row, u := range plane {
			plane[row] = curveSlope(u, feature)
		}
	}
}

func isCurved(feature *spec.Feature) bool { return feature.Warp != nil || feature.Knots != nil }

func curveSlope(u float64, feature *spec.Feature) float64 {
	slope := 1.0
	if warp := feature.Warp; warp != nil {
		g := unscaledWarp(u, warp.Power)
		slope /= warp.Scale * math.Hypot(1, u)
		if warp.Power != 0 {
			slope *= warp.Power * g
		}
		u = (g - warp.Center) / warp.Scale
	}
	if knots := feature.Knots; knots != nil {
		if u < knots.From[0] || u > knots.From[len(knots.From)-1] {
			return 0
		}
		slope *= knots.Slope(segment(knots.From, u))
	}
	return slope
}

// AddThroughFeatures turns a gradient by the features, which it may overwrite, into one by the inputs. Slopes is from CurveSlopes.
func (c *Coder) AddThroughFeatures(byInputs, byFeatures, slopes simd.Mat) {
	for i := range c.features {
		feature := &c.features[i]
		if !isQuantity(feature.Part) {
			continue
		}
		from, to := c.Field.Planes(byFeatures, 1+i, 1), c.Inputs.Planes(byInputs, feature.Column)
		switch feature.Part {
		case spec.Re:
			to = to.RowRange(0, 1)
		case spec.Im:
			to = to.RowRange(1, 1)
		}
		if isCurved(feature) {
			network.Weigh(from, slopes.Row(c.Field.Len(1+i)))
		}
		to.AddScaled(1/feature.Scale, from)
	}
}

// LinkSlope replaces each y with the slope of a link there.
func LinkSlope(y []float64, link spec.Link) {
	switch link {
	case spec.Exp:
		simd.Exp(y)
	case spec.Square:
		simd.Scale(y, 2, y)
	default:
		simd.Affine(y, y, 0, 0, 1)
	}
}

// Spread returns how far a prediction moves, in its target's units, when its sum goes from 0 to 1.
func Spread(output spec.Output) float64 {
	if output.Link == "" {
		return output.Scale
	}
	ends := []float64{output.Center[0], output.Center[0] + output.Scale}
	Link(ends, output.Link)
	return math.Abs(ends[1] - ends[0])
}
