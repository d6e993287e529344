package newel_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

func TestAPowerLawIsLinearInLogarithms(t *testing.T) {
	law := func(x []float64) float64 { return 3 * math.Pow(0.1+x[0], 2.5) / math.Sqrt(0.2+x[1]) }
	random := rand.New(rand.NewPCG(1, 50))
	a, b := drawn(40, func(int) float64 { return random.Float64() }), drawn(40, func(int) float64 { return random.Float64() })
	data := tableData(t, dataset.Reals("a", drawn(40, func(i int) float64 { return 0.1 + a[i] })),
		dataset.Reals("b", drawn(40, func(i int) float64 { return 0.2 + b[i] })),
		dataset.Reals("y", drawn(40, func(i int) float64 { return law([]float64{a[i], b[i]}) })))
	model := fitModel(t, data, newel.Options{})
	inputs, targets := describe.Transforms(model.Spec())
	if got, want := predictOne(t, model, 20.1, 0.01), law([]float64{20, -0.19}); math.Abs(got/want-1) > 1e-5 || model.Units() > 0 {
		t.Errorf("far outside, %v of %q and %q predict %g, want %g", kindsOf(model), inputs, targets, got, want)
	}
}

func TestATargetThatSpansDecadesIsFittedByRelativeError(t *testing.T) {
	rate := func(kelvin float64) float64 { return 1e-3 * math.Sqrt(kelvin) * math.Exp(-25_000/kelvin) }
	random := rand.New(rand.NewPCG(2, 50))
	kelvin := drawn(60, func(i int) float64 { return 300 + 10*float64(i) })
	measured := drawn(60, func(i int) float64 { return rate(kelvin[i]) * (1 + 0.003*random.NormFloat64()) })
	model := fitModel(t, tableData(t, dataset.Reals("T", kelvin), dataset.Reals("k", measured)), newel.Options{})
	for at := 305.0; at < 890; at += 10 {
		if got := predictOne(t, model, at); !(math.Abs(got/rate(at)-1) < 0.01) {
			t.Errorf("at %g K: got %g, want %g", at, got, rate(at))
		}
	}
	for _, at := range []float64{-1e6, 0, 100} {
		if got := predictOne(t, model, at); got < 0 {
			t.Errorf("at %g K: got %g", at, got)
		}
	}
	m := model.Spec()
	if held := m.Stair(m.Chosen).HeldOut; held.Relative[0] < 0.002 || held.Relative[0] > 0.008 || !strings.Contains(m.Reason, "relative error") {
		t.Errorf("the relative error is estimated at %v, and the reason is %q", held.Relative, m.Reason)
	}
}

func TestALinkedTargetHasItsMeanPredictedAndItsErrorsInItsOwnUnits(t *testing.T) {
	const spread = 0.6
	draw := func(seed uint64, rows int) newel.Data {
		random := rand.New(rand.NewPCG(seed, 51))
		x := drawn(rows, func(int) float64 { return random.Float64() - 0.5 })
		y := drawn(rows, func(i int) float64 { return 50 * math.Exp(x[i]+spread*random.NormFloat64()) })
		return tableData(t, dataset.Reals("x", x), dataset.Reals("y", y))
	}
	train := draw(1, 4000)
	model := fitModel(t, train, newel.Options{Log: []string{"Y"}, MaxUnits: new(1)})
	if got, want := predictOne(t, model, 0), 50*math.Exp(spread*spread/2); math.Abs(got/want-1) > 0.04 {
		t.Errorf("got %g, want the mean of %g", got, want)
	}
	m := model.Spec()
	if got, want := m.Stair(m.Chosen).TrainMSE[0], scoreOf(t, model, train).MSE; math.Abs(got/want-1) > 1e-9 || m.Outputs[0].Link != spec.Exp {
		t.Errorf("the training MSE is given as %g, and is %g", got, want)
	}
	if got, want := heldOutRMSE(model), scoreOf(t, model, draw(2, 20_000)).RMSE; math.Abs(got/want-1) > 0.15 {
		t.Errorf("the RMSE is estimated at %g, and is %g", got, want)
	}
}

func TestAFrequencyOverDecadesIsReadByItsLogarithmInAComplexModel(t *testing.T) {
	draw := func(points int) newel.Data {
		f := drawn(points, func(i int) float64 { return math.Pow(10, -3+8*float64(i)/float64(points-1)) })
		z := drawn(points, func(i int) complex128 { return 1 + 2/complex(1, f[i]/300) + 5/complex(1, f[i]*10) })
		return tableData(t, dataset.Reals("f", f), dataset.Complexes("z", z))
	}
	if got := scoreOf(t, fitModel(t, draw(41), newel.Options{MaxUnits: new(4)}), draw(300)).RMSE; got > 1e-3 {
		t.Errorf("RMSE %g", got)
	}
}

func TestAnInputWithLongTailsIsEvenedOut(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 50))
	x := drawn(200, func(int) float64 { return math.Sinh(2 * random.NormFloat64()) })
	y := drawn(200, func(i int) float64 { return math.Sin(math.Asinh(x[i]/4)*2) + 0.02*random.NormFloat64() })
	model := fitModel(t, tableData(t, dataset.Reals("x", x), dataset.Reals("y", y)), newel.Options{MaxUnits: new(3)})
	if inputs, _ := describe.Transforms(model.Spec()); inputs[0] != describe.Asinh || heldOutRMSE(model) > 0.06 {
		t.Errorf("the input is read as %q, for an RMSE of %g", inputs, heldOutRMSE(model))
	}
}

func TestALogarithmThatCannotBeTakenIsRefused(t *testing.T) {
	columns := append(realColumns(1, 30), dataset.Texts("kind", drawn(30, func(i int) string { return []string{"p", "q"}[i%2] })))
	data := tableData(t, columns...)
	for want, options := range map[string]newel.Options{
		`"a", which goes down to -`:     {Log: []string{"b", "a"}},
		`"kind", which is not a real`:   {Log: []string{"kind"}},
		`"b", which is not a real`:      {Log: []string{"b"}, Ignore: []string{"b"}},
		`has no column "c"`:             {Log: []string{"c"}},
		"only method race reads":        {Log: []string{"b"}, Method: newel.Instant},
		"only method race fits kernel":  {Unit: "kernel", KeepState: true},
		"no ensemble and no ridge":      {Unit: "kernel", Ensemble: 2},
		"at most 3000 kernel units, no": {Unit: "kernel", Units: new(5000)},
	} {
		options.Targets = []string{"y"}
		if _, err := newel.Fit(t.Context(), data, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := newel.Fit(t.Context(), tableData(t, complexColumns(1, 30)...), newel.Options{Unit: "sine"}); !errors.Is(err, newel.ErrOption) {
		t.Errorf("sine units on a complex target gave %v", err)
	}
}

func TestANegativeValidationTargetBarsALink(t *testing.T) {
	train := curve(t, 30, 0, func(x float64) float64 { return math.Exp(12 * x) })
	validation := curve(t, 7, 0, func(x float64) float64 { return math.Exp(12*x) - 2 })
	model := fitModel(t, train, newel.Options{Validation: validation})
	if got, want := heldOutRMSE(model), scoreOf(t, model, validation).RMSE; math.Abs(got/want-1) > 1e-3 || model.Spec().Outputs[0].Link != "" {
		t.Errorf("the validation RMSE is given as %g, and is %g", got, want)
	}
}

func TestATargetThatRestsOnAFloorIsNotLogged(t *testing.T) {
	testkit.Long(t)
	for _, floor := range []func(x float64) float64{
		func(float64) float64 { return 1e-9 },
		func(x float64) float64 { return 1e-6 * (1 + x) },
	} {
		f := func(x []float64) float64 { return max(floor(x[2]), 2*math.Sin(4*x[0])*x[1]-0.2) }
		model := fitModel(t, inCube(t, 1, 150, 3, 0, f), newel.Options{MaxUnits: new(48)})
		if got := scoreOf(t, model, inCube(t, 2, 1000, 3, 0, f)).RMSE; got > 0.06 {
			t.Errorf("RMSE %g with the link %q", got, model.Spec().Outputs[0].Link)
		}
	}
}

func TestOneFarTargetDoesNotInflateTheMeanAfterALogarithm(t *testing.T) {
	for _, far := range []float64{1e-12, 1e3} {
		y := drawn(60, func(i int) float64 { return 2 + math.Sin(float64(i*i)) })
		y[7] = far
		data := tableData(t, realColumns(1, 60)[0], dataset.Reals("y", y))
		model := fitModel(t, data, newel.Options{Log: []string{"y"}, Units: new(0), Settings: map[string]string{"wild": "keep"}})
		if got := predictOne(t, model, 0); got < 1 || got > 4 {
			t.Errorf("with a target of %g among those from 1 to 3, got %g", far, got)
		}
	}
}
