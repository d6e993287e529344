package datafile

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
)

// A step says what to do with one cell of each row.
type step struct {
	notation
	outputs []int // the wanted columns that the cell goes to
	real    int   // the output if that is one real column, or else -1
}

func (t *textTable) plan(want []dataset.Field, at []int) []step {
	plan := make([]step, t.width)
	for i := range plan {
		plan[i].real = -1
	}
	for i, field := range want {
		column := t.columns[at[i]]
		s := &plan[column.cell]
		s.notation, s.outputs, s.real = column.notation, append(s.outputs, i), -1
		if len(s.outputs) == 1 && field.Kind == dataset.Real {
			s.real = i
		}
	}
	return plan
}

// A chunk is a run of whole records, and the columns parsed from them.
type chunk struct {
	splitter
	plan    []step
	columns []dataset.Column
	rows    int
	rowLine lineMap
	labels  map[string]string // so that a category is allocated once
	// problem follows the place in an error. The rows before it are good.
	problem     string
	problemLine int
}

func (k *chunk) reset() {
	k.pos, k.lines, k.rows, k.problemLine, k.rowLine = 0, 0, 0, 0, k.rowLine[:0]
	clearRows(k.columns)
}

func (k *chunk) parse() {
	for k.problem == "" && k.nextRecord() {
		k.problemLine = k.lines
		k.rowLine.set(k.rows, k.lines)
		if k.problem = k.parseRecord(); k.problem == "" {
			k.rows++
		}
	}
}

func (k *chunk) parseRecord() (problem string) {
	data, start, last := k.data, k.pos, false
	for i := range k.plan {
		if last {
			return k.wrongWidth(start)
		}
		s := &k.plan[i]
		if s.real >= 0 {
			from := k.pos
			if from < len(data) && data[from] == ' ' {
				from = k.skipBlanks(from)
			}
			// A decimal comma can't end a number that a comma delimits.
			if x, end := scanFloat(data, from, s.point); end > from && end < len(data) && s.point != k.delimiter {
				ok := data[end] == k.delimiter && k.delimiter > ' '
				if ok {
					k.pos = end + 1
				} else if k.delimiter != ' ' || k.complexEnd(from, end) == end {
					last, ok = k.endCell(end)
				}
				if ok {
					c := &k.columns[s.real]
					c.Re = append(c.Re, x)
					continue
				}
			}
		}
		var cell []byte
		if cell, last = k.cell(); k.fault != "" {
			return fmt.Sprintf(`: %s; put the whole cell in quotes, and write a quote inside it as ""`, k.fault)
		}
		for _, output := range s.outputs {
			c := &k.columns[output]
			if problem := k.store(c, cell, s.notation); problem != "" {
				return fmt.Sprintf(", column %q: %s %s", c.Name, quote(cell), problem)
			}
		}
	}
	for !last {
		var cell []byte
		if cell, last = k.cell(); len(cell) > 0 {
			return k.wrongWidth(start)
		}
	}
	return ""
}

func (k *chunk) wrongWidth(start int) (problem string) {
	k.pos = start
	cells := k.record(nil)
	if len(cells) < len(k.plan) {
		return fmt.Sprintf(": the row, which starts with %s, has %d of the table's %d cells; complete it or remove it", quote(cells[0]), len(cells), len(k.plan))
	}
	return fmt.Sprintf(": the row has %d cells, but the table has %d columns; look for a stray delimiter, or a column without a name", filledWidth(cells), len(k.plan))
}

// store appends a cell to a column, or says what is wrong with it.
func (k *chunk) store(c *dataset.Column, cell []byte, n notation) (problem string) {
	if c.Kind == dataset.Text {
		label, known := k.labels[string(cell)]
		if !known && !isMissingMark(cell) {
			if !utf8.Valid(cell) {
				return "is not UTF-8 text; save the file as CSV UTF-8"
			}
			if k.labels == nil || len(k.labels) == 1024 {
				k.labels = map[string]string{}
			}
			label = string(cell)
			k.labels[label] = label
		}
		c.Text = append(c.Text, label)
		return ""
	}
	re, im, r := n.read(cell)
	switch {
	case r == isText:
		return "is not a number; correct it, or start the line with # if it is not data"
	case r == isAmbiguous:
		return "may have a decimal mark or a thousands separator; save the file with decimal points and no separators"
	case r == isComplex && c.Kind == dataset.Real && im != 0 && !math.IsNaN(re):
		return "is complex, where a real number is needed; to fit a complex column, write its first value as complex too, as in 1+0j"
	}
	if c.Re = append(c.Re, re); c.Kind == dataset.Complex {
		c.Im = append(c.Im, im)
	}
	return ""
}

// quote shows a cell in a message, cut short if it is long.
func quote(cell []byte) string {
	if len(cell) > 60 {
		return fmt.Sprintf("%.40q...", cell)
	}
	return fmt.Sprintf("%q", cell)
}
