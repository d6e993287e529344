package newel_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
)

func TestDerivativeAgreesWithFiniteDifferences(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		in, out := c.Model.InputWidth(), c.Model.OutputWidth()
		dy := make([]float64, len(c.X)*out)
		if err := c.Model.Derivative(dy, c.X); err != nil {
			t.Fatal(err)
		}
		var steps []float64
		for _, field := range c.Model.Spec().Schema.Inputs {
			steps = append(steps, map[dataset.Kind][]float64{dataset.Text: {0}, dataset.Real: {1e-5}, dataset.Complex: {1e-5, 1e-5}}[field.Kind]...)
		}
		for at := range c.X {
			row, i := at/in, at%in
			x, y := slices.Repeat(c.X[row*in:][:in], 2), make([]float64, 2*out)
			x[i], x[in+i] = x[i]+steps[i], x[i]-steps[i]
			if err := c.Model.Predict(y, x); err != nil {
				t.Fatal(err)
			}
			for k := range out {
				got, want := dy[(row*out+k)*in+i], (y[k]-y[out+k])/2e-5
				if !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
					t.Errorf("%s, row %d: output %d by input %d is %g, want %g", c.Name, row, k, i, got, want)
				}
			}
		}
	}
}

func TestARowDoesNotDependOnItsBatch(t *testing.T) {
	const rows = 721
	for _, c := range testkit.Cases(t) {
		in, out := c.Model.InputWidth(), c.Model.OutputWidth()
		x := encode.RandomRows(c.Model.Spec(), rows)
		copy(x[235*in:], c.X)
		for i, compute := range []func(y, x []float64) error{c.Model.Predict, c.Model.Derivative} {
			width := []int{out, out * in}[i]
			together, alone := make([]float64, rows*width), make([]float64, rows*width)
			err := compute(together, x)
			for row := 0; row < rows && err == nil; row++ {
				err = compute(alone[row*width:][:width], x[row*in:][:in])
			}
			if err != nil || !slices.Equal(together, alone) {
				t.Errorf("%s: rows of %d differ in a batch (error: %v)", c.Name, width, err)
			}
		}
	}
}

func TestASingleRowAllocatesNothing(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		x := c.X[len(c.X)-3*c.Model.InputWidth():][:c.Model.InputWidth()] // it has gaps and an unseen level, if the model takes those
		y, dy := make([]float64, c.Model.OutputWidth()), make([]float64, c.Model.OutputWidth()*len(x))
		// The race detector makes a pool drop some workspaces, so one clean run is the most to ask.
		fewest := math.Inf(1)
		for range 20 {
			fewest = min(fewest, testing.AllocsPerRun(1, func() { _, _ = c.Model.Predict(y, x), c.Model.Derivative(dy, x) }))
		}
		if fewest > 0 {
			t.Errorf("%s: %g allocations", c.Name, fewest)
		}
	}
}

func TestPredictNamesABadRow(t *testing.T) {
	cases := testkit.Cases(t)
	model := cases[slices.IndexFunc(cases, func(c testkit.Case) bool { return c.Name == "classes" })].Model
	const rows = 900
	for _, bad := range []struct {
		at    int
		value float64
		want  string
	}{
		{2 * 300, math.NaN(), `row 301: input "a" is NaN`}, {2 * 899, math.Inf(-1), `row 900: input "a" is -Inf`},
		{1, 6, `row 1: input "b" is 6, but its levels`}, {3, 0.5, `row 2: input "b" is 0.5, but its levels`},
	} {
		x := encode.RandomRows(model.Spec(), rows)
		x[bad.at] = bad.value
		if err := model.Predict(make([]float64, rows*model.OutputWidth()), x); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want %s", err, bad.want)
		}
	}
	if err := model.Predict(make([]float64, 1), make([]float64, 2)); err == nil {
		t.Error("too little room was accepted")
	}
}
