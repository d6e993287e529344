package export

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"
)

// thisRow stands in a formula for the number of the row that it is in. No user's text is ever part of a formula.
const thisRow = "~"

// columnName spells a column that is counted from 0. One past the sheet's edge has no name, and checkSize refuses it.
func columnName(at int) string {
	name, _ := excelize.ColumnNumberToName(1 + at)
	return name
}

func cellAt(at int) string { return "$" + columnName(at) + thisRow }

func cellsAt(at, count int) string { return cellAt(at) + ":" + cellAt(at+count-1) }

// literal spells a number so that it can follow an operator.
func literal(x float64) string {
	text := strings.ToUpper(shortest(x))
	if x < 0 {
		return "(" + text + ")"
	}
	return text
}

// shiftedBy spells (code - center) * gain.
func shiftedBy(code string, center, gain float64) string {
	if center != 0 {
		code = fmt.Sprintf("(%s-%s)", code, literal(center))
	}
	if gain != 1 {
		code = fmt.Sprintf("(%s*%s)", code, literal(gain))
	}
	return code
}

// A weightSheet is tables of constants, one below another. They keep all their digits there, and in a formula only 15.
type weightSheet struct {
	rows         [][]any
	width, cells int
}

// An area is a table's place on the sheet of weights, below its headings.
type area struct{ first, rows int }

// add adds a table, with a title and the headings of its columns.
func (s *weightSheet) add(title string, headings []string, rows int, cell func(row, column int) any) area {
	top := make([]any, len(headings))
	for i, heading := range headings {
		top[i] = heading
	}
	s.rows = append(s.rows, []any{title}, top)
	s.width, s.cells = max(s.width, len(headings)), s.cells+rows*len(headings)
	a := area{1 + len(s.rows), rows}
	for row := 0; row < rows && s.cells <= maxSheetWeights; row++ {
		values := make([]any, len(headings))
		for column := range values {
			values[column] = cell(row, column)
		}
		s.rows = append(s.rows, values)
	}
	s.rows = append(s.rows, nil)
	return a
}

// addMatrix adds a table of numbers whose columns need no names.
func (s *weightSheet) addMatrix(title string, rows, columns int, cell func(row, column int) float64) area {
	return s.add(title, make([]string, columns), rows, func(row, column int) any { return cell(row, column) })
}

func (a area) cell(row, column int) string {
	return fmt.Sprintf("%s!$%s$%d", weightsSheet, columnName(column), a.first+row)
}

func (a area) columns(first, count int) string {
	return fmt.Sprintf("%s:$%s$%d", a.cell(0, first), columnName(first+count-1), a.first+a.rows-1)
}

func (a area) column(column int) string { return a.columns(column, 1) }
