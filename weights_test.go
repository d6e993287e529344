package newel_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
)

func weighted(t *testing.T, columns []dataset.Column, weight func(row int) float64) newel.Data {
	data := tableData(t, append(slices.Clone(columns), dataset.Reals("weight", drawn(columns[0].Len(), weight)))...)
	data.Weights = "weight"
	return data
}

// repeated has each row as many times as its weight.
func repeated(t *testing.T, columns []dataset.Column, weight func(row int) float64) newel.Data {
	copies := make([]dataset.Column, len(columns))
	for c, column := range columns {
		copies[c].Field = column.Field
		for row := range column.Len() {
			for range int(weight(row)) {
				copies[c].Append(column.Slice(row, row+1))
			}
		}
	}
	return tableData(t, copies...)
}

func upToThree(row int) float64 { return float64(row * row % 7 % 4) }

func samePredictions(t *testing.T, a, b *newel.Model, data newel.Data, tolerance float64) {
	t.Helper()
	options := cmp.Options{cmpopts.EquateApprox(tolerance, 0), cmpopts.IgnoreFields(newel.Score{}, "Notes")}
	if diff := cmp.Diff(scoreOf(t, a, data), scoreOf(t, b, data), options); diff != "" {
		t.Error(diff)
	}
}

func TestAWeightOfTwoIsARepeatedRow(t *testing.T) {
	for _, isComplex := range []bool{false, true} {
		columns, test := newShardable(80, 1, isComplex), newShardable(50, 2, isComplex).rows(0, 50)
		for _, method := range []newel.Method{newel.Race, newel.Instant} {
			options := newel.Options{Method: method, Units: new(0), Ridge: new(7.0)}
			byWeight, byCopy := fitModel(t, weighted(t, columns, upToThree), options), fitModel(t, repeated(t, columns, upToThree), options)
			samePredictions(t, byWeight, byCopy, test, 1e-9)
			if a, b := byWeight.Stairs()[0].TrainMSE, byCopy.Stairs()[0].TrainMSE; math.Abs(a/b-1) > 1e-9 {
				t.Errorf("%s: training errors of %g and %g", method, a, b)
			}
			got, want := scoreOf(t, byWeight, weighted(t, columns, upToThree)), scoreOf(t, byWeight, repeated(t, columns, upToThree))
			if diff := cmp.Diff(got.Targets, want.Targets, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func TestOnlyTheRatiosOfWeightsCount(t *testing.T) {
	columns := newShardable(100, 3, false)
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		options.MaxUnits = new(4)
		small := fitModel(t, weighted(t, columns, upToThree), options)
		large := fitModel(t, weighted(t, columns, func(row int) float64 { return 0x1p40 * upToThree(row) }), options)
		samePredictions(t, small, large, columns.rows(0, 100), 1e-9)
	})
}

func TestPreciseRowsOutweighNoisyOnes(t *testing.T) {
	testkit.Long(t)
	random := rand.New(rand.NewPCG(4, 32))
	sigma := func(row int) float64 { return []float64{0.01, 1, 1}[row%3] }
	a, b := normals(random, 450), normals(random, 450)
	truth := drawn(450, func(i int) float64 { return math.Sin(2*a[i]) + math.Tanh(b[i]) })
	noisy := drawn(450, func(i int) float64 { return truth[i] + sigma(i)*random.NormFloat64() })
	columns := []dataset.Column{dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", noisy)}
	clean := tableData(t, columns[0], columns[1], dataset.Reals("y", truth))
	for _, options := range []newel.Options{{Unit: "kernel"}, {Unit: "tanh", MaxUnits: new(6)}, {Method: newel.Instant}} {
		model := fitModel(t, weighted(t, columns, func(row int) float64 { return 1 / square(sigma(row)) }), options)
		got, plain := scoreOf(t, model, clean).RMSE, scoreOf(t, fitModel(t, tableData(t, columns...), options), clean).RMSE
		if got > plain/2 || heldOutRMSE(model) > 0.15 {
			t.Errorf("%s%s: RMSE %g with weights and %g without; estimated %g", options.Method, options.Unit, got, plain, heldOutRMSE(model))
		}
	}
}

func TestWeightsBalanceClasses(t *testing.T) {
	testkit.Long(t)
	l := drawLabels(5, 1000, 1, func(x []float64) []float64 { return []float64{0, x[0] - math.Log(9)} })
	data := weighted(t, l.columns, func(row int) float64 { return float64(1 + 8*l.classes[row]) })
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		p := make([]float64, 2)
		if err := fitModel(t, data, options).Predict(p, []float64{0}); err != nil || math.Abs(p[1]-0.5) > 0.1 {
			t.Errorf("got %v (error: %v), want even odds", p, err)
		}
	})
}

func TestAStateTakesWeights(t *testing.T) {
	columns := newShardable(300, 6, false)
	basis := check(newel.NewBasis(t.Context(), columns.rows(0, 300), newel.Options{Units: new(16)}))(t)
	modelOf := func(data newel.Data) *newel.Model {
		return check(withRows(t, basis, data).Fit(t.Context(), newel.Options{Ridge: new(0.1)}))(t).Model
	}
	samePredictions(t, modelOf(weighted(t, columns, upToThree)), modelOf(repeated(t, columns, upToThree)), columns.rows(0, 300), 1e-8)

	state := check(newel.Fit(t.Context(), weighted(t, columns, upToThree), newel.Options{KeepState: true, Units: new(16)}))(t).State
	state = check(newel.LoadState(bytes.NewReader(stateBytes(state))))(t)
	more := newShardable(70, 7, false)
	unnamed := weighted(t, more, upToThree)
	unnamed.Weights = ""
	if !bytes.Equal(stateBytes(withRows(t, state, unnamed)), stateBytes(withRows(t, state, weighted(t, more, upToThree)))) {
		t.Error("an update forgets the state's column of weights")
	}
	if _, _, err := state.Add(t.Context(), more.rows(0, 70), newel.UpdateOptions{}); err == nil || !strings.Contains(err.Error(), `no column "weight"`) {
		t.Errorf("rows without the weights gave %v", err)
	}
}

func TestAVersion1StateHasWeightsOfOne(t *testing.T) {
	state := check(newel.LoadState(bytes.NewReader(check(os.ReadFile("testdata/saved/instant-real.state"))(t))))(t)
	columns := readTable(t, "testdata/saved/table.csv").Columns()
	for c := range columns {
		columns[c] = columns[c].Slice(2, 9)
	}
	modelOf := func(data newel.Data) *newel.Model {
		return check(withRows(t, state, data).Fit(t.Context(), newel.Options{}))(t).Model
	}
	two := func(int) float64 { return 2 }
	samePredictions(t, modelOf(weighted(t, columns, two)), modelOf(repeated(t, columns, two)), tableData(t, columns...), 1e-8)
}

func TestBadWeightsAreNamed(t *testing.T) {
	columns := realColumns(8, 30)
	for want, weight := range map[string]float64{"is no weight": -1, "missing": math.NaN(), "infinite": math.Inf(1), "1e+200 is no": 1e200} {
		weights := slices.Repeat([]float64{1}, 30)
		weights[4] = weight
		_, err := newel.Fit(t.Context(), weighted(t, columns, func(row int) float64 { return weights[row] }), newel.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `row 5, column "weight"`) {
			t.Errorf("a weight of %g gave %v", weight, err)
		}
	}
	if _, err := newel.Fit(t.Context(), weighted(t, columns, func(int) float64 { return 0 }), newel.Options{}); err == nil {
		t.Error("rows of no weight were fitted")
	}
	for _, options := range []newel.Options{{Method: newel.SSF}, {Method: newel.REIL}, {Signal: &newel.SignalOptions{}}} {
		if _, err := newel.Fit(t.Context(), weighted(t, columns, upToThree), options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%+v ignores the weights (error: %v)", options, err)
		}
	}
}

// The row is fitted no worse than the others, though its weighted error is far the largest.
func TestAHeavyRowIsNoOutlier(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 33))
	x := drawn(300, func(row int) float64 { return float64(row % 150) })
	y := drawn(300, func(row int) float64 { return x[row]/50 + 0.1*random.NormFloat64() })
	y[7], y[157] = x[7]/50+0.15, x[7]/50-0.15
	columns := []dataset.Column{dataset.Reals("x", x), dataset.Reals("y", y)}
	data := weighted(t, columns, func(row int) float64 { return map[bool]float64{true: 1e4, false: 1}[x[row] == 7] })
	if _, notes := fitNoting(t, data, newel.Options{Units: new(0)}); strings.Contains(notes, "far from") {
		t.Error(notes)
	}
}
