package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/table/encode"
)

const exampleRows = 10

// writePredictions writes the first sheet. A prediction has the library's value too, for programs that show a workbook without calculating it.
func (b *workbook) writePredictions(model *newel.Model) {
	x, y := b.examples(), make([]float64, exampleRows*b.OutputWidth)
	b.keep(model.Predict(y, x))
	bold := b.style(excelize.Style{Font: &excelize.Font{Bold: true}})
	grey := b.style(excelize.Style{Font: &excelize.Font{Color: "808080"}})
	rows, inputStyles := make([][]any, 1+exampleRows), make([]int, b.InputWidth)
	add := func(name string, nameStyle int, cell func(row int) excelize.Cell) {
		rows[0] = append(rows[0], excelize.Cell{StyleID: nameStyle, Value: name})
		for row := range exampleRows {
			rows[1+row] = append(rows[1+row], cell(row))
		}
	}
	inRow := func(code string, row int) string { return strings.ReplaceAll(code, thisRow, strconv.Itoa(2+row)) }
	for i, input := range b.Inputs {
		for part, name := range input.headings() {
			at := input.At + part
			inputStyles[at] = b.style(input.format())
			b.guide(i, part)
			add(name, bold, func(row int) excelize.Cell {
				return excelize.Cell{StyleID: inputStyles[at], Value: input.cellValue(x[row*b.InputWidth+at])}
			})
		}
	}
	for i, result := range b.results {
		add(result.name, bold, func(row int) excelize.Cell {
			return excelize.Cell{Formula: inRow(result.code, row), Value: b.resultValues(y[row*b.OutputWidth:][:b.OutputWidth])[i]}
		})
	}
	for _, step := range b.working {
		add(step.name, grey, func(row int) excelize.Cell { return excelize.Cell{StyleID: grey, Formula: inRow(step.code, row)} })
	}
	b.stream(predictionsSheet, rows, func(writer *excelize.StreamWriter) {
		b.keep(writer.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
		var widths []float64
		for _, heading := range rows[0][:b.InputWidth+len(b.results)] {
			width := utf8.RuneCountInString(heading.(excelize.Cell).Value.(string))
			widths = append(widths, float64(min(max(width+2, 19), 40)))
		}
		b.keep(setColumns(widths, writer.SetColWidth))
		b.keep(setColumns(inputStyles, writer.SetColStyle))
	})
}

// setColumns gives each of a sheet's first columns its value, a run of equal ones at a time.
// Each call of set takes the square of the number of columns.
func setColumns[T comparable](values []T, set func(first, last int, value T) error) error {
	first := 1
	for i, value := range values {
		if last := i + 1; last == len(values) || values[last] != value {
			if err := set(first, last, value); err != nil {
				return err
			}
			first = last + 1
		}
	}
	return nil
}

// resultValues returns the cells of a row of predictions: those, after any label.
func (b *workbook) resultValues(y []float64) (values []any) {
	if classes := b.Model.Classes(); classes != nil {
		values = append(values, classes[max(0, slices.Index(y, slices.Max(y)))])
	}
	for _, value := range y {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			values = append(values, nil)
		} else {
			values = append(values, value)
		}
	}
	return values
}

// guide offers a category's levels in a list, or shades a number that is outside its training range.
func (b *workbook) guide(i, part int) {
	input := b.Inputs[i]
	letter := columnName(input.At + part)
	cells := fmt.Sprintf("%s2:%[1]s%d", letter, excelize.TotalRows)
	if input.Levels != nil {
		list := excelize.NewDataValidation(true)
		list.SetSqref(cells)
		list.SetSqrefDropList(b.levels[i])
		list.SetError(excelize.DataValidationErrorStyleWarning, "Unseen level", "This level was not in the training data.")
		b.keep(b.AddDataValidation(predictionsSheet, list))
		return
	}
	shade, err := b.NewConditionalStyle(&excelize.Style{Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"FFD8A8"}}})
	b.keep(err)
	low, high := input.cellValue(input.Low[part]).(float64), input.cellValue(input.High[part]).(float64)
	outside := fmt.Sprintf("AND(ISNUMBER(%s2),OR(%[1]s2<%[2]s,%[1]s2>%[3]s))", letter, literal(low), literal(high))
	b.keep(b.SetConditionalFormat(predictionsSheet, cells, []excelize.ConditionalFormatOptions{{Type: "formula", Criteria: outside, Format: &shade}}))
}

// examples returns rows of round numbers within the training ranges: evenly spaced for a curve, and otherwise at random.
func (c *calculation) examples() []float64 {
	x := encode.RandomRows(c.Model, exampleRows)
	for _, input := range c.Inputs {
		for part, low := range input.Low {
			high := input.High[part]
			for row := range exampleRows {
				value := &x[row*c.InputWidth+input.At+part]
				if c.InputWidth == 1 {
					*value = low + (high-low)*float64(row)/(exampleRows-1)
				}
				*value = min(max(roundFor(*value, high-low), low), high)
				if input.Time {
					*value = math.Round(*value) // as it is shown
				}
			}
		}
	}
	return x
}

// roundFor keeps the digits of x that tell a hundredth of a width.
func roundFor(x, width float64) float64 {
	digits := math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(width/100))
	if !(digits >= 0 && digits < figureDigits) {
		return x
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', int(digits), 64), 64) // it reads all that is written
	return rounded
}

// headings names a column's cells: two if it is complex.
func (c column) headings() []string {
	switch {
	case c.Parts() != nil:
		return c.Parts()
	case c.IsComplex():
		return []string{c.Name + "_re", c.Name + "_im"}
	}
	return []string{c.Name}
}

const secondsPerDay = 86400

// epoch returns the spreadsheet's day for a time of 0. A time of day has no date, there as in the data.
func (c column) epoch() float64 {
	const firstOf1970 = 25569
	if c.Low[0] >= 0 && c.High[0] < secondsPerDay {
		return 0
	}
	return firstOf1970
}

// cellValue returns what a cell holds for one of the column's values.
func (c column) cellValue(x float64) any {
	switch {
	case c.Levels != nil:
		return c.Levels[int(x)]
	case c.Time:
		return c.epoch() + x/secondsPerDay
	}
	return x
}

// format keeps a level such as 007 from becoming a number, and shows a time as one.
func (c column) format() excelize.Style {
	switch {
	case c.Levels != nil:
		return excelize.Style{CustomNumFmt: new("@")}
	case c.Time && c.epoch() == 0:
		return excelize.Style{CustomNumFmt: new("hh:mm:ss")}
	case c.Time:
		return excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")}
	}
	return excelize.Style{}
}
