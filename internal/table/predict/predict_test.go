package predict_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// passing returns a predictor whose sum is one feature of its three inputs: a logarithm, a square root and one with knots.
func passing(feature int, change func(*spec.Model)) *predict.Predictor {
	m := testkit.Kernels(3, 0, "")
	m.Bases[0] = spec.Basis{Kind: string(network.Linear), Reads: []int{feature}}
	m.Stairs[0].Out[0], m.Outputs[0].Scaling = 1, spec.Scaling{Scale: 1}
	change(m)
	return predict.New(m, m.Chosen)
}

func TestFeaturesAndLinksHaveTheirStatedValuesAndSlopes(t *testing.T) {
	logarithm := func(m *spec.Model) {
		m.Features[0].Warp = &spec.Warp{Center: math.Log(2 / m.Features[0].Scale), Scale: 1}
	}
	root := func(m *spec.Model) {
		m.Features[1].Warp = &spec.Warp{Scale: math.Sqrt(2 / m.Features[1].Scale), Power: 0.5}
	}
	bent := passing(3, func(m *spec.Model) {
		m.Features[2].Knots = &spec.Knots{From: []float64{0, 1, 3}, To: []float64{5, 7, 6}}
	})
	for i, c := range []struct {
		predictor       *predict.Predictor
		x, value, slope float64
	}{
		{passing(1, logarithm), 4, math.Log(4), 0.25}, {passing(2, root), 4, 2, 0.25},
		{passing(1, func(m *spec.Model) { logarithm(m); m.Outputs[0].Link = spec.Exp }), 4, 4, 1},
		{passing(2, func(m *spec.Model) { root(m); m.Outputs[0].Link = spec.Square }), 4, 4, 1},
		{bent, -1, 5, 0}, {bent, 0, 5, 2}, {bent, 0.5, 6, 2}, {bent, 1, 7, 2}, {bent, 2, 6.5, -0.5}, {bent, 3, 6, -0.5}, {bent, 4, 6, 0},
	} {
		x, y, dy := []float64{c.x, c.x, c.x}, []float64{0}, make([]float64, 3)
		if c.predictor.Rows(y, x) != nil || c.predictor.Derivative(dy, x) != nil {
			t.Fatalf("case %d was refused", i)
		}
		if slope := dy[0] + dy[1] + dy[2]; !(math.Abs(y[0]-c.value) <= 1e-13 && math.Abs(slope-c.slope) <= 1e-13) {
			t.Errorf("case %d: got %v with slope %v, want %v and %v", i, y[0], slope, c.value, c.slope)
		}
		if encoded := c.predictor.Coder.Features(); encoded != 1 {
			t.Errorf("case %d encodes %d features, but reads one", i, encoded)
		}
	}
}

func BenchmarkKernelModel(b *testing.B) {
	const rows = 2400
	for _, each := range []int{30, 1000} {
		m := testkit.Kernels(8, each, spec.Exp)
		p, x, y := predict.New(m, m.Chosen), encode.RandomRows(m, rows), make([]float64, rows)
		b.Run(fmt.Sprint(m.Chosen, " units"), func(b *testing.B) {
			for b.Loop() {
				_ = p.Rows(y, x) // random rows are valid
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
