package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/newel-ml/newel/dataset"
)

// A touchstoneChunk is a run of whole lines, and the numbers on them: frequencies in Hz, and real and imaginary parts.
type touchstoneChunk struct {
	splitter
	buffer  []byte
	values  []float64
	filled  []filledLine
	problem string // on the line after those that were passed
	ended   bool   // whether a keyword ended the network data
}

// A filledLine is one with numbers on it.
type filledLine struct{ line, count int }

func (t *touchstone) scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	var (
		columns     = emptyColumns(want)
		row         []float64 // the numbers so far of one frequency
		rows, total int
		above       = t.lines
		rowLine     lineMap
		previous    = math.Inf(-1)
	)
	for i := range columns {
		columns[i].Kind = dataset.Complex
		if at[i] == 0 {
			columns[i].Kind = dataset.Real
		}
	}
	flush := func() bool {
		lines := rowLine
		more := rows == 0 || yield(&dataset.Block{Rows: rows, Columns: columns, Place: func(row int) string { return t.place(lines.line(row)) }})
		rows, rowLine = 0, nil
		makeRoom(columns, 0)
		return more
	}
	size := 1 + 2*t.stored
	for k := range t.chunks().inOrder {
		values := k.values
		for _, l := range k.filled {
			if len(row) == 0 {
				// Noise parameters may follow a two-port's, five to a line, from a frequency that is no higher.
				if t.ports == 2 && t.frequencies == 0 && l.count == 5 && values[0] <= previous {
					flush()
					return nil
				}
				rowLine.set(rows, above+l.line)
			}
			// Only the line that has the frequency has an odd count.
			row, values = append(row, values[:l.count]...), values[l.count:]
			if len(row) > size || len(row)%2 == 0 {
				return fmt.Errorf("%s: the numbers don't line up with the %d that each frequency has in a %d-port file; check the line, and the file's extension",
					t.place(above+l.line), size, t.ports)
			}
			if len(row) == size {
				t.appendFrequency(columns, at, row)
				total++
				rows, previous, row = rows+1, row[0], row[:0]
				if rows == dataset.BlockRows && !flush() {
					return nil
				}
			}
		}
		above += k.lines
		if k.problem != "" {
			return errors.New(t.place(above) + k.problem)
		} else if k.ended {
			break
		}
	}
	if len(row) > 0 {
		return fmt.Errorf("%s: the last frequency has %d of its %d numbers; the file is cut short", t.place(rowLine.line(rows)), len(row), size)
	}
	if t.frequencies != 0 && total != t.frequencies {
		return fmt.Errorf("%s has %d frequencies, but its [Number of Frequencies] is %d", t.name, total, t.frequencies)
	}
	flush()
	return nil
}

func (t *touchstone) appendFrequency(columns []dataset.Column, at []int, row []float64) {
	for i := range columns {
		if c := &columns[i]; at[i] == 0 {
			c.Re = append(c.Re, row[0])
		} else {
			pair := row[1+2*t.pairs[at[i]-1]:]
			c.Re, c.Im = append(c.Re, pair[0]), append(c.Im, pair[1])
		}
	}
}

func (t *touchstone) chunks() *pipeline[*touchstoneChunk] {
	text := t.cutter()
	return &pipeline[*touchstoneChunk]{
		threads: t.threads,
		newTask: func() *touchstoneChunk { return new(touchstoneChunk) },
		cut: func(k *touchstoneChunk) (more bool) {
			k.splitter, k.ended = splitter{delimiter: ' '}, false
			k.data, more, k.problem = text.next(&k.buffer)
			return more
		},
		work: func(k *touchstoneChunk) {
			k.values, k.filled = withRoom(k.values, len(k.data)/8), k.filled[:0]
			for k.pos < len(k.data) && k.problem == "" && !k.ended {
				t.parseLine(k)
			}
		},
	}
}

func (t *touchstone) parseLine(k *touchstoneChunk) {
	first := len(k.values)
	var lead []byte
	for k.pos = k.skipBlanks(k.pos); k.pos < len(k.data); k.pos = k.skipBlanks(k.pos) {
		start := k.pos
		c := k.data[start]
		k.ended = c == '[' && lead == nil
		if k.ended || isLineEnd(c) || c == '!' || c == endOfFile || c == '#' && lead == nil {
			break
		}
		x, end := scanValue(k.data, start, '.')
		if end == start || end < len(k.data) && k.data[end] > '!' {
			k.problem = fmt.Sprintf(": %s is not a number; correct it, or start the line with ! if it is not data", quote(k.data[start:k.cellEnd(start)]))
			return
		}
		k.pos, k.values = end, append(k.values, x)
		if lead == nil {
			lead = k.data[start:end]
		}
	}
	if values := k.values[first:]; len(values) > 0 {
		if len(values)%2 == 1 && t.hertz != 0 && math.Abs(values[0]) <= math.MaxFloat64 {
			values[0] = shiftPoint(lead, t.hertz)
		}
		t.toParts(values[len(values)%2:])
		k.filled = append(k.filled, filledLine{k.lines, len(values)})
	}
	k.skipLine()
}

// shiftPoint returns a number times a power of ten. Moving its exponent,
// unlike multiplying, gives 1.1 GHz and 1100 MHz the same value.
func shiftPoint(number []byte, power int) float64 {
	if e := bytes.IndexAny(number, "eEdD"); e >= 0 {
		exponent, _ := scanExponent(number, e)
		number, power = number[:e], power+exponent
	}
	shifted := append(append(make([]byte, 0, 64), number...), 'e')
	x, _ := scanFloat(strconv.AppendInt(shifted, int64(power), 10), 0, '.')
	return x
}

// toParts turns pairs in the file's form into real and imaginary parts.
func (t *touchstone) toParts(pairs []float64) {
	if t.form == "RI" {
		return
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		pairs[0], pairs[1] = fromPolar(pairs[0], pairs[1], t.form == "DB")
	}
}
