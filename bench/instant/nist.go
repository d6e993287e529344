package main

import (
	"context"
	"fmt"
	"math"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
)

// certified fits a NIST set by least squares, with powers of its input up to the
// given degree, and counts the digits that are right in the worst coefficient.
func certified(name string, degree int) func() string {
	return func() string {
		columns := load(name, "train.csv").Columns()
		inputs, target := columns[:len(columns)-1:len(columns)-1], columns[len(columns)-1]
		for power := 2; power <= degree; power++ {
			values := make([]float64, target.Len())
			for row, x := range inputs[0].Re {
				values[row] = math.Pow(x, float64(power))
			}
			inputs = append(inputs, dataset.Reals(fmt.Sprint("power", power), values))
		}
		data := newel.Data{Source: must.Get(dataset.NewTable(name, append(inputs, target)...))}
		m := must.Get(newel.Fit(context.Background(), data, newel.Options{Method: newel.Instant, Units: new(0), Ridge: new(0.0)})).Model.Spec()

		out, output := m.Stairs[0].Out, m.Outputs[0]
		coefficients := []float64{output.Center[0] + output.Scale*out[0]}
		for i, feature := range m.Features {
			slope := output.Scale * out[1+i] / feature.Scale
			coefficients[0] -= slope * feature.Center[0]
			coefficients = append(coefficients, slope)
		}
		worst := 0.0
		for i, want := range load(name, "certified.csv").Columns()[1].Re[:len(coefficients)] {
			worst = max(worst, math.Abs(coefficients[i]/want-1))
		}
		return fmt.Sprintf("%.1f correct digits", -math.Log10(worst))
	}
}
