package export

import (
	"math"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
)

func TestASimulationInDoublePrecisionPredictsAsTheLibraryDoes(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		n, err := lower(c.Model.Spec(), Options{})
		if err != nil {
			t.Fatal(err)
		}
		s, want := simulation{n, inDouble}, make([]float64, n.OutputWidth)
		for x := range slices.Chunk(c.X, n.InputWidth) {
			if n.Len("draw_weight") > 0 && x[len(x)-1] < 0 { // a simulation does not average
				continue
			}
			got := s.outputs(s.features(x))
			for k, output := range n.Model.Outputs {
				encode.Link(got[n.parts[k][0]:][:1], output.Link)
			}
			if n.Model.HasProbabilities() {
				loss.Softmax(simd.Dense(len(got), 1, got))
			}
			near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-10*max(1, math.Abs(b)) }
			if err := c.Model.Predict(want, x); err != nil || !slices.EqualFunc(got, want, near) {
				t.Errorf("%s: got %v, want %v (error: %v)", c.Name, got, want, err)
			}
		}
	}
}
