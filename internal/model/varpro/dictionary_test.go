package varpro_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// The oracle is a Solver on terms that are summed row by row, with no use of delays and no updates.
func TestSubsetEndsWhereNoExchangeOfTermsHelps(t *testing.T) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		random, pool := rand.New(rand.NewPCG(1, uint64(f))), parallel.NewPool(2)
		record := network.NewRows(f, 1, 2, 120)
		for _, planes := range [][]float64{record.X.Data[f.Len(record.X.Stride):], record.Y.Data} {
			for i := range planes {
				planes[i] = random.NormFloat64()
			}
		}
		window := taps.Window{Field: f, Channels: 1, Lags: []int{-1, 0, 4}}
		rows := window.Rows(network.Rows{}, record, taps.Run{First: 4, Count: 30}, taps.Run{First: 50, Count: 1}, taps.Run{First: 70, Count: 40})
		terms := window.Terms(1)
		for i := range terms {
			terms[i].Stiffness = 1
		}
		dictionary, data := varpro.NewDictionary(t.Context(), pool, rows, []int{0, 30, 31}, terms), varpro.NewUnitData(rows, []int{1, 2})
		net := varpro.Net{Layer: data.Layer(network.Radial, []float64{0.5, -1, 0.3, 0.8}), Decay: data.Uniform(0.01)}
		loss := func(data *varpro.Data) float64 {
			s := varpro.NewSolver(pool, 1e-6)
			if !s.Load(t.Context(), data, net) {
				t.Fatal("overflow")
			}
			return s.Net().Loss
		}
		direct := func(places []int) float64 {
			var bases []network.Basis
			for _, place := range places {
				bases = append(bases, terms[place].Basis)
			}
			return loss(varpro.NewData(rows, bases, 1, 2))
		}
		subset := dictionary.Subset(t.Context(), data, net)
		subset.Resize(9, 0)
		subset.Resize(4, 0)
		chosen := subset.Terms()
		best := direct(chosen)
		if got := loss(data.WithTerms(rows, dictionary, chosen, nil)); len(chosen) != 4 || math.Abs(got/best-1) > 1e-9 {
			t.Fatalf("field %d: terms %v have a loss of %g by the dictionary, and %g directly", f, chosen, got, best)
		}
		for i := range chosen {
			for other := range terms {
				exchanged := slices.Clone(chosen)
				if exchanged[i] = other; !slices.Contains(chosen, other) && direct(exchanged) < best*(1-1e-9) {
					t.Errorf("field %d: %v is better than %v", f, exchanged, chosen)
				}
			}
		}
	}
}
