package race

import (
	"math"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
)

func TestAPoleIsAmongTheRowsOnlyIfTheySurroundIt(t *testing.T) {
	rows := network.NewRows(network.Complex, 1, 1, 3)
	for row, x := range []complex128{0, 1, 1i} {
		network.Complex.SetSample(rows.X, 1, row, x)
	}
	for kind, pole := range map[network.Kind]float64{network.Sigmoid: -3 * math.Pi, network.Tanh: math.Pi / 2} {
		for at, want := range map[complex128]bool{0.3 + 0.3i: true, 0.6 + 0.6i: false, -0.1 + 0.5i: false} {
			bias := complex(0, pole) - 2*at
			unit := network.Basis{Kind: kind, Reads: []int{0, 1}, Weights: []float64{real(bias), imag(bias), 2, 0}}
			if got := hasPole(unit, rows); got != want {
				t.Errorf("%s with a pole at %v: got %v", kind, at, got)
			}
		}
	}
}
