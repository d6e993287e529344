package newel_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/support/seeded"
)

var (
	oddLabels = []string{
		"oak", "#4", "10", "# note", "% fat", "%", "#", "#FF00AA", "#NV", "NA", "None", "-", "Total", "Sum", "mean", "END", "---", "m", "s", "kg",
		"Data:", "a,b", "a;b", "a b", `5" pipe`, "two\nlines", "316L", "!", "sep=", "TRUE", "2024-01-02", "é", "x", "y",
	}
	oddNames = []string{"kind", "%C", "%Mn", "% ash", "#items", "#", "Total", "alpha", "Id", "T (K), inlet", "load\n(kN)", "m", "s", "Data:", "END", "x", "y"}
)

// drawTable returns a header and rows. The last column is numbers that no sum or mean of the others comes near.
func drawTable(r *rapid.T) [][]string {
	table := [][]string{rapid.SliceOfNDistinct(rapid.SampledFrom(oddNames), 2, 4, rapid.ID).Draw(r, "names")}
	width, rows := len(table[0]), rapid.IntRange(2, 14).Draw(r, "rows")
	for row := range rows {
		table = append(table, make([]string, width))
		table[1+row][width-1] = fmt.Sprint(0.5 + float64(1+row*row*row)*1000)
	}
	for column := range width - 1 {
		labels := rapid.SliceOfN(rapid.SampledFrom(oddLabels), 0, 4).Draw(r, "labels")
		for row := range rows {
			if table[1+row][column] = fmt.Sprint(float64(row*(column+3)%7) / 4); len(labels) > 0 {
				table[1+row][column] = rapid.SampledFrom(labels).Draw(r, "label")
			}
		}
	}
	return table
}

func openTable(table [][]string, delimiter rune) (newel.Data, error) {
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	writer.Comma = delimiter
	if err := writer.WriteAll(table); err != nil {
		return newel.Data{}, err
	}
	file, err := datafile.Open("-", datafile.Options{Stdin: &text})
	return newel.Data{Source: file}, err
}

// commentedOut counts the rows that were skipped as such, which the docs allow up to a tenth.
func commentedOut(data newel.Data) (count int) {
	for _, note := range dataset.HintsOf(data.Source).Notes {
		if strings.Contains(note, "commented-out") {
			_, _ = fmt.Sscanf(note, "standard input: skipped %d", &count)
		}
	}
	return count
}

func TestEveryRowIsReadAndPredictedOrThereIsAnError(t *testing.T) {
	fits := 0
	seeded.Check(t, func(r *rapid.T) {
		for range 10 {
			table, delimiter := drawTable(r), rapid.SampledFrom([]rune(",;\t")).Draw(r, "delimiter")
			data, err := openTable(table, delimiter)
			if err != nil {
				continue
			}
			result, err := newel.Fit(t.Context(), data, newel.Options{MaxUnits: new(0), Ridge: new(1.0)})
			if errors.As(err, new(*parallel.Fault)) {
				r.Fatalf("%q: %v", table, err)
			} else if err != nil {
				continue
			}
			fits++
			skipped := commentedOut(data)
			if rows := result.Model.Spec().Rows; rows+skipped != len(table)-1 || 10*skipped > len(table)-1 {
				r.Fatalf("%q: read %d rows, with the notes %q", table, rows, dataset.HintsOf(data.Source).Notes)
			}
			if skipped == 0 {
				checkPredictions(t, r, result.Model, table, delimiter)
			}
		}
	})
	if fits < 300 {
		t.Errorf("only %d tables were fitted", fits)
	}
}

// checkPredictions predicts some of a table's rows, without their targets.
func checkPredictions(t *testing.T, r *rapid.T, model *newel.Model, table [][]string, delimiter rune) {
	var inputs [][]string
	for i, row := range table {
		if i == 0 || rapid.Bool().Draw(r, "kept") {
			inputs = append(inputs, row[:len(row)-1])
		}
	}
	data, err := openTable(inputs, delimiter)
	if err != nil {
		return
	}
	stream, err := model.Stream(data, newel.StreamOptions{})
	if err != nil {
		return
	}
	rows := 0
	notes, err := stream.Run(t.Context(), func(columns []dataset.Column) error {
		rows += columns[0].Len()
		return nil
	})
	if err == nil && rows != len(inputs)-1 {
		r.Fatalf("%q, after a fit to %q: %d predictions, with the notes %q", inputs, table, rows, notes)
	}
}

func TestAPanicOnAnyGoroutineIsAnError(t *testing.T) {
	for _, threads := range []int{1, 4} {
		options := newel.Options{Method: newel.BFGS, Threads: threads, Monitor: newel.Monitor{Work: func(int, int) { panic("boom") }}}
		if _, err := newel.Fit(t.Context(), tableData(t, realColumns(1, 50)...), options); err == nil || !strings.Contains(err.Error(), "boom") {
			t.Errorf("on %d threads: got %v", threads, err)
		}
	}
}
