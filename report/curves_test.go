package report

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
)

func TestTheAreaUnderTheROCCurveIsTheShareOfPairsInOrder(t *testing.T) {
	random, s := rand.New(rand.NewPCG(0, 0)), new(survey)
	for row := range 1000 {
		class := float64(row % 4 / 3)
		score := math.Round(10*(class+random.NormFloat64())) / 10 // with ties
		s.sample = append(s.sample, example{predicted: []float64{-score, score}, actual: []float64{class}, weight: 1 + random.Float64()})
	}
	var inOrder, pairs float64
	for _, a := range s.sample {
		for _, b := range s.sample {
			if a.actual[0] <= b.actual[0] {
				continue
			}
			pairs += a.weight * b.weight
			if a.predicted[1] > b.predicted[1] {
				inOrder += a.weight * b.weight
			} else if a.predicted[1] == b.predicted[1] {
				inOrder += a.weight * b.weight / 2
			}
		}
	}
	r := &report{Model: &spec.Model{Bases: []spec.Basis{{Kind: "linear"}}}, stair: &spec.Stair{Bases: []int{0}}}
	curve := r.rocCurve(s, 1)
	if area := integrate.Trapezoidal(curve.X, curve.Y); math.Abs(area-inOrder/pairs) > 1e-3 {
		t.Errorf("the area is %g, want %g", area, inOrder/pairs)
	}
}

func TestAResponseCurvesBandIsTheInterval(t *testing.T) {
	const rows, noise = 1000, 0.1
	random := rand.New(rand.NewPCG(0, 0))
	columns := []dataset.Column{{Name: "a", Kind: dataset.Real}, {Name: "b", Kind: dataset.Real}, {Name: "y", Kind: dataset.Real}}
	for range rows {
		a, b := random.Float64(), random.Float64()
		for i, x := range []float64{a, b, 3*a + b + noise*random.NormFloat64()} {
			columns[i].Re = append(columns[i].Re, x)
		}
	}
	table, err := dataset.NewTable("rows", columns...)
	if err != nil {
		t.Fatal(err)
	}
	fit, err := newel.Fit(t.Context(), newel.Data{Source: table}, newel.Options{Units: new(0)})
	if err != nil {
		t.Fatal(err)
	}
	r := newReport(fit.Model, parallel.NewPool(1))
	if err := r.survey(t.Context(), Options{Train: newel.Data{Source: table}}); err != nil {
		t.Fatal(err)
	}
	sweeps, _ := r.sweeps(1)
	if err := r.run(sweeps[0], r.traces(r.targets[0])); err != nil {
		t.Fatal(err)
	}
	response := sweeps[0].responses[0]
	for i, a := range sweeps[0].x {
		centre := response.typical[i]
		below, above := centre-response.band[0][i], response.band[1][i]-centre
		if math.Abs(centre-3*a-0.5) > 0.1 || math.Abs(below/noise-1.96) > 0.2 || math.Abs(above/noise-1.96) > 0.2 {
			t.Errorf("at %g the curve is %g, with %g below and %g above", a, centre, below, above)
		}
	}
}
