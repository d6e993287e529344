package race

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

func TestTheSlowestAliasIsTheSameOnTheLattice(t *testing.T) {
	values := []float64{-0.7, -0.2, 0.3, 1.3}
	rows := network.NewRows(network.Complex, 1, 1, len(values))
	copy(rows.X.Row(2), values)
	for kind, f := range map[network.Kind]func(complex128) complex128{
		network.Tanh: cmplx.Tanh, network.Exp: cmplx.Exp, network.Sigmoid: func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) },
	} {
		fast := varpro.Net{Layer: network.NewLayer(network.Complex, kind, []int{0, 1}, []float64{0.1, 0.2, 0.3, 40})}
		slow, changed := unalias(fast, findLattices(rows))
		if !changed || math.Abs(slow.Weights[3]) > 2*math.Pi {
			t.Errorf("%s: weights %v", kind, slow.Weights)
		}
		at := func(w []float64, x float64) complex128 { return f(complex(w[0]+w[2]*x, w[1]+w[3]*x)) }
		for _, x := range values {
			if cmplx.Abs(at(slow.Weights, x)-at(fast.Weights, x)) > 1e-12 {
				t.Errorf("%s differs at %g", kind, x)
			}
		}
	}
	if rows.X.Set(2, 3, 1.43); findLattices(rows) != nil {
		t.Error("uneven values are no lattice")
	}
}
