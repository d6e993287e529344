package export

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/numeral"
)

// A workbook's sheets. The first has the rows, and its formulas read the second.
const predictionsSheet, weightsSheet, aboutSheet = "Predictions", "Weights", "About"

// A spreadsheet's limits, beyond excelize's on rows and columns. A model of more weights would be too slow to work with.
const maxFormulaLength, maxSheetWeights = 8192, 1_000_000

// writeExcel gives each prediction a formula of the inputs alone if that fits in a cell, and otherwise working columns.
func writeExcel(w io.Writer, n *network, model *newel.Model) (err error) {
	if n.Stream != nil {
		return search.Refuse("a signal's model is a filter, and a workbook predicts each row by itself; export it as code")
	}
	c := newCalculation(n, true)
	if c.tooLong {
		c = newCalculation(n, false)
	}
	if err := c.checkSize(); err != nil {
		return err
	}
	file := excelize.NewFile()
	defer func() { err = errors.Join(err, file.Close()) }()
	b := &workbook{File: file, calculation: c}
	b.keep(file.SetSheetName(file.GetSheetName(0), predictionsSheet))
	b.keep(file.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
	b.keep(file.SetDocProps(&excelize.DocProperties{Creator: "Newel", Title: n.Name}))
	b.writePredictions(model)
	b.writeSheet(weightsSheet, c.weights.rows)
	b.writeSheet(aboutSheet, c.about())
	if b.err != nil {
		return b.err
	}
	return b.writeSorted(w)
}

// writeSorted puts the file's parts in order of name, since excelize writes streamed sheets in no fixed order.
func (b *workbook) writeSorted(w io.Writer) error {
	buffer, err := b.WriteToBuffer()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(buffer.Bytes()), int64(buffer.Len()))
	if err != nil {
		return err
	}
	slices.SortFunc(archive.File, func(a, b *zip.File) int { return cmp.Compare(a.Name, b.Name) })
	sorted := zip.NewWriter(w)
	for _, part := range archive.File {
		b.keep(sorted.Copy(part))
	}
	return cmp.Or(b.err, sorted.Close())
}

func (c *calculation) checkSize() error {
	var need string
	switch columns := max(c.width(), c.weights.width); {
	case columns > excelize.MaxColumns:
		need = fmt.Sprintf("%d columns, and a sheet has %d", columns, excelize.MaxColumns)
	case c.weights.cells > maxSheetWeights:
		need = fmt.Sprintf("%d cells of weights, and the limit is %d", c.weights.cells, maxSheetWeights)
	case c.tooLong:
		need = fmt.Sprintf("a formula of more than the %d characters that a cell holds", maxFormulaLength)
	default:
		return nil
	}
	return fmt.Errorf("the model is too large for a sheet: it needs %s; choose a smaller stair with --units, or export it as code", need)
}

// A workbook is a file being written, and the first error in that.
type workbook struct {
	*excelize.File
	*calculation
	err error
}

func (b *workbook) keep(err error) { b.err = cmp.Or(b.err, err) }

func (b *workbook) style(style excelize.Style) int {
	id, err := b.NewStyle(&style)
	b.keep(err)
	return id
}

// stream writes a sheet's rows, after prepare has set up its columns. A string is always text, whatever it starts with.
func (b *workbook) stream(sheet string, rows [][]any, prepare func(*excelize.StreamWriter)) {
	writer, err := b.NewStreamWriter(sheet)
	if err != nil {
		b.keep(err)
		return
	}
	prepare(writer)
	for i, row := range rows {
		b.keep(writer.SetRow(fmt.Sprint("A", i+1), row))
	}
	b.keep(writer.Flush())
}

func (b *workbook) writeSheet(sheet string, rows [][]any) {
	_, err := b.NewSheet(sheet)
	b.keep(err)
	b.stream(sheet, rows, func(writer *excelize.StreamWriter) { b.keep(writer.SetColWidth(1, max(2, b.weights.width), 22)) })
}

// about returns the rows that say how to use the workbook, and how good the model is.
func (c *calculation) about() [][]any {
	stair, limit := c.stair(), c.Model.MaxError
	rows := [][]any{
		{fmt.Sprintf("A model of %s, fitted by Newel to %s.", describe.Count(stair.Params, "parameter"), describe.Count(c.Model.Rows, "row"))},
		{"Type or paste inputs over the examples on the first sheet. For more rows, select a whole row and copy it down."},
		{"A number that is shaded is outside its training range, where the model is guessing. An input that the model does not take gives #N/A."},
		nil, {"Input", "In training"},
	}
	for _, input := range c.Inputs {
		about := describe.Count(len(input.Levels), "level")
		if input.Levels == nil {
			about = describe.Extent(input.Field, input.Domain, 6)
		} else if input.TakesUnseen() {
			about += "; any other spelling is taken as an average level"
		}
		if input.Gaps {
			about += "; its cell may be empty"
		}
		rows = append(rows, []any{input.Name, about})
	}
	rows = append(rows, nil, []any{"Target", "Error"})
	for t, target := range c.Targets {
		about := "RMSE " + numeral.Spell(math.Sqrt(stair.TrainMSE[t]), 4) + " on the training rows"
		if held := stair.HeldOut; held != nil && target.Levels != nil {
			about = fmt.Sprintf("accuracy %.2f%% on held-out rows", 100*held.Accuracy)
		} else if held != nil {
			about = "RMSE " + numeral.Spell(math.Sqrt(held.MSE[t]), 4) + " on held-out rows"
		}
		if stair.Worst != nil {
			about += "; the worst error on any row was " + limit.Spell(stair.Worst.Max())
		}
		rows = append(rows, []any{target.Name, about})
	}
	return rows
}
