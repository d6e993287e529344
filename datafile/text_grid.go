package datafile

import (
	"bytes"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd/cells"
)

// gridRows are parsed together, so that their text stays in the nearest cache from one column to the next.
const gridRows = 256

// A grid is the memory for parsing a chunk by columns.
type grid struct {
	cells.Index
	decimals [gridRows]cells.Decimal
	crlf     bool
}

// parseGrid is the fast path, for a chunk in which each line is a good row. It finds all the
// cells at once, and reads the plain numbers a column at a time. Other cells go the usual way,
// which must agree on where they end. It returns false if the chunk must be parsed row by row.
func (k *chunk) parseGrid(rows int) bool {
	width := len(k.plan)
	if rows == 0 || k.data[len(k.data)-1] != '\n' || k.grid.Find(k.buffer[:len(k.data)+2*cells.Margin], k.delimiter) != rows*width {
		return false
	}
	for row := range rows {
		_, end := k.grid.Cell(row*width + width - 1)
		crlf := end > 0 && k.data[end-1] == '\r'
		if k.data[end] != '\n' || row > 0 && crlf != k.grid.crlf {
			return false
		}
		k.grid.crlf = crlf
	}
	for from := 0; from < rows; from += gridRows {
		for i := range k.plan {
			if !k.parseColumn(i, from, min(gridRows, rows-from)) {
				return false
			}
		}
	}
	k.rows, k.lines, k.emptyAbove = rows, rows, 0
	k.rowLine.set(0, 0)
	return true
}

func (k *chunk) parseColumn(i, from, rows int) bool {
	s, width, decimals := &k.plan[i], len(k.plan), k.grid.decimals[:rows]
	first := from*width + i
	if len(s.outputs) == 1 && k.columns[s.outputs[0]].Kind == dataset.Text && k.delimiter != ' ' {
		return k.parseLabels(i, first, rows)
	}
	if s.real < 0 && s.outputs != nil {
		clear(decimals)
	} else {
		k.grid.Decimals(decimals, first, width, k.grid.crlf && i == width-1, s.point)
	}
	for row := 0; row < rows; row++ {
		if s.real >= 0 {
			row += appendDecimals(&k.columns[s.real], decimals[row:])
		}
		if row == rows || s.outputs == nil && decimals[row].Digits > 0 {
			continue
		}
		// Between spaces, a cell that is no number may belong with its neighbours, as in 1 + 2im.
		if k.delimiter == ' ' && decimals[row].Digits == 0 || !k.parseGridCell(i, first+row*width) {
			return false
		}
	}
	return true
}

// parseLabels parses each of the first few spellings in a column only once, unless it starts the row, which may be empty.
func (k *chunk) parseLabels(i, first, rows int) bool {
	type label struct {
		spelling []byte
		text     string
	}
	c, known := &k.columns[k.plan[i].outputs[0]], make([]label, 0, 8)
	for cell := first; rows > 0; cell, rows = cell+len(k.plan), rows-1 {
		start, end := k.grid.Cell(cell)
		spelling := k.data[start:end]
		if at := slices.IndexFunc(known, func(l label) bool { return bytes.Equal(l.spelling, spelling) }); at >= 0 && i > 0 {
			c.Text = append(c.Text, known[at].text)
		} else if !k.parseGridCell(i, cell) {
			return false
		} else if at < 0 && len(known) < cap(known) {
			known = append(known, label{spelling, c.Text[len(c.Text)-1]})
		}
	}
	return true
}

func (k *chunk) parseGridCell(i, cell int) bool {
	start, end := k.grid.Cell(cell)
	k.pos = start
	if i == 0 && (!k.nextRecord() || k.pos != start) {
		return false
	}
	last, problem := k.parseCell(&k.plan[i])
	return problem == "" && k.pos == end+1 && last == (i == len(k.plan)-1)
}

// appendDecimals appends up to the first that is no plain number or is hard to round, and returns how many that was.
func appendDecimals(c *dataset.Column, decimals []cells.Decimal) (count int) {
	out := c.Re[len(c.Re):][:len(decimals)]
	for ; count < len(decimals); count++ {
		d := &decimals[count]
		x, exact := divideExactly(d.Mantissa, uint(d.Digits), int(d.Exponent))
		if !exact {
			x = roundProduct(d.Mantissa, int(d.Exponent))
			if x == 0 || d.Digits == 0 {
				break
			}
		}
		out[count] = math.Float64frombits(math.Float64bits(x) | uint64(d.Sign)<<63)
	}
	c.Re = c.Re[:len(c.Re)+count]
	return count
}
