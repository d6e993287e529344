package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
)

// A Spread gives each row an interval of its own. Before any link, target t's is the prediction give or take
//
//	hypot(band · exp(power · noise), z · sqrt(unseen + (Far · min(distance³, MaxFar))²))
//
// The band and the power are the stair's, and z is the normal distribution's radius at that probability.
// Noise is the sum of the target's Noise curves, and unseen that of its Unseen ones.
//
// The axes place a row in a box that holds the training rows. Its distance is the hypotenuse of two lengths:
// from the row to the box, and from there to the nearest anchor, less Reach. Missing numbers count in neither.
type Spread struct {
	Axes    []Axis         `json:"axes,omitempty"`
	Anchors [][]float64    `json:"anchors,omitempty"`
	Reach   float64        `json:"reach,omitempty"`
	Targets []TargetSpread `json:"targets"`
}

// MaxFar bounds how far the interval of a distant row widens, in standard deviations of its target.
const MaxFar = 6

// maxAxes and maxCurves bound the work for a row.
const maxAxes, maxAnchors, maxCurves = 64, 256, 256

// An Axis is a coordinate, which is within Half of 0 on the training rows.
type Axis struct {
	Curve
	Half float64 `json:"half"`
}

// A TargetSpread is one target's part of a [Spread].
type TargetSpread struct {
	Noise  []Curve `json:"noise,omitempty"`
	Unseen []Curve `json:"unseen,omitempty"`
	Far    float64 `json:"far"`
}

// A Curve is a function of one number in a row of inputs, where a complex input has two and a category has its level's.
type Curve struct {
	// Place counts those from 0. One past the last is the target's prediction, or if that is complex its modulus.
	Place int `json:"place"`
	Knots
	// Missing is its value where the number is missing. A category has a level for that.
	Missing float64 `json:"missing,omitempty"`
}

// InputWidth returns the numbers in a row of inputs.
func (m *Model) InputWidth() (width int) {
	for _, domain := range m.Inputs {
		width += max(1, len(domain.Low))
	}
	return width
}

// BandsOf returns a target's band at each coverage, and the power of its noise.
func (h *HeldOut) BandsOf(target int) (bands []float64, power float64) {
	if h.Bands == nil {
		return h.Radii[target], 0
	}
	return h.Bands[target], h.Powers[target]
}

func (m *Model) checkSpread() error {
	s := m.Spread
	switch {
	case s == nil && slices.ContainsFunc(m.Stairs, func(s Stair) bool { return s.HeldOut != nil && s.HeldOut.Bands != nil }):
		return errors.New("it has bands, but no spread")
	case s == nil:
		return nil
	case m.Signal != nil || m.Classes() != nil || len(s.Targets) != len(m.Targets):
		return errors.New("its spread does not match its targets")
	case len(s.Axes) > maxAxes || len(s.Anchors) > maxAnchors:
		return fmt.Errorf("its spread has more than %d axes or %d anchors", maxAxes, maxAnchors)
	case slices.ContainsFunc(s.Anchors, func(anchor []float64) bool { return len(anchor) != len(s.Axes) }):
		return errors.New("its anchors do not match its axes")
	case (len(s.Anchors) == 0) != (len(s.Axes) == 0):
		return errors.New("its spread has axes or anchors, but not both")
	}
	width := m.InputWidth()
	checkTarget := func(_ int, t TargetSpread) error {
		if len(t.Noise)+len(t.Unseen) > maxCurves || !network.Finite(t.Far) {
			return fmt.Errorf("it has more than %d curves, or a size that is not finite", maxCurves)
		}
		if slices.ContainsFunc(t.Unseen, func(c Curve) bool { return slices.Min(append([]float64{c.Missing}, c.To...)) < 0 }) {
			return errors.New("it has a negative variance")
		}
		return each("curve", slices.Concat(t.Noise, t.Unseen), func(_ int, c Curve) error { return c.check(width + 1) })
	}
	checkAxis := func(_ int, a Axis) error {
		if a.Half < 0 {
			return errors.New("its width is negative")
		}
		return a.check(width)
	}
	return cmp.Or(each("axis", s.Axes, checkAxis), each("spread", s.Targets, checkTarget))
}

func (c Curve) check(places int) error {
	if c.Place < 0 || c.Place >= places || len(c.From) > MaxKnots || !c.Rise() {
		return fmt.Errorf("it should read one of %d places, through 2 to %d knots that rise", places, MaxKnots)
	}
	return nil
}
