package datafile

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/newel-ml/newel/dataset"
)

const firstSheet = "Sheet1"

func workbook(t *testing.T, rows [][]any, finish func(*excelize.File)) string {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "a.xlsx")
	for i, row := range rows {
		must(t, book.SetSheetRow(firstSheet, fmt.Sprint("A", i+1), &row))
	}
	finish(book)
	must(t, book.SaveAs(path))
	return path
}

func TestNumberFormatsOfAWorkbook(t *testing.T) {
	const number = "v=1.5 2.25"
	for format, isDate := range map[any]bool{
		`0.0 "mV/dec"`: false, `0.0\ \h`: false, "[h]:mm:ss": false, "mm:ss.0": false, "[Red]0.00": false, "General": false, 46: false, 11: false,
		"dd.mm.yyyy": true, "[$-409]mmm": true, "h:mm AM/PM": true, 14: true, 22: true,
	} {
		style := new(excelize.Style)
		if code, custom := format.(string); custom {
			style.CustomNumFmt = &code
		} else {
			style.NumFmt = format.(int)
		}
		table := load(t, workbook(t, [][]any{{"v"}, {1.5}, {2.25}}, func(book *excelize.File) {
			id, err := book.NewStyle(style)
			must(t, err)
			must(t, book.SetCellStyle(firstSheet, "A2", "A3", id))
		}))
		if got := show(table.Columns()); isDate != (table.Fields()[0].Kind == dataset.Text) || !isDate && got != number {
			t.Errorf("format %v: got %s", format, got)
		}
	}
}

func TestTruthValuesAndHiddenColumns(t *testing.T) {
	path := workbook(t, [][]any{{"# of legs", "on", "y", "helper"}, {1.5, true, 3, 6}, {2, false, 4, 8}}, func(book *excelize.File) {
		must(t, book.SetColVisible(firstSheet, "D", false))
	})
	if got, err := examples(t, path, dataset.Roles{}); got != `# of legs=1.5 2; on="True" "False" -> y=3 4` {
		t.Errorf("got %s and the error %v", got, err)
	}
	// A model may have taken the truth values as numbers, and the hidden column as its target.
	for block, err := range open(t, path).Scan(t.Context(), []dataset.Field{{Name: "on", Kind: dataset.Real}, {Name: "helper", Kind: dataset.Real}}) {
		must(t, err)
		if got := show(block.Columns); got != "on=1 0; helper=6 8" {
			t.Errorf("got %s", got)
		}
	}
}

func TestFormulasWithoutValues(t *testing.T) {
	_, err := examples(t, "testdata/formulas.xlsx", dataset.Roles{DropMissing: true})
	wantError(t, err, "formula with no saved value")
	if got, err := examples(t, "testdata/formulas.xlsx", dataset.Roles{Ignore: []string{"y"}}); got != "w=1 3 -> x=2 4" {
		t.Errorf("got %s and the error %v", got, err)
	}
}
