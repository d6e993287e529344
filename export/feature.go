package export

import "github.com/newel-ml/newel/spec"

func (n *network) lowerFeatures() {
	var knots []*spec.Knots
	for _, number := range n.Model.Reads(n.stair()) {
		feature := n.Model.Features[number-1]
		if feature.Knots != nil {
			n.appendIndex("bent", n.Features)
			knots = append(knots, feature.Knots)
		}
		input := n.Inputs[feature.Column]
		sources := []int{input.At}
		switch {
		case feature.Part == spec.Missing:
			sources[0] = n.flags[feature.Column]
		case feature.Part == spec.Im:
			sources[0]++
		case !n.Model.IsReal(feature):
			sources = append(sources, input.At+1)
		}
		for part, source := range sources {
			n.planes[number] = append(n.planes[number], n.Features)
			n.lowerPlane(feature, part, source)
		}
	}
	if knots != nil {
		n.lowerKnots(knots)
	}
}

func (n *network) lowerPlane(feature spec.Feature, part, source int) {
	if n.Stream != nil {
		source += (n.Stream.History - feature.Lag) * n.InputWidth
	}
	n.appendIndex("source", source)
	n.append("center", feature.Center[part])
	n.append("gain", 1/feature.Scale)
	switch input := n.Inputs[feature.Column]; {
	case feature.Part == spec.Level && input.TakesUnseen():
		n.lowerIndicator(feature.Level, input.Shares[feature.Level])
	case feature.Part == spec.Level:
		n.lowerIndicator(feature.Level, 0)
	case feature.Values != nil:
		n.lowerLookup(input, 0, func(level int) float64 { return feature.Values[level] })
	case feature.Part == spec.Number && input.TakesUnseen():
		n.lowerLookup(input, spec.UnseenLevel, func(level int) float64 { return float64(level) })
	}
	if warp := feature.Warp; warp != nil {
		n.appendIndex("warped", n.Features)
		n.append("warp_center", warp.Center)
		n.append("warp_gain", 1/warp.Scale)
		if warp.Power != 0 {
			n.appendIndex("raised", n.Features)
			n.append("power", warp.Power)
		}
	}
	n.Features++
}

// lowerLookup makes the next feature a value for each of a category's levels.
func (n *network) lowerLookup(input column, ifUnseen float64, value func(level int) float64) {
	n.appendIndex("looked_up", n.Features)
	if n.TakesUnseen() {
		n.append("lookup", ifUnseen)
	}
	n.appendIndex("lookup_start", n.Len("lookup"))
	for level := range input.Levels {
		n.append("lookup", value(level))
	}
}

// lowerKnots gives every bent feature as many knots, by repeating its last. The slope from the last on is 0.
func (n *network) lowerKnots(all []*spec.Knots) {
	for _, knots := range all {
		n.Knots = max(n.Knots, len(knots.From))
	}
	from := n.newTable("knot_from", len(all), n.Knots)
	to := n.newTable("knot_to", len(all), n.Knots)
	slope := n.newTable("knot_slope", len(all), n.Knots)
	for i, knots := range all {
		last := len(knots.From) - 1
		for k := range n.Knots {
			from.at(i).values[k] = knots.From[min(k, last)]
			to.at(i).values[k] = knots.To[min(k, last)]
			if k < last {
				slope.at(i).values[k] = knots.Slope(k)
			}
		}
	}
}
