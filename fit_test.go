package newel_test

import (
	"bytes"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

func check[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func tableData(t testing.TB, columns ...dataset.Column) newel.Data {
	t.Helper()
	return newel.Data{Source: check(dataset.NewTable("table", columns...))(t)}
}

func drawn[T any](rows int, value func(row int) T) []T {
	values := make([]T, rows)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// realColumns has inputs a and b, and a target y that two tanh units give, with noise of 0.01.
func realColumns(seed uint64, rows int) []dataset.Column {
	random := rand.New(rand.NewPCG(seed, 1))
	a, b := drawn(rows, func(int) float64 { return random.NormFloat64() }), drawn(rows, func(int) float64 { return 100 + 10*random.Float64() })
	y := drawn(rows, func(i int) float64 { return math.Tanh(2*a[i]) - math.Tanh(a[i]+b[i]/3-35) + 0.01*random.NormFloat64() })
	return []dataset.Column{dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y)}
}

func complexColumns(seed uint64, rows int) []dataset.Column {
	random := rand.New(rand.NewPCG(seed, 2))
	x := drawn(rows, func(int) complex128 { return complex(random.Float64(), random.Float64()) })
	y := drawn(rows, func(i int) complex128 {
		return (2-1i)/(1+cmplx.Exp(-(3+1i)*x[i]+1)) + 0.01*complex(random.NormFloat64(), random.NormFloat64())
	})
	return []dataset.Column{dataset.Complexes("x", x), dataset.Complexes("y", y)}
}

func saved(t testing.TB, model *newel.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func scoreOf(t testing.TB, model *newel.Model, data newel.Data) newel.Score {
	t.Helper()
	return check(model.Evaluate(t.Context(), data, newel.EvaluateOptions{}))(t)[0]
}

func TestScaleAndIdleInputsDoNotChangeTheFit(t *testing.T) {
	columns := realColumns(2, 200)
	scaled := func(c dataset.Column, name string, by float64) dataset.Column {
		return dataset.Reals(name, drawn(200, func(i int) float64 { return by * c.Re[i] }))
	}
	a, b, y := columns[0], columns[1], columns[2]
	data := tableData(t, scaled(a, "a", 1e-12), scaled(b, "b", 1e12), scaled(a, "copy", 1e-12), scaled(a, "zero", 0), scaled(y, "y", 1e9))
	model := check(newel.Fit(t.Context(), data, newel.Options{}))(t).Model
	if rmse := scoreOf(t, model, data).RMSE / 1e9; model.Units() != 2 || rmse > 0.011 {
		t.Errorf("chose %d units with RMSE %g, want 2 units at the noise of 0.01", model.Units(), rmse)
	}
}

func TestScalingOneTargetChangesNoOthersFit(t *testing.T) {
	columns := realColumns(3, 100)
	var errs []float64
	for _, by := range []float64{1, 1 << 30} {
		other := dataset.Reals("other", drawn(100, func(i int) float64 { return by * math.Sin(columns[0].Re[i]) }))
		data := tableData(t, append(columns, other)...)
		model := check(newel.Fit(t.Context(), data, newel.Options{Targets: []string{"y", "other"}, Units: new(3)}))(t).Model
		errs = append(errs, scoreOf(t, model, data).Targets[0].MSE)
	}
	if errs[0] != errs[1] {
		t.Errorf("the first target's MSE went from %g to %g", errs[0], errs[1])
	}
}

func TestBadOptionsAreErrOption(t *testing.T) {
	for _, options := range []newel.Options{
		{Method: "best"}, {Unit: "relu"}, {Units: new(-1)}, {Units: new(3), MaxUnits: new(2)}, {Ridge: new(math.NaN())},
		{Threads: -1}, {Ensemble: 3, Units: new(4)}, {Units: new(1_000_000)}, {Method: newel.SSF, Unit: "radial"},
		{Method: newel.Race, Settings: map[string]string{"a": "1"}},
	} {
		if _, err := newel.Fit(t.Context(), tableData(t, realColumns(1, 20)...), options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%+v: got %v, want ErrOption", options, err)
		}
	}
}

func predictOne(t testing.TB, model *newel.Model, x ...float64) float64 {
	t.Helper()
	y := make([]float64, 1)
	if err := model.Predict(y, x); err != nil {
		t.Fatal(err)
	}
	return y[0]
}
