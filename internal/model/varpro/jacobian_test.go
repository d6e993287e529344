package varpro

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestProductsByPairsAreTheJacobiansGramMatrix(t *testing.T) {
	const inputs, units = 13, 5
	x := &fixture{random: rand.New(rand.NewPCG(1, 2)), rows: network.NewRows(network.Real, inputs, 1, 3*blockRows+5), solver: NewSolver(nil, 0)}
	x.noise(x.rows.X.Data)
	x.data = NewData(x.rows, network.Affine(0), 0, 1+inputs)
	net := Net{Layer: x.data.Layer(network.Sine, x.noise(make([]float64, units*(1+inputs)))), Decay: x.data.Uniform(1)}
	if !x.solver.Load(t.Context(), x.data, net) || !pairsPay(units, 1+inputs) {
		t.Fatal("the net overflows, or is too small for pairs")
	}
	jacobian := simd.NewMat(len(net.Weights), x.rows.Len())
	for row := range x.rows.Len() {
		for i := range net.Weights {
			angle := 0.0
			for input, w := range net.Slice(i/(1+inputs), 1).Weights {
				angle += w * x.rows.X.At(input, row)
			}
			jacobian.Set(i, row, math.Cos(angle)*x.rows.X.At(net.input(i), row))
		}
	}
	_, gram := x.solver.jacobianProducts()
	for i := range gram.Rows {
		for j := i; j < gram.Cols; j++ {
			if want := simd.Dot(jacobian.Row(i), jacobian.Row(j)); math.Abs(gram.At(i, j)-want) > 1e-10 {
				t.Fatalf("element %d, %d is %v, want %v", i, j, gram.At(i, j), want)
			}
		}
	}
}
