package datafile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// mostDistinct is how many different cells of a column are remembered.
const mostDistinct = 64

// A census counts what the first cells of a column hold.
type census struct {
	cells, filled, numbers, complexes, texts int
	// Different numbers, and different texts. Numbers are counted only from the first text on.
	distinctNumbers, distinctTexts map[string]bool
	// For a point and for a comma: the numbers that show it to be the decimal
	// mark, and those like 1,234 that leave it open.
	decimal, open [2]int
	grouped       bool // whether any number surely has its thousands separated
	hundreds      bool // whether any is like 996, which 1.002 could follow
}

const decimalMarks = ".,"

func (c *census) add(cell []byte) {
	c.cells, c.filled = c.cells+1, c.filled+min(len(cell), 1)
	_, _, r := notation{point: '.', grouping: true}.read(cell)
	switch r {
	case isMissing:
		return
	case isText:
		c.texts++
		remember(&c.distinctTexts, cell)
		return
	case isComplex:
		c.complexes++
	}
	c.numbers++
	if c.texts > 0 {
		remember(&c.distinctNumbers, cell)
	}
	c.hundreds = c.hundreds || len(cell) == 3 && allDigits(cell)
	for i := range decimalMarks {
		mark := decimalMarks[i]
		switch at := bytes.IndexByte(cell, mark); {
		case at < 0:
		case len(cell)-at == 4 && couldGroup(bytes.TrimPrefix(cell, []byte("−")), mark):
			c.open[i]++
		case r == isReal && bytes.ContainsAny(cell[at+1:], decimalMarks):
			c.decimal[1-i]++
			c.grouped = true
			return
		default:
			c.decimal[i]++
		}
	}
}

func remember(set *map[string]bool, cell []byte) {
	if *set == nil {
		*set = map[string]bool{}
	}
	if len(*set) < mostDistinct && !(*set)[string(cell)] {
		(*set)[string(cell)] = true
	}
}

// kind leans to numbers, so that a typo or a run of "n.d." is an error and not a category.
func (c *census) kind() dataset.Kind {
	varied := len(c.distinctNumbers) > len(c.distinctTexts) && len(c.distinctNumbers) >= 5
	switch {
	case c.texts > c.numbers && !varied:
		return dataset.Text
	case c.complexes > 0:
		return dataset.Complex
	}
	return dataset.Real
}

// notations settles each column's decimal mark by the user's word, or by its own numbers, or else by the other
// columns', or else by the delimiter. With stored set, the numbers are a workbook's own and have points.
func notations(columns []census, delimiter byte, stored bool, decimal byte) []notation {
	var file [2]int
	for i := range columns {
		if c := &columns[i]; c.kind() != dataset.Text {
			file[0], file[1] = file[0]+c.decimal[0], file[1]+c.decimal[1]
		}
	}
	all := make([]notation, len(columns))
	for i := range columns {
		c, n := &columns[i], notation{point: '.'}
		switch {
		case decimal != 0 && !stored:
			n = notation{point: decimal, grouping: true}
		case c.decimal != [2]int{}:
			n.grouping = c.grouped
			if c.decimal[1] > c.decimal[0] {
				n.point = ','
			}
		case file != [2]int{}:
			mark := 0
			if file[1] > file[0] {
				mark = 1
			}
			// With both 1.234 and 1,234 in a column, or both marks in the file, nothing is sure.
			n = notation{point: decimalMarks[mark], grouping: c.open[mark] == 0 && file[1-mark] == 0}
		case c.open[1] > c.open[0]:
			if !c.hundreds && (delimiter == ';' || delimiter == '\n') {
				n.point = ','
			}
		case c.open[0] > 0 && !stored && (delimiter == ';' || delimiter == '\t' && c.hundreds):
			n.point = ',' // without grouping, so that 1.002 is ambiguous
		}
		all[i] = n
	}
	return all
}

// takeCensus counts the first rows, and reports whether they ended at a line of words.
func (t *textTable) takeCensus() (counts []census, metWords bool) {
	counts = make([]census, len(t.shape.holds))
	s := splitter{dialect: t.dialect}
	s.data, _, _ = t.cutter(max(sampleBytes, 256*len(counts))).next(new([]byte))
	var cells [][]byte
	for rows := 0; s.nextRecord(); rows++ {
		if rows == 64 && nothingNew(counts, s.data[s.pos:], t.delimiter) {
			break
		}
		cells = s.record(cells[:0])
		if rows > 0 && t.shape.isWords(cells) {
			return counts, true
		}
		for i, cell := range cells[:min(len(cells), len(counts))] {
			counts[i].add(cell)
		}
	}
	return counts, false
}

// nothingNew reports whether the columns are plain numbers so far, and the rest
// of the sample can hold nothing else. That spares most files a slow first reading.
func nothingNew(counts []census, rest []byte, delimiter byte) bool {
	if slices.ContainsFunc(counts, func(c census) bool { return c.numbers == 0 || c.texts+c.decimal[1]+c.open[1] > 0 }) {
		return false
	}
	if delimiter != ',' && !slices.ContainsFunc(counts, func(c census) bool { return c.decimal[0] > 0 }) && bytes.IndexByte(rest, '.') >= 0 {
		return false // the points that follow may separate thousands
	}
	var foreign [256]byte
	for c := range foreign {
		if c != int(delimiter) && !strings.ContainsRune("0123456789+-.eE \r\n", rune(c)) {
			foreign[c] = 1
		}
	}
	var found byte
	for ; len(rest) >= 4; rest = rest[4:] {
		found |= foreign[rest[0]] | foreign[rest[1]] | foreign[rest[2]] | foreign[rest[3]]
	}
	for _, c := range rest {
		found |= foreign[c]
	}
	return found == 0
}
