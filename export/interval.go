package export

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// An interval is the tables of a stair's intervals, which follow the formula of a [spec.Spread]. Each name starts with spread_.
//
// The first curves are the axes. A row of ranges has where a target's noise curves start, where its unseen ones do, and where they end.
type interval struct {
	*network
	// Lowest and Highest are the probabilities that the held-out rows support.
	Lowest, Highest float64
	Reach, MaxFar   float64
}

// The forms of a target's interval.
const plainForm, expForm, squareForm, discForm = 0, 1, 2, 3

// lowerInterval returns nil if the stair has no intervals, or is a signal's.
func (n *network) lowerInterval() *interval {
	held := n.stair().HeldOut
	if held == nil || len(held.Coverage) == 0 || n.Stream != nil || n.Model.Classes() != nil {
		return nil
	}
	s := n.Model.Spread
	if s == nil {
		s = &spec.Spread{Targets: make([]spec.TargetSpread, len(n.Targets))}
	}
	v := &interval{network: &network{Inputs: n.Inputs}, Lowest: held.Coverage[0], Highest: slices.Max(held.Coverage), Reach: s.Reach, MaxFar: spec.MaxFar}
	for _, coverage := range held.Coverage {
		v.append("spread_coverage", coverage)
		v.append("spread_normal", predict.NormalRadius(coverage))
	}
	for _, axis := range s.Axes {
		v.lowerCurves(axis.Curve)
		v.append("spread_half", axis.Half)
	}
	if len(s.Axes) > 0 {
		v.newTable("spread_anchors", len(s.Anchors), len(s.Axes)).values = slices.Concat(s.Anchors...)
	}
	bands, ranges := v.newTable("spread_bands", len(s.Targets), len(held.Coverage)), &table{Name: "spread_ranges", Shape: []int{len(s.Targets), 3}, Index: true}
	for t, target := range s.Targets {
		own, power := held.BandsOf(t)
		copy(bands.at(t).values, own)
		v.append("spread_power", power)
		v.append("spread_far", target.Far)
		v.appendIndex("spread_output", n.parts[t][0])
		v.appendIndex("spread_form", n.form(t))
		ranges.values = append(ranges.values, v.lowerCurves(), v.lowerCurves(target.Noise...), v.lowerCurves(target.Unseen...))
	}
	if v.table("spread_place") != nil {
		v.appendIndex("spread_start", v.Len("spread_from"))
		v.Tables = append(v.Tables, ranges)
	}
	if n.Float {
		v.fitInFloat()
	}
	return v
}

// partner returns the other place of a complex input, which is missing if either is, or else the same place.
func (v *interval) partner(place int) int {
	for _, input := range v.Inputs {
		if input.IsComplex() && (place == input.At || place == input.At+1) {
			return 2*input.At + 1 - place
		}
	}
	return place
}

// missing returns a curve's value at NaN, which in a category is its empty level.
func (v *interval) missing(c spec.Curve) float64 {
	at := slices.IndexFunc(v.Inputs, func(input column) bool { return input.At == c.Place && input.Levels != nil })
	if at < 0 {
		return c.Missing
	}
	level := []float64{float64(v.Inputs[at].GapLevel())}
	encode.Bend(level, &c.Knots)
	return level[0]
}

func (n *network) form(target int) int {
	switch link := n.Model.Outputs[target].Link; {
	case n.Targets[target].IsComplex():
		return discForm
	case n.stair().HeldOut.Bands == nil || link == "":
		return plainForm
	case link == spec.Exp:
		return expForm
	}
	return squareForm
}

// lowerCurves adds some curves, and returns how many there now are.
func (v *interval) lowerCurves(curves ...spec.Curve) float64 {
	for _, c := range curves {
		v.appendIndex("spread_place", c.Place)
		v.appendIndex("spread_start", v.Len("spread_from"))
		v.appendIndex("spread_partner", v.partner(c.Place))
		v.append("spread_from", c.From...)
		v.append("spread_to", c.To...)
		v.append("spread_missing", v.missing(c))
	}
	return float64(v.Len("spread_place"))
}

// fitInFloat draws in what single precision cannot hold: an axis's outermost knots, or the variance of a huge target.
func (v *interval) fitInFloat() {
	for _, t := range v.Tables {
		for i, value := range t.values {
			t.values[i] = min(max(value, -math.MaxFloat32/4), math.MaxFloat32/4)
		}
	}
}
