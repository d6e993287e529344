package export_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

func formulaOf(t *testing.T, c testkit.Case) string {
	var text strings.Builder
	if err := export.WriteFormula(&text, c.Model); err != nil {
		t.Fatalf("%s: %v", c.Name, err)
	}
	return text.String()
}

// Python evaluates the printed text, knowing only the notation in the docs.
func TestFormulaGivesThePredictions(t *testing.T) {
	t.Parallel()
	testkit.Need(t, testkit.Python(), "-c", "import numpy")
	// A formula is as it is written, and so overflows on those.
	cases := slices.DeleteFunc(append(tableCases(t), dated(t)), func(c testkit.Case) bool { return c.Name == "tails" || c.Name == "poles" })
	r := trial{T: t, dir: t.TempDir()}
	var jobs []map[string]any
	for i := range cases {
		c, m := &cases[i], cases[i].Model.Spec()
		c.X = encode.RandomRows(m, 3)
		jobs = append(jobs, map[string]any{
			"name": c.Name, "formula": formulaOf(t, *c), "schema": m.Schema, "domains": m.Inputs, "classes": m.Classes(),
			"rows": slices.Collect(slices.Chunk(c.X, c.Model.InputWidth())),
		})
	}
	r.write("jobs.json", string(must(json.Marshal(jobs))))
	r.driver("run_formula.py", "main.py")
	printed := map[string][]string{}
	for line := range strings.Lines(r.run(testkit.Python(), "main.py")) {
		words := strings.Fields(line)
		printed[words[0]] = append(printed[words[0]], words[1:]...)
	}
	for _, c := range cases {
		y := make([]float64, 3*c.Model.OutputWidth())
		if err := c.Model.Predict(y, c.X); err != nil {
			t.Fatal(err)
		}
		r.compare(c.Name, printed, y, 1e-9)
	}
}

func TestFormulaFoldsTheScalingIn(t *testing.T) {
	m := testkit.Layer(network.Sigmoid, false, 2, 0)
	m.Schema.Inputs[0].Name, m.Schema.Inputs[1].Name, m.Schema.Targets[0].Name = "z5", "R (Ω)", "T"
	m.Inputs[1] = spec.Domain{Low: []float64{1}, High: []float64{100}}
	m.Features[0].Center[0], m.Features[0].Scale = 10, 2
	m.Features[1] = spec.Feature{Column: 1, Scale: 1e-8, Warp: &spec.Warp{Center: math.Log(2e8), Scale: 4}}
	m.Outputs[0].Center[0], m.Outputs[0].Scale = 100, 8
	m.Bases = []spec.Basis{
		{Kind: "constant"}, {Kind: "linear", Reads: []int{1}}, {Kind: "envelope", Reads: []int{1, 1}, Power: 6},
		{Kind: "sigmoid", Reads: []int{0, 2}, Weights: []float64{1, 2}}, {Kind: "tanh", Reads: []int{1}, Weights: []float64{-1}},
		{Kind: "radial", Reads: []int{1}, Weights: []float64{4}},
	}
	m.Stairs[0].Bases, m.Stairs[0].Out = network.Span(0, 6), []float64{1, 0.5, 32, -1, 0.25, 2}
	const want = "z5_ = 2 * z5 - 20\n" +
		"T = 88\n" +
		"    + 2 * z5\n" +
		"    + 2 * (z5 - 10)^7\n" +
		"    - 8 / (1 + exp(-(0.5 * log(`R (Ω)`) + 1)))\n" +
		"    + 2 * tanh(-0.5 * z5 + 5)\n" +
		"    + 16 * z5_ / sqrt(1 + z5_^2)\n"
	if got := formulaOf(t, testkit.Case{Model: testkit.Load(t, m)}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
