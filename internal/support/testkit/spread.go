package testkit

import (
	"slices"

	"github.com/newel-ml/newel/spec"
)

// withRadii gives a model's last stair one interval for all rows, as a version 1 model has.
func withRadii(m *spec.Model) *spec.Model {
	held := &spec.HeldOut{Rows: 50, Coverage: []float64{0.5, 0.8, 0.95}}
	for t := range m.Targets {
		held.MSE, held.Radii = append(held.MSE, 1), append(held.Radii, []float64{0.1, 0.3, 0.7 + float64(t)})
	}
	m.Stairs[len(m.Stairs)-1].HeldOut = held
	return m
}

// withSpread gives it an interval for each row, with curves of every place. Random rows lie both inside and outside its box.
func withSpread(m *spec.Model) {
	held, b := withRadii(m).Stairs[len(m.Stairs)-1].HeldOut, newBuilder(false)
	m.Spread = &spec.Spread{Reach: 0.2}
	curve := func(place int) spec.Curve {
		return spec.Curve{Place: place, Knots: *b.knots(4, -0.5, 1.5), Missing: 0.3}
	}
	for place := range min(3, m.InputWidth()) {
		m.Spread.Axes = append(m.Spread.Axes, spec.Axis{Curve: curve(place), Half: 0.4})
	}
	m.Spread.Anchors = slices.Collect(slices.Chunk(b.normal(5*len(m.Spread.Axes), 0.3), len(m.Spread.Axes)))
	for t := range m.Targets {
		held.Bands, held.Powers = append(held.Bands, []float64{0.2, 0.4, 0.5 + float64(t)}), append(held.Powers, 0.25)
		target := spec.TargetSpread{Far: 0.1}
		for place := t; place <= m.InputWidth(); place++ {
			target.Noise = append(target.Noise, curve(place))
		}
		target.Unseen = []spec.Curve{{Place: m.InputWidth() - 1, From: []float64{-1, 0}, To: []float64{0.6, 0}}}
		m.Spread.Targets = append(m.Spread.Targets, target)
	}
}
