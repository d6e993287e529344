package newel_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

func importanceOf(t *testing.T, data newel.Data, options newel.Options) []float64 {
	m := fitModel(t, data, options).Spec()
	return m.Stair(m.Chosen).Importance
}

func TestImportanceIsTheTotalSobolIndex(t *testing.T) {
	const rows = 200
	random := rand.New(rand.NewPCG(3, 3))
	between := func(name string, low, high float64) dataset.Column {
		order := random.Perm(rows) // a Latin hypercube, so that each input's variance is that of its range
		return dataset.Reals(name, drawn(rows, func(row int) float64 { return low + (high-low)*(float64(order[row])+0.5)/rows }))
	}
	columns := []dataset.Column{
		between("rw", 0.05, 0.15), between("r", 100, 5e4), between("Tu", 63070, 115600), between("Hu", 990, 1110),
		between("Tl", 63.1, 116), between("Hl", 700, 820), between("L", 1120, 1680), between("Kw", 9855, 12045),
	}
	flow := drawn(rows, func(row int) float64 {
		at := func(column int) float64 { return columns[column].Re[row] }
		rw, tu, logRatio := at(0), at(2), math.Log(at(1)/at(0))
		return 2 * math.Pi * tu * (at(3) - at(5)) / (logRatio * (1 + 2*at(6)*tu/(logRatio*rw*rw*at(7)) + tu/at(4)))
	})
	// The borehole function's total indices, from a million rows of its formula.
	want := []float64{0.865, 0, 0, 0.054, 0, 0.054, 0.052, 0.013}
	floats.Scale(1/1.038, want)
	got := importanceOf(t, tableData(t, append(columns, dataset.Reals("flow", flow))...), newel.Options{Unit: "tanh", Units: new(1)})
	if floats.Distance(got, want, math.Inf(1)) > 0.025 {
		t.Errorf("got %.3f, want %.3f", got, want)
	}
}

func TestInputsThatGoTogetherShareTheirJointImportance(t *testing.T) {
	const rows = 400
	random := rand.New(rand.NewPCG(4, 4))
	a, gap, b := normals(random, rows), normals(random, rows), normals(random, rows)
	grade := dataset.Column{Name: "grade", Kind: dataset.Text, Text: drawn(rows, func(row int) string { return string(rune('a' + row%4)) })}
	// A small difference between twins takes huge weights, which cancel on every real row. Each of the three terms has a variance of 1.
	twin := drawn(rows, func(row int) float64 { return a[row] + gap[row]/100 })
	y := drawn(rows, func(row int) float64 { return gap[row] + b[row] + float64(row%2*2) })
	data := tableData(t, dataset.Reals("a", a), dataset.Reals("twin", twin), dataset.Reals("b", b), grade, dataset.Reals("y", y))
	got, want := importanceOf(t, data, newel.Options{Units: new(0), Ridge: new(0.0)}), []float64{1.0 / 6, 1.0 / 6, 1.0 / 3, 1.0 / 3}
	if floats.Distance(got, want, math.Inf(1)) > 0.04 {
		t.Errorf("got %.3f, want %.3f", got, want)
	}
}

func TestATargetThatSpansDecadesHasTheImportanceOfItsLogarithm(t *testing.T) {
	const rows = 400
	random := rand.New(rand.NewPCG(5, 5))
	a, b := uniforms(random, rows), uniforms(random, rows)
	y := drawn(rows, func(row int) float64 { return math.Exp(30*a[row] + 10*b[row]) })
	data := tableData(t, dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y))
	if got := importanceOf(t, data, newel.Options{Units: new(0), Log: []string{"y"}}); math.Abs(got[0]-0.9) > 0.02 {
		t.Errorf("got %.3f, want 0.9 and 0.1", got)
	}
}
