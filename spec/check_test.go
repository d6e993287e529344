package spec_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

func TestCheckNamesDamageToFeaturesLinksAndKernelUnits(t *testing.T) {
	cases := testkit.Cases(t)
	// In the complex model, feature 2 is complex, input 4 is text, and the last basis is a kernel unit.
	const complexes, classes = "complexkernels", "kernelclasses"
	feature := func(f spec.Feature) func(*spec.Model) {
		f.Scale = 1
		return func(m *spec.Model) { m.Features[0] = f }
	}
	knots := func(from, to []float64) func(*spec.Model) {
		return feature(spec.Feature{Knots: &spec.Knots{From: from, To: to}})
	}
	kernel := func(weights int, reads ...int) func(*spec.Model) {
		return func(m *spec.Model) {
			last := &m.Bases[len(m.Bases)-1]
			last.Reads, last.Weights = reads, make([]float64, weights)
		}
	}
	two, many, number := []float64{0, 1}, make([]float64, spec.MaxKnots+1), spec.Scaling{Column: 4, Part: spec.Number}
	for i, c := range []struct {
		model  string
		damage func(*spec.Model)
		want   string
	}{
		{complexes, func(m *spec.Model) { m.Features[1].Warp = &spec.Warp{Scale: 1} }, "can have no warp or knots"},
		{complexes, func(m *spec.Model) { m.Features[1].Knots = &spec.Knots{From: two, To: two} }, "can have no warp or knots"},
		{complexes, feature(spec.Feature{Warp: &spec.Warp{}}), "warp has no scale"},
		{complexes, feature(spec.Feature{Warp: &spec.Warp{Scale: 1e-320}}), "warp has no scale"},
		{complexes, feature(spec.Feature{Warp: &spec.Warp{Scale: 1, Power: math.NaN()}}), "not finite"},
		{complexes, knots(nil, nil), "two or more"},
		{complexes, knots(two[:1], two[:1]), "two or more"},
		{complexes, knots(two, two[:1]), "a value for each"},
		{complexes, knots([]float64{1, 1}, two), "that rise"},
		{complexes, knots([]float64{1, 0}, two), "that rise"},
		{complexes, knots([]float64{0, 1e-320}, two), "finite slopes"},
		{complexes, knots([]float64{-1e308, 1e308}, two), "finite slopes"},
		{complexes, knots(many, many), "more than 256 knots"},
		{complexes, feature(spec.Feature{Part: spec.Number}), "no such part"},
		{complexes, feature(spec.Feature{Values: two}), "do not match the levels"},
		{complexes, feature(spec.Feature{Scaling: number, Values: two}), "do not match the levels"},
		{complexes, feature(spec.Feature{Scaling: number, Values: []float64{}}), "do not match the levels"},
		{complexes, feature(spec.Feature{Scaling: number, Values: []float64{5: math.Inf(1)}}), "not finite"},
		{complexes, func(m *spec.Model) { m.Outputs[1].Link = "cube" }, `link "cube" is unknown`},
		{complexes, func(m *spec.Model) { m.Outputs[0].Link = spec.Exp }, "does not suit its target"},
		{classes, func(m *spec.Model) { m.Outputs[0].Link = spec.Exp }, "does not suit its target"},
		{classes, func(m *spec.Model) { m.Outputs[0].Link, m.Outputs[0].Column = spec.Exp, 7 }, "no column 7"},
		{"gaps", func(m *spec.Model) { m.Imputation = m.Imputation[:2] }, "nothing to fill them with"},
		{"gaps", func(m *spec.Model) { m.Imputation[2].Part = spec.Re }, "out of order"},
		{"gaps", func(m *spec.Model) { m.Imputation[0].Column = 9 }, "no column 9"},
		{"gaps", func(m *spec.Model) { m.Imputation[4].Column, m.Imputation[4].Part = 4, spec.Number }, "not a real number"},
		{"gaps", func(m *spec.Model) { m.Imputation[0].Log = true }, "its range is"},
		{"gaps", func(m *spec.Model) { m.Imputation[1].Loadings = two }, "as many finite loadings"},
		{"gaps", func(m *spec.Model) { m.Inputs[4].Shares = two }, "for each level"},
		{"gaps", func(m *spec.Model) { m.Inputs[4].Levels[2] = "oak" }, "no empty level"},
		{"gaps", func(m *spec.Model) { m.Targets[0].Gaps = true }, "a target has gaps"},
		{complexes, feature(spec.Feature{Part: spec.Missing}), "no such part"},
		{"gaps", feature(spec.Feature{Column: 4, Part: spec.Missing}), "no such part"},
		{complexes, kernel(0), "should read 1"},
		{complexes, kernel(2, 1), "1 features with 2 weights"},
		{complexes, kernel(1, 99), "feature outside"},
		{complexes, kernel(1, 0), "reads the constant or a complex feature"},
		{complexes, kernel(1, 2), "reads the constant or a complex feature"},
		{classes, kernel(99, slices.Repeat([]int{1}, 99)...), "more features than there are"},
	} {
		m := cases[slices.IndexFunc(cases, func(known testkit.Case) bool { return known.Name == c.model })].Model.Spec()
		c.damage(m)
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestTheSizeLimitCountsWhatKernelUnitsRead(t *testing.T) {
	const features = 5000
	for units, fits := range map[int]bool{3000: true, 9000: false} {
		m := testkit.Kernels(1, 1, "")
		m.Features = slices.Repeat(m.Features, features)
		m.Bases[0] = spec.Basis{Kind: string(network.Linear), Reads: []int{1}}
		m.Bases[1].Reads, m.Bases[1].Weights = network.Span(1, features/3), make([]float64, features/3)
		stair := &m.Stairs[0]
		stair.Bases = append(make([]int, features), slices.Repeat([]int{1}, units)...)
		stair.Out = make([]float64, len(stair.Bases))
		if err := m.Check(); (err == nil) != fits || !fits && !strings.Contains(err.Error(), "larger than the limit") {
			t.Errorf("%d kernel units beside %d linear terms: got %v", units, features, err)
		}
	}
}
