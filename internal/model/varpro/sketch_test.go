package varpro

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// nearTeacher returns many rows that a net of three units fits exactly, and a net near that one. Only one row in so many has the last input.
func nearTeacher(rarity int) (*Data, Net) {
	const inputs, units = 5, 3
	x := &fixture{random: rand.New(rand.NewPCG(1, 2)), rows: network.NewRows(network.Real, inputs, 1, 20_000)}
	x.noise(x.rows.X.Data)
	network.SetConstant(network.Real, x.rows.X)
	weights := x.noise(make([]float64, units*(1+inputs)))
	for row := range x.rows.Len() {
		if row%rarity > 0 {
			x.rows.X.Set(inputs, row, 0)
		}
		for unit := range units {
			sum := 0.0
			for i, w := range weights[unit*(1+inputs):][:1+inputs] {
				sum += w * x.rows.X.At(i, row)
			}
			x.rows.Y.Add(0, row, math.Tanh(sum))
		}
	}
	data := NewData(x.rows, network.Affine(0), 0, 1+inputs)
	simd.Axpy(weights, 0.2, x.noise(make([]float64, len(weights))))
	return data, Net{Layer: data.Layer(network.Tanh, weights), Decay: data.Uniform(1e-20)}
}

func TestStepsFromASampleOfTheRowsEndAtTheOptimumOfThemAll(t *testing.T) {
	for _, rarity := range []int{1, 300, 5000} {
		data, net := nearTeacher(rarity)
		s := NewSolver(nil, 1e-6)
		if !s.Load(t.Context(), data, net) || s.sketchRows() == 0 {
			t.Fatal("the net overflows, or has too few rows to sample")
		}
		for range 12 {
			s.Step(nil)
		}
		if mse := s.Squares() / float64(data.Rows()); mse > 1e-20 {
			t.Errorf("with the last input in one row of %d, the MSE is %g", rarity, mse)
		}
	}
}
