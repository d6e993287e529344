package datafile

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd/cells"
)

// A cellPlan says what to do with one cell of each row.
type cellPlan struct {
	textColumn
	outputs []int // the wanted columns that the cell goes to
	real    int   // the output if that is one real column, or else -1
}

func (t *textTable) plan(want []dataset.Field, at []int) []cellPlan {
	plan := make([]cellPlan, t.width)
	for i := range plan {
		plan[i].real, plan[i].point = -1, '.'
	}
	for i, field := range want {
		column := t.columns[at[i]]
		s := &plan[column.cell]
		s.textColumn, s.outputs, s.real = column, append(s.outputs, i), -1
		// With a comma for both, numbers are in quotes and 1,2 is two of them.
		if len(s.outputs) == 1 && field.Kind == dataset.Real && s.point != t.delimiter {
			s.real = i
		}
	}
	return plan
}

// A chunk is a run of whole records, and the columns parsed from them.
type chunk struct {
	splitter
	buffer     []byte // data, between margins
	grid       grid
	plan       []cellPlan
	columns    []dataset.Column
	rows       int
	rowLine    lineMap
	emptyAbove int               // empty rows above the last row
	labels     map[string]string // so that a category is allocated once
	// problem follows the place in an error. The rows before it are good.
	problem     string
	problemLine int
	atWords     bool // whether that line is no row at all
}

func (k *chunk) reset() {
	k.splitter = splitter{dialect: k.dialect, data: k.data}
	k.rows, k.problemLine, k.atWords, k.rowLine = 0, 0, false, k.rowLine[:0]
	makeRoom(k.columns, 0)
}

func (k *chunk) parse() {
	k.reset()
	lines := bytes.Count(k.data, []byte{'\n'})
	makeRoom(k.columns, min(lines, len(k.data)/len(k.plan))+1)
	if cells.Fast() && k.parseGrid(lines) {
		return
	}
	k.reset()
	k.parseRows()
}

func (k *chunk) parseRows() {
	for k.problem == "" && k.nextRecord() {
		k.problemLine, k.emptyAbove = k.lines, k.empty
		k.rowLine.set(k.rows, k.lines)
		start := k.pos
		if k.problem = k.parseRecord(); k.problem == "" {
			k.rows++
		} else {
			k.atWords = k.shape.isWords(k.split(k.data[start:]))
		}
	}
}

func (k *chunk) parseRecord() (problem string) {
	start, last := k.pos, false
	for i := 0; i < len(k.plan); i++ {
		if !last {
			i, last = k.parseReals(i)
		}
		if i == len(k.plan) {
			break
		}
		if last {
			return k.wrongWidth(start)
		}
		if last, problem = k.parseCell(&k.plan[i]); problem != "" {
			return problem
		}
	}
	for !last {
		var cell []byte
		cell, last = k.cell()
		if len(cell) > 0 {
			return k.wrongWidth(start)
		}
	}
	return ""
}

func (k *chunk) parseCell(s *cellPlan) (last bool, problem string) {
	cell, last := k.cell()
	if k.fault != "" {
		return last, fmt.Sprintf(`: %s; put the whole cell in quotes, and write a quote inside it as ""`, k.fault)
	}
	for _, output := range s.outputs {
		c := &k.columns[output]
		if problem := k.store(c, cell, &s.textColumn); problem != "" {
			return last, fmt.Sprintf(", column %q: %s %s", c.Name, quote(cell), problem)
		}
	}
	return last, ""
}

// parseReals is a short cut for a run of plain real numbers from the given cell on.
// It returns the cell that it stopped at, and whether the record has ended.
func (k *chunk) parseReals(i int) (next int, last bool) {
	data, pos, delimiter := k.data, k.pos, k.delimiter
	for ; i < len(k.plan) && k.plan[i].real >= 0 && !last; i++ {
		from := pos
		if from < len(data) && data[from] == ' ' {
			from = k.skipBlanks(from)
		}
		if len(data)-from <= len(window{}) {
			break
		}
		s := &k.plan[i]
		x, length := (*window)(data[from:]).quickFloat(s.point)
		if length == 0 {
			break
		}
		if end := from + length; data[end] == delimiter && delimiter != ' ' && delimiter != '\n' {
			pos = end + 1
		} else if delimiter == ' ' && k.complexEnd(from, end) != end {
			break
		} else if ended, ok := k.endCell(end); ok {
			pos, last = k.pos, ended
		} else {
			break
		}
		c := &k.columns[s.real]
		c.Re = append(c.Re, x)
	}
	k.pos = pos
	return i, last
}

func (k *chunk) wrongWidth(start int) (problem string) {
	cells := k.split(k.data[start:])
	if len(cells) < len(k.plan) {
		return fmt.Sprintf(": the row, which starts with %s, has %d of the table's %d cells; complete it or remove it", quote(cells[0]), len(cells), len(k.plan))
	}
	return fmt.Sprintf(": the row has %d cells, but the table has %d columns; look for a stray delimiter, or a column without a name", len(filledCells(cells)), len(k.plan))
}

const notUTF8 = "is not UTF-8 text; name the file's encoding, as in --encoding windows-1252"

// store appends a cell to a column, or says what is wrong with it.
func (k *chunk) store(c *dataset.Column, cell []byte, from *textColumn) (problem string) {
	if string(cell) == unsavedFormula {
		return "stands for a formula with no saved value; open the workbook in a spreadsheet program and save it, which computes the formulas"
	}
	if c.Kind == dataset.Text {
		return k.storeLabel(c, cell, from)
	}
	re, im, r := from.read(cell)
	// A model may take truth values as numbers.
	if r == isText && !from.numeric && bytes.EqualFold(cell, []byte("true")) {
		re, r = 1, isReal
	} else if r == isText && !from.numeric && bytes.EqualFold(cell, []byte("false")) {
		re, r = 0, isReal
	}
	switch {
	case r == isText && !utf8.Valid(cell):
		return notUTF8
	case r == isText && from.sparse:
		return "is not a number, and most of the column is empty; choose the table's columns with --inputs and --target"
	case r == isText:
		return "is not a number; correct it, or name it in --missing if it marks a gap, or name the column in --categories if it holds labels"
	case r == isAmbiguous:
		return "may have a decimal mark or a thousands separator; say which mark is decimal, with --decimal point or --decimal comma"
	case r == isComplex && c.Kind == dataset.Real && im != 0 && !math.IsNaN(re):
		return "is complex, where a real number is needed; to fit a complex column, write its first value as complex too, as in 1+0j"
	}
	c.Re = append(c.Re, re)
	if c.Kind == dataset.Complex {
		c.Im = append(c.Im, im)
	}
	return ""
}

func (k *chunk) storeLabel(c *dataset.Column, cell []byte, from *textColumn) (problem string) {
	if (isMissingMark(cell) || from.numeric && isMissingNumber(cell)) && !from.category && !from.labels[string(cell)] {
		cell = nil
	}
	label, known := k.labels[string(cell)]
	if !known {
		if !utf8.Valid(cell) {
			return notUTF8
		}
		if k.labels == nil || len(k.labels) == 1024 {
			k.labels = map[string]string{}
		}
		label = tidy(string(cell))
		k.labels[string(cell)] = label
	}
	c.Text = append(c.Text, label)
	return ""
}
