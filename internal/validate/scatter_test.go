package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestAScatterFollowsABendFromFewRows(t *testing.T) {
	const rows, draws = 500, 30
	random, miss := rand.New(rand.NewPCG(3, 7)), 0.0
	truth := func(x float64) float64 { return 6 * x * (1 - x) }
	for range draws {
		x := drawn(rows, func(int) float64 { return random.Float64() })
		sizes := drawn(rows, func(row int) float64 { return math.Exp(truth(x[row])) * math.Abs(random.NormFloat64()) })
		gaps := drawn(rows, func(row int) float64 { return -truth(x[row]) })
		for _, c := range FitScatter(sizes, []Variable{NewVariable(0, x)}, network.Span(0, rows)).Curves {
			var line interp.PiecewiseLinear
			if err := line.Fit(c.From, c.To); err != nil {
				t.Fatal(err)
			}
			simd.Axpy(gaps, 1, drawn(rows, func(row int) float64 { return line.Predict(x[row]) }))
		}
		miss += stat.StdDev(gaps, nil) / draws
	}
	if miss > 0.065 {
		t.Errorf("the logarithm of the noise is missed by %g", miss)
	}
}

func TestBandsIgnoreCurvesThatDoNotSuitTheErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 7))
	sizes, noise := drawn(500, func(int) float64 { return random.ExpFloat64() }), drawn(500, func(int) float64 { return random.NormFloat64() })
	if bands, power := Bands(sizes, nil, noise); power != 0 || !slices.Equal(bands, Radii(sizes, nil)) {
		t.Errorf("got a power of %g", power)
	}
}
