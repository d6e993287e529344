package predict_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

func TestOneWildRowDoesNotTakeAllTheImportance(t *testing.T) {
	const rows = 2000
	domain, unscaled := spec.Domain{Low: []float64{-3}, High: []float64{3}}, spec.Scaling{Scale: 1}
	field := dataset.Field{Kind: dataset.Real}
	m := &spec.Model{
		Schema: dataset.Schema{Inputs: []dataset.Field{field, field}, Targets: []dataset.Field{field}},
		Inputs: []spec.Domain{domain, domain}, Targets: []spec.Domain{domain},
		Features: []spec.Feature{{Scaling: unscaled}, {Column: 1, Scale: 1}}, Outputs: []spec.Output{{Scaling: unscaled}},
		Bases:  []spec.Basis{{Kind: string(network.Linear), Reads: []int{1}}, {Kind: string(network.Linear), Reads: []int{2}}},
		Stairs: []spec.Stair{{Bases: []int{0, 1}, Out: []float64{1, 0.1}}},
	}
	random, inputs := rand.New(rand.NewPCG(0, 0)), simd.NewMat(2, rows)
	for row := range rows {
		inputs.Set(0, row, random.NormFloat64())
		inputs.Set(1, row, random.NormFloat64())
	}
	inputs.Set(1, 7, math.MaxFloat64)
	if got := predict.New(m, 0).Importance(inputs, parallel.NewPool(1)); !(got[0] > 0.9) {
		t.Errorf("got %.3f, and the first input has 99%% on the other rows", got)
	}
}
