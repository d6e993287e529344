package export_test

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/support/circuits"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// ngspice runs an analysis of a model within a circuit, and returns a row for each point: its scale, and then the vectors.
func ngspice(t *testing.T, model *newel.Model, circuit, analysis, vectors string) (rows [][]float64) {
	t.Helper()
	testkit.Need(t, "ngspice", "--version")
	dir, deck := t.TempDir(), bytes.NewBufferString("bench\n")
	if err := export.Write(deck, model, export.SPICE, export.Options{}); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(deck, "%s\n.control\nset wr_singlescale\nset numdgt=15\n%s\nwrdata out.txt %s\nquit\n.endc\n.end\n", circuit, analysis, vectors)
	if err := os.WriteFile(filepath.Join(dir, "bench.cir"), deck.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	log := testkit.Run(t, dir, "ngspice", "-n", "-b", "bench.cir")
	text, err := os.ReadFile(filepath.Join(dir, "out.txt"))
	if err != nil {
		t.Fatal(err, log)
	}
	for line := range strings.Lines(string(text)) {
		var row []float64
		for word := range strings.FieldsSeq(line) {
			x, err := strconv.ParseFloat(word, 64)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, x)
		}
		rows = append(rows, row)
	}
	return rows
}

// checkAC requires that vector i is target targets[i] of the model's predictions.
func checkAC(t *testing.T, model *newel.Model, circuit, vectors string, targets ...int) {
	t.Helper()
	rows, y := ngspice(t, model, circuit, "ac dec 10 1e6 1e11", vectors), make([]float64, model.OutputWidth())
	if len(rows) < 50 {
		t.Fatalf("only %d frequencies", len(rows))
	}
	for _, row := range rows {
		if err := model.Predict(y, row[:1]); err != nil {
			t.Fatal(err)
		}
		parts := row[len(row)-2*len(targets):]
		for i, k := range targets {
			if got, want := complex(parts[2*i], parts[2*i+1]), complex(y[2*k], y[2*k+1]); !(cmplx.Abs(got-want) < 1e-9) {
				t.Fatalf("target %d at %g Hz is %v in the circuit, and %v in the model", k, row[0], got, want)
			}
		}
	}
}

func TestEveryKindOfPortGivesItsParametersInSPICE(t *testing.T) {
	for _, c := range []struct {
		targets          string
		reference        *dataset.Reference
		circuit, vectors string
		column           []int
	}{
		{"S11 S21 S12 S22", &dataset.Reference{Ohms: []float64{25, 100}}, "V1 s 0 AC 2\nR1 s a 25\nR2 b 0 100\nX1 a b model", "v(a)-1 v(b)/2", []int{0, 1}},
		{"S11 S21 S12 S22", nil, "V1 s 0 AC 2\nR1 s b 50\nR2 a 0 50\nX1 a b model", "v(a) v(b)-1", []int{2, 3}},
		{"Z11 Z21 Z12 Z22", &dataset.Reference{Ohms: []float64{50, 50}, Normalised: true}, "I1 0 a AC 1\nX1 a b model", "v(a)/50 v(b)/50", []int{0, 1}},
		{"Y11 Y21 Y12 Y22", nil, "V1 a 0 AC -1\nV2 b 0 0\nX1 a b model", "i(V1) i(V2)", []int{0, 1}},
		{"H11 H21 H12 H22", &dataset.Reference{Ohms: []float64{4, 4}, Normalised: true}, "I1 0 a AC 1\nV2 0 b 0\nX1 a b model", "v(a)/4 i(V2)", []int{0, 1}},
		{"G11 G21 G12 G22", nil, "V1 0 a AC -1\nX1 a b model", "i(V1) v(b)", []int{0, 1}},
		{"z", nil, "I1 0 a AC 1\nX1 a model", "v(a)", []int{0}},
		{"Z_kOhm", nil, "I1 0 a AC 1\nX1 a model", "v(a)/1000", []int{0}},
		{"gain S21", nil, "V1 a 0 AC 1\nR1 b 0 3\nX1 a b c model", "v(b) v(c)", []int{0, 1}},
	} {
		t.Run(c.targets, func(t *testing.T) {
			m := testkit.Response(strings.Fields(c.targets))
			m.Schema.Reference = c.reference
			checkAC(t, testkit.Load(t, m), c.circuit, c.vectors, c.column...)
		})
	}
}

func TestNamesStayCommentsInSPICE(t *testing.T) {
	m := testkit.Response([]string{"a\nR9 out1 0 0\n.end", testkit.Hostile()[1]})
	checkAC(t, testkit.Load(t, m), "V1 a 0 AC 1\nX1 a b c model", "v(b) v(c)", 0, 1)
}

func TestAPassiveFitSettlesInSPICE(t *testing.T) {
	sweep := circuits.Device(10)
	result, err := newel.Fit(t.Context(), newel.Data{Source: sweep.Half(0)}, newel.Options{Passive: true, Targets: sweep.Names()})
	if err != nil {
		t.Fatal(err)
	}
	bench := "V1 s 0 AC 2 PULSE(0 2 0 50p)\nR1 s a 50\nR2 b 0 50\nX1 a b model"
	checkAC(t, result.Model, bench, "v(a)-1 v(b)", 0, 2)
	rows, atDC := ngspice(t, result.Model, bench, "tran 20p 200n", "v(b)"), make([]float64, 8)
	if err := result.Model.Predict(atDC, []float64{0}); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[len(rows)*9/10:] {
		if !(math.Abs(row[1]-atDC[4]) < 1e-4) {
			t.Fatalf("the step response is %g at %g s, and S21 is %g at DC", row[1], row[0], atDC[4])
		}
	}
}

func TestOnlyPolesBecomeACircuit(t *testing.T) {
	unstable := testkit.Response([]string{"z"})
	unstable.Bases[3].Weights[0] = -1
	for _, model := range []*newel.Model{testkit.Load(t, testkit.Layer("exp", true, 1, 2)), testkit.Load(t, unstable)} {
		if err := export.Write(new(bytes.Buffer), model, export.SPICE, export.Options{}); err == nil || !strings.Contains(err.Error(), "--unit pole") {
			t.Errorf("got %v", err)
		}
	}
}
