package datafile

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

type textEncoder struct {
	w         io.Writer
	gzip      *gzip.Writer
	delimiter byte
	paired    []bool
	text      []byte // starts with the header, so that nothing is written before the first rows are ready
	// Rows that have been spelled wait, to be written while the next are spelled into the spare pieces.
	waiting, spare [][]byte
}

func newTextEncoder(w io.Writer, fields []dataset.Field, delimiter byte, compressed bool) *textEncoder {
	e := &textEncoder{w: w, delimiter: delimiter}
	if compressed {
		e.gzip = gzip.NewWriter(w)
		e.w = e.gzip
	}
	for _, f := range fields {
		paired := f.Kind == dataset.Complex && f.Pair[0] != ""
		e.paired = append(e.paired, paired)
		names := []string{f.Name}
		if paired {
			names = f.Pair[:]
		}
		for _, name := range names {
			e.text = append(appendText(e.text, name), delimiter)
		}
	}
	e.text[len(e.text)-1] = '\n'
	return e
}

// pieceCells are spelled as one task, and mostPieces are written at once.
const pieceCells, mostPieces = 512, 64

func (e *textEncoder) write(columns []dataset.Column, rows int, pool *parallel.Pool) (err error) {
	step := max(1, pieceCells/len(columns))
	for first := 0; first < rows && err == nil; first += step * mostPieces {
		pieces := slices.Grow(e.spare[:0], mostPieces)[:min(mostPieces, (rows-first+step-1)/step)]
		pool.For(1+len(pieces), func(task int) {
			if task == 0 {
				err = e.flush()
				return
			}
			from := first + (task-1)*step
			pieces[task-1] = e.appendRows(withRoom(pieces[task-1], 24*pieceCells), columns, from, min(rows, from+step))
		})
		e.waiting, e.spare = pieces, e.waiting
	}
	return err
}

func (e *textEncoder) flush() error {
	for _, piece := range e.waiting {
		e.text = append(e.text, piece...)
	}
	_, err := e.w.Write(e.text)
	e.text, e.waiting = e.text[:0], e.waiting[:0]
	return err
}

func (e *textEncoder) appendRows(b []byte, columns []dataset.Column, from, to int) []byte {
	for row := from; row < to; row++ {
		for i := range columns {
			switch c := &columns[i]; {
			case c.Kind == dataset.Text:
				b = appendText(b, c.Text[row])
			case e.paired[i]:
				b = appendReal(append(appendReal(b, c.Re[row]), e.delimiter), c.Im[row])
			case c.Kind == dataset.Real:
				b = appendReal(b, c.Re[row])
			case c.Missing(row):
				b = append(b, "NaN"...)
			default:
				b = appendComplex(b, c.Re[row], c.Im[row])
			}
			b = append(b, e.delimiter)
		}
		b[len(b)-1] = '\n'
	}
	return b
}

func (e *textEncoder) finish() error {
	if err := e.flush(); err != nil {
		return err
	}
	if e.gzip != nil {
		return e.gzip.Close()
	}
	return nil
}

func appendComplex(b []byte, re, im float64) []byte {
	b = appendReal(b, re)
	if !math.Signbit(im) && !math.IsInf(im, 1) {
		b = append(b, '+')
	}
	return append(appendReal(b, im), 'j')
}

// appendText writes a cell that reads back as the same text. Empty text is
// quoted, so that a row with nothing else is no blank line.
func appendText(b []byte, text string) []byte {
	if isFormula(text) {
		text = "'" + text
	}
	if text != "" && !strings.ContainsAny(text, ",;|\"\t\r\n") && !strings.ContainsAny(text[:1], "#% ") {
		return append(b, text...)
	}
	return append(append(append(b, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// isFormula reports whether a spreadsheet would run the text. Numbers, and signs alone, are not run.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	if text == "" || !strings.ContainsAny(text[:1], "=+-@") || strings.Trim(text, "+-") == "" {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil || strings.Trim(text, "+-.0123456789eE") != ""
}
