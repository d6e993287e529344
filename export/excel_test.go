package export_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

const firstSheet, exampleRows = "Predictions", 10

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tableCases adds to the usual cases the saved models of tables, which were really fitted, by every version.
func tableCases(t *testing.T) []testkit.Case {
	cases := testkit.Cases(t)
	for _, path := range must(filepath.Glob("../testdata/saved/*.json")) {
		model := must(newel.Load(bytes.NewReader(must(os.ReadFile(path)))))
		if m := model.Spec(); m.Signal == nil {
			cases = append(cases, testkit.Case{Name: strings.TrimSuffix(filepath.Base(path), ".json"), Model: model, X: encode.RandomRows(m, 3)})
		}
	}
	return cases
}

// dated has an input of dates over ten minutes, one of times of day, and a category, whose names and levels look like formulas or numbers.
func dated(t *testing.T) testkit.Case {
	const start = 1.7e9
	m := testkit.Layer(network.Tanh, false, 3, 2)
	m.Inputs[0], m.Features[0].Center[0], m.Features[0].Scale = spec.Domain{Low: []float64{start}, High: []float64{start + 600}}, start+300, 100
	m.Inputs[1], m.Features[1].Center[0], m.Features[1].Scale = spec.Domain{Low: []float64{3600}, High: []float64{80000}}, 40000, 20000
	m.Inputs[2], m.Features[2].Part = spec.Domain{Levels: []string{"=1+1", "007", "7", "a*", "A*", "ab"}}, spec.Number
	m.Schema.Inputs[0].Time, m.Schema.Inputs[1].Time, m.Schema.Inputs[2].Kind = true, true, "text"
	m.Schema.Inputs[0].Name, m.Schema.Inputs[1].Name, m.Schema.Targets[0].Name = "=A1", "@SUM(1)", "-1"
	return testkit.Case{Name: "dated", Model: testkit.Load(t, m), X: encode.RandomRows(m, 14)}
}

// linear has so many terms that their sum needs several cells.
func linear(t *testing.T) testkit.Case {
	m := testkit.Layer(network.Tanh, false, 500, 0)
	for i := range m.Features {
		m.Bases = append(m.Bases, spec.Basis{Kind: string(network.Linear), Reads: []int{1 + i}})
		m.Stairs[0].Bases, m.Stairs[0].Out = append(m.Stairs[0].Bases, 1+i), append(m.Stairs[0].Out, math.Sin(float64(i)))
	}
	return testkit.Case{Name: "linear", Model: testkit.Load(t, m), X: encode.RandomRows(m, 2)}
}

// cellsOf returns a row of inputs as a user would type them. It rounds each time to a millisecond, in place.
func cellsOf(m *spec.Model, x []float64) (cells []any) {
	for i, domain := range m.Inputs {
		for range max(1, len(domain.Low)) {
			switch value := &x[len(cells)]; {
			case math.IsNaN(*value):
				cells = append(cells, nil)
			case domain.Levels != nil && *value == spec.UnseenLevel:
				cells = append(cells, "a new level")
			case domain.Levels != nil:
				cells = append(cells, domain.Levels[int(*value)])
			case m.Schema.Inputs[i].Time:
				*value = math.Round(*value*1000) / 1000
				days := *value / 86400
				if domain.Low[0] < 0 || domain.High[0] >= 86400 {
					days += time.Unix(0, 0).Sub(time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)).Hours() / 24
				}
				cells = append(cells, days)
			default:
				cells = append(cells, *value)
			}
		}
	}
	return cells
}

func exportWorkbook(t *testing.T, model *newel.Model) *excelize.File {
	var file bytes.Buffer
	if err := export.Write(&file, model, export.Excel, export.Options{}); err != nil {
		t.Fatal(err)
	}
	return must(excelize.OpenReader(&file))
}

// fill saves a workbook with rows of inputs in place of the examples, copied down if need be, and without its saved values.
func fill(t *testing.T, book *excelize.File, rows [][]any, path string) {
	var err error
	for last := 1 + exampleRows; last <= len(rows); last++ {
		err = errors.Join(err, book.DuplicateRow(firstSheet, last))
	}
	for i, row := range rows {
		err = errors.Join(err, book.SetSheetRow(firstSheet, fmt.Sprint("A", 2+i), &row))
	}
	if err := errors.Join(err, book.UpdateLinkedValue(), book.SaveAs(path)); err != nil {
		t.Fatal(err)
	}
}

func TestExcel(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "soffice", "--version")
	dir, cases := t.TempDir(), append(tableCases(t), dated(t), linear(t))
	if os.Getenv("CI") != "true" { // LibreOffice takes a while over each
		few := []string{"gapclasses", "gaps", "tails", "v2-kernel-logs", "dated"}
		cases = slices.DeleteFunc(cases, func(c testkit.Case) bool { return !slices.Contains(few, c.Name) })
	}
	command := []string{"soffice", "-env:UserInstallation=file://" + dir + "/profile", "--headless", "--convert-to", "xlsx", "--outdir", "done"}
	save := func(name string, model *newel.Model, rows [][]any) {
		fill(t, exportWorkbook(t, model), rows, filepath.Join(dir, name+".xlsx"))
		command = append(command, name+".xlsx")
	}
	for _, c := range cases {
		var rows [][]any
		for x := range slices.Chunk(c.X, c.Model.InputWidth()) {
			rows = append(rows, cellsOf(c.Model.Spec(), x))
		}
		save(c.Name, c.Model, rows)
	}
	strict, lenient := dated(t).Model, cases[slices.IndexFunc(cases, func(c testkit.Case) bool { return c.Name == "gapclasses" })].Model
	save("strict", strict, [][]any{{nil, 0.5, "7"}, {45000, "noon", "7"}, {45000, 0.5, "a?"}, {45000, 0.5, nil}})
	save("lenient", lenient, [][]any{{"1,5", "7"}})
	testkit.Run(t, dir, command...)

	recomputed := func(name string) [][]string {
		return must(must(excelize.OpenFile(filepath.Join(dir, "done", name+".xlsx"))).GetRows(firstSheet, excelize.Options{RawCellValue: true}))
	}
	for _, c := range cases {
		compareSheet(t, c, recomputed(c.Name)[1:][:len(c.X)/c.Model.InputWidth()])
	}
	for i, row := range append(recomputed("strict")[1:5], recomputed("lenient")[1]) {
		if got := row[3]; got != "#N/A" {
			t.Errorf("bad row %d gives %q", i+1, got)
		}
	}
}

func compareSheet(t *testing.T, c testkit.Case, rows [][]string) {
	in, out := c.Model.InputWidth(), c.Model.OutputWidth()
	y, worst := make([]float64, len(c.X)/in*out), 0.0
	if err := c.Model.Predict(y, c.X); err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		got, want := row[in:], y[i*out:][:out]
		if classes := c.Model.Spec().Classes(); classes != nil {
			if label := classes[slices.Index(want, slices.Max(want))]; !sameText(got[0], label) {
				t.Errorf("%s: row %d has the label %q, want %q", c.Name, i+1, got[0], label)
			}
			got = got[1:]
		}
		for k := range want {
			value, err := strconv.ParseFloat(got[k], 64)
			if worst = max(worst, math.Abs(value-want[k])/max(1, math.Abs(want[k]))); err != nil || !(worst <= 1e-9) {
				t.Errorf("%s: output %d of row %d is %q, want %v", c.Name, k+1, i+1, got[k], want[k])
				return
			}
		}
	}
	t.Logf("%s: within %.1e, in %d columns", c.Name, worst, len(rows[0]))
}

// sameText allows for the one way that LibreOffice has of ending a line, and for a character that XML cannot hold.
func sameText(got, want string) bool {
	allow := strings.NewReplacer("\r\n", "\n", "\x01", "\uFFFD")
	return allow.Replace(got) == allow.Replace(want)
}

func TestWorkbookHasNamesAsTextAndThenExamples(t *testing.T) {
	c := dated(t)
	book := exportWorkbook(t, c.Model)
	rows := must(book.GetRows(firstSheet))
	if want := []string{"=A1", "@SUM(1)", "col3", "-1"}; book.GetSheetName(0) != firstSheet || !slices.Equal(rows[0], want) || len(rows) < 6 {
		t.Fatalf("the first sheet has %d rows under %q", len(rows), rows[0])
	}
	for _, cell := range []string{"A1", "B1", "D1", "C2", "C3"} {
		if kind := must(book.GetCellType(firstSheet, cell)); kind != excelize.CellTypeInlineString || must(book.GetCellFormula(firstSheet, cell)) != "" {
			t.Errorf("%s is not text", cell)
		}
	}
	if !strings.HasPrefix(rows[1][0], "2023-11-14 22:") || rows[1][3] == "" || must(book.GetCellFormula(firstSheet, "D2")) == "" {
		t.Errorf("the first example is %q", rows[1])
	}
	for _, c := range testkit.Cases(t) {
		if m := c.Model.Spec(); c.Name == "classes" {
			headings := must(exportWorkbook(t, c.Model).GetRows(firstSheet))[0]
			for k, class := range m.Classes() {
				if got := headings[3+k]; !sameText(got, "score_"+class) {
					t.Errorf("the class %q has the heading %q", class, got)
				}
			}
		}
	}
}

func TestWorkbookShadesInputsOutsideTheirRanges(t *testing.T) {
	book := exportWorkbook(t, testkit.Load(t, testkit.Layer(network.Tanh, false, 2, 1)))
	rules := must(book.GetConditionalFormats(firstSheet))["B2:B1048576"]
	for value, want := range map[float64]string{-1.5: "TRUE", -1: "FALSE", 2: "FALSE", 2.5: "TRUE"} {
		if err := errors.Join(book.SetCellValue(firstSheet, "B2", value), book.SetCellFormula(firstSheet, "Z2", rules[0].Criteria)); err != nil {
			t.Fatal(err)
		}
		if got := must(book.CalcCellValue(firstSheet, "Z2")); got != want {
			t.Errorf("%s is %s for %v", rules[0].Criteria, got, value)
		}
	}
}

func TestWorkbookRefusesWhatItCannotHold(t *testing.T) {
	// A sheet has a weight for every feature in every unit, though these units but one read none.
	sparse := testkit.Layer(network.Tanh, false, 1000, 1)
	sparse.Bases = append(sparse.Bases, spec.Basis{Kind: string(network.Tanh), Reads: []int{0}, Weights: []float64{1}})
	for range 1000 {
		sparse.Stairs[0].Bases, sparse.Stairs[0].Out = append(sparse.Stairs[0].Bases, 2), append(sparse.Stairs[0].Out, 1)
	}
	for name, m := range map[string]*spec.Model{"columns": testkit.Layer(network.Tanh, false, 8200, 1), "weights": sparse} {
		var out bytes.Buffer
		err := export.Write(&out, testkit.Load(t, m), export.Excel, export.Options{})
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "--units") || out.Len() > 0 {
			t.Errorf("too many %s: wrote %d bytes, with error %v", name, out.Len(), err)
		}
	}
	signal := testkit.Signals(t)[0].Model
	for _, err := range []error{export.Write(io.Discard, signal, export.Excel, export.Options{}), export.WriteFormula(io.Discard, signal)} {
		if !errors.Is(err, newel.ErrOption) {
			t.Errorf("a signal gives %v", err)
		}
	}
}
