package datafile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// A touchstone is a file of network parameters, in version 1 of that format.
type touchstone struct {
	name      string
	data      *io.SectionReader
	ports     int
	fields    []dataset.Field
	hertz     int    // the power of ten of the frequency unit
	parameter string // S, Y, Z, G or H
	form      string // RI, MA or DB
}

func (f *File) readTouchstone(data *io.SectionReader, ports int) error {
	if 1+ports*ports > maxColumns {
		return f.tooWide(1 + ports*ports)
	}
	t := &touchstone{name: f.name, data: data, ports: ports, hertz: 9, parameter: "S", form: "MA"}
	if err := t.lines(func(text []byte) (bool, error) { return false, t.readOptions(text) }, new(int)); err != nil {
		return err
	}
	t.fields = []dataset.Field{{Name: "frequency", Kind: dataset.Real}}
	for i := range ports * ports {
		to, from := i/ports+1, i%ports+1
		if ports == 2 { // alone of all sizes, it goes 11, 21, 12, 22
			to, from = from, to
		}
		name := fmt.Sprintf("%s%d%d", t.parameter, to, from)
		if ports > 9 {
			name = fmt.Sprintf("%s%d_%d", t.parameter, to, from)
		}
		t.fields = append(t.fields, dataset.Field{Name: name, Kind: dataset.Complex})
		f.hints.Targets = append(f.hints.Targets, name)
	}
	f.hints.Inputs = []string{"frequency"}
	return f.setColumns(t.fields, t)
}

// lines visits each line that is more than a comment, and counts them all in line.
func (t *touchstone) lines(visit func(text []byte) (more bool, err error), line *int) error {
	scanner := bufio.NewScanner(fromStart(t.data))
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		*line++
		text, _, _ := bytes.Cut(scanner.Bytes(), []byte("!"))
		if text = bytes.TrimSpace(text); len(text) == 0 {
			continue
		}
		if more, err := visit(text); err != nil {
			return fmt.Errorf("%s, line %d: %w", t.name, *line, err)
		} else if !more {
			return nil
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("%s, line %d: %w", t.name, *line+1, err)
	}
	return nil
}

// readOptions reads the option line, such as "# GHz S MA R 50".
func (t *touchstone) readOptions(text []byte) error {
	if text[0] == '[' {
		return errors.New("version 2 of Touchstone is not read; save the file as version 1")
	} else if text[0] != '#' {
		return errors.New(`the option line must come before the data; add one, such as "# GHz S MA R 50"`)
	}
	units := map[string]int{"HZ": 0, "KHZ": 3, "MHZ": 6, "GHZ": 9, "THZ": 12}
	for _, word := range strings.Fields(strings.ToUpper(string(text[1:]))) {
		switch power, isUnit := units[word]; {
		case isUnit:
			t.hertz = power
		case word == "RI", word == "MA", word == "DB":
			t.form = word
		case len(word) == 1 && strings.ContainsAny(word, "SYZGH"):
			t.parameter = word
		case word != "R" && !holdsNumber([]byte(word)):
			return fmt.Errorf("%s is not a Touchstone option, such as GHz, S or RI", quote([]byte(word)))
		}
	}
	return nil
}

func (t *touchstone) scan(ctx context.Context, want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	var (
		columns  = emptyColumns(want)
		values   []float64 // of the frequency that is being read
		rowLines []int
		line     int
		previous = math.Inf(-1)
		stopped  bool
	)
	for i := range columns {
		columns[i].Kind = t.fields[at[i]].Kind
	}
	flush := func() {
		lines := rowLines
		place := func(row int) string { return fmt.Sprintf("%s, line %d", t.name, lines[row]) }
		stopped, rowLines = !yield(&dataset.Block{Rows: len(lines), Columns: columns, Place: place}), nil
		clearRows(columns)
	}
	size := 1 + 2*t.ports*t.ports
	err := t.lines(func(text []byte) (more bool, err error) {
		if text[0] == '#' {
			return true, nil
		}
		starts := len(values) == 0
		if values, err = t.appendValues(values, text); err != nil {
			return false, err
		}
		// Noise parameters may follow a two-port's, five to a line, from a frequency that is no higher.
		if starts && t.ports == 2 && len(values) == 5 && values[0] <= previous {
			values = nil
			return false, nil
		}
		// Only the line that has the frequency has an odd count.
		if len(values) > size || len(values)%2 == 0 {
			return false, fmt.Errorf("the numbers don't line up with the %d that each frequency has in a %d-port file; check the line, and the file's extension", size, t.ports)
		}
		if starts {
			rowLines = append(rowLines, line)
		}
		if len(values) == size {
			t.appendRow(columns, at, values)
			if previous, values = values[0], values[:0]; len(rowLines) == dataset.BlockRows {
				flush()
			}
		}
		return !stopped, ctx.Err()
	}, &line)
	switch {
	case err != nil || stopped:
		return err
	case len(values) > 0:
		return fmt.Errorf("%s, line %d: the last frequency has %d of its %d numbers; the file is cut short", t.name, line, len(values), size)
	case len(rowLines) > 0:
		flush()
	}
	return nil
}

func (t *touchstone) appendValues(values []float64, text []byte) ([]float64, error) {
	for word := range bytes.FieldsSeq(text) {
		x, _, r := parseNumber(word, '.')
		if r != isReal && r != isMissing {
			return nil, fmt.Errorf("%s is not a number; correct it, or start the line with ! if it is not data", quote(word))
		}
		if len(values) == 0 && r == isReal && !math.IsInf(x, 0) {
			// Moving the exponent, unlike multiplying, gives 1.1 GHz and 1100 MHz the same value.
			digits, exponent := word, 0
			if e := bytes.IndexAny(word, "eEdD"); e >= 0 {
				exponent, _ = scanExponent(word, e)
				digits = word[:e]
			}
			x, _ = scanFloat(fmt.Appendf(nil, "%se%d", digits, exponent+t.hertz), 0, '.')
		}
		values = append(values, x)
	}
	return values, nil
}

func (t *touchstone) appendRow(columns []dataset.Column, at []int, values []float64) {
	for i := range columns {
		c := &columns[i]
		if at[i] == 0 {
			c.Re = append(c.Re, values[0])
			continue
		}
		a, b := values[2*at[i]-1], values[2*at[i]]
		if t.form == "DB" {
			a = math.Pow(10, a/20)
		}
		if t.form != "RI" {
			sin, cos := math.Sincos(b * (math.Pi / 180))
			a, b = a*cos, a*sin
		}
		c.Re, c.Im = append(c.Re, a), append(c.Im, b)
	}
}
