package newel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

func TestOutOfFoldPredictionsAreThoseOfTheOtherGroups(t *testing.T) {
	const rows, groups = 64, 8
	random := rand.New(rand.NewPCG(1, 1))
	x := normals(random, rows)
	y := drawn(rows, func(row int) float64 { return 100 + 30*x[row] + 10*random.NormFloat64() })
	batch := dataset.Column{Name: "batch", Kind: dataset.Text, Text: drawn(rows, func(row int) string { return fmt.Sprint("b", row%groups) })}
	data := tableData(t, batch, dataset.Reals("x", x), dataset.Reals("y", y))
	for _, method := range []newel.Method{newel.Race, newel.Instant} {
		fit := check(newel.Fit(t.Context(), data, newel.Options{Method: method, Units: new(0), Ridge: new(0.0), Group: "batch"}))(t)
		held := fit.OutOfFold
		for i, row := range held.Rows {
			others := drawn(rows, func(other int) float64 { return math.Min(1, math.Abs(float64((other-row)%groups))) })
			intercept, slope := stat.LinearRegression(x, y, others, false)
			if want := intercept + slope*x[row]; math.Abs(held.Predictions[i]-want) > 1e-6 {
				t.Fatalf("%s: row %d has %g, want %g", method, row, held.Predictions[i], want)
			}
		}
		if len(held.Rows) != rows || math.Abs(held.Score.RMSE/heldOutRMSE(fit.Model)-1) > 1e-9 {
			t.Errorf("%s: %d rows have an RMSE of %g, and the estimate is %g", method, len(held.Rows), held.Score.RMSE, heldOutRMSE(fit.Model))
		}
	}
}

func TestOutOfFoldRowsAreNumberedBeyondTheSample(t *testing.T) {
	const rows = 150_000
	x := normals(rand.New(rand.NewPCG(2, 2)), rows)
	data := tableData(t, dataset.Reals("x", x), dataset.Reals("y", drawn(rows, func(row int) float64 { return 2 * x[row] })))
	held := check(newel.Fit(t.Context(), data, newel.Options{Method: newel.Instant, Units: new(0)}))(t).OutOfFold
	for i, row := range held.Rows {
		if math.Abs(held.Predictions[i]-2*x[row]) > 1e-3 {
			t.Fatalf("row %d has %g, want %g", row, held.Predictions[i], 2*x[row])
		}
	}
	if last := slices.Max(held.Rows); last < rows-1000 {
		t.Errorf("the last row held out is %d", last)
	}
}
