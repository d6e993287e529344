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
		if feature.Part == spec.Im {
			sources[0]++
		} else if !n.Model.IsReal(feature) {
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
	if feature.Part == spec.Level {
		n.appendIndex("indicator", n.Features)
		n.append("level", float64(feature.Level))
	}
	if feature.Values != nil {
		n.appendIndex("looked_up", n.Features)
		n.appendIndex("lookup_start", n.Len("lookup"))
		n.append("lookup", feature.Values...)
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
