package describe_test

import (
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

func TestBlocksCountsEachKindOfKernelUnit(t *testing.T) {
	var want []describe.Tally
	for _, kernel := range network.Kernels() {
		want = append(want, describe.Tally{Noun: string(kernel.Kind) + " kernel unit", Count: 1000})
	}
	if got := describe.Blocks(testkit.Kernels(2, 1000, "")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheTransformsThatAStairReadsAreNamed(t *testing.T) {
	const log, sqrt, asinh = describe.Log, describe.Sqrt, describe.Asinh
	for name, c := range map[string]struct {
		change func(*spec.Model)
		want   [3]describe.Transform
	}{
		"as it is":         {func(*spec.Model) {}, [3]describe.Transform{log, sqrt, log}},
		"a square":         {func(m *spec.Model) { m.Outputs[0].Link = spec.Square }, [3]describe.Transform{log, sqrt, sqrt}},
		"from 0":           {func(m *spec.Model) { m.Inputs[0].Low[0], m.Inputs[1].Low[0] = 0, 0 }, [3]describe.Transform{asinh, sqrt, log}},
		"a mild warp":      {func(m *spec.Model) { m.Features[0].Scale, m.Features[1].Scale = 1, 1 }, [3]describe.Transform{asinh, asinh, log}},
		"another power":    {func(m *spec.Model) { m.Features[1].Warp.Power = 2 }, [3]describe.Transform{log, asinh, log}},
		"a constant stair": {func(m *spec.Model) { m.Stairs[0].Bases = []int{0} }, [3]describe.Transform{"", "", log}},
	} {
		m := testkit.Kernels(2, 1, spec.Exp)
		c.change(m)
		if got := slices.Concat(describe.Transforms(m)); !slices.Equal(got, c.want[:]) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
