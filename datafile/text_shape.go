package datafile

import (
	"bytes"
	"slices"
)

// A shape is what the rows of a table look like. It tells them from comments, headings and closing words.
type shape struct {
	// holds has, for each cell of a row, isReal for numbers, isText, or isMissing where the rows are empty.
	holds []reading
	// columns are set for a scan, which knows their labels.
	columns []textColumn
}

// hasLabel reports whether a line has a label that the model knows.
func (s *shape) hasLabel(line []byte, cells [][]byte) bool {
	return slices.ContainsFunc(s.columns, func(c textColumn) bool {
		return c.labels[string(line)] || c.cell < len(cells) && c.labels[string(cells[c.cell])]
	})
}

// classOf is isReal for a number in any notation, isMissing or isText.
func classOf(cell []byte) reading {
	if _, _, r := (notation{point: '.'}).read(cell); r == isText || r == isMissing {
		return r
	}
	return isReal
}

func holdsNumber(cell []byte) bool { return classOf(cell) == isReal }

func holdsText(cell []byte) bool { return classOf(cell) == isText }

// shapeOf gives each of width cells what most of the records have in it.
func shapeOf(records []record, width int) *shape {
	s := &shape{holds: make([]reading, width)}
	for i := range s.holds {
		var votes [isReal + 1]int
		for _, r := range records {
			if i < len(r.cells) {
				votes[classOf(r.cells[i])]++
			}
		}
		switch {
		case votes[isText] > votes[isReal]:
			s.holds[i] = isText
		case votes[isReal] > 0:
			s.holds[i] = isReal
		default:
			s.holds[i] = isMissing
		}
	}
	return s
}

func (s *shape) fits(cells [][]byte) bool {
	lacksCell := slices.ContainsFunc(s.holds[min(len(cells), len(s.holds)):], func(r reading) bool { return r != isMissing })
	return !lacksCell && len(filledCells(cells)) <= len(s.holds)
}

// count returns how many numbers, and how much text, some cells have in the numeric columns.
func (s *shape) count(cells [][]byte) (numbers, texts int) {
	var counts [isReal + 1]int
	for i, cell := range cells[:min(len(cells), len(s.holds))] {
		if s.holds[i] == isReal {
			counts[classOf(cell)]++
		}
	}
	return counts[isReal], counts[isText]
}

// isWords reports whether a record cannot be a row, not even a faulty one.
func (s *shape) isWords(cells [][]byte) bool {
	first := firstFilled(cells)
	if !holdsText(cells[first]) || !slices.Contains(s.holds, isReal) {
		return false
	}
	numbers, texts := s.count(cells)
	misplaced := first < len(s.holds) && s.holds[first] != isText
	if slices.ContainsFunc(cells, holdsNumber) {
		return misplaced && (!s.fits(cells) || texts > numbers)
	}
	isNote := misplaced && filled(cells) == 1 && len(s.holds) > 1
	isHeader := texts >= 2 && distinct(cells) == filled(cells)
	return !s.fits(cells) || isNote || isHeader
}

// A markedLine says what a line is that starts with # or %.
type markedLine int

const (
	markedRow markedLine = iota
	markedComment
	commentedOut // a row of numbers
)

// classify judges a line that starts with # or %.
func (d dialect) classify(line []byte) markedLine {
	cells, s := d.split(line), d.shape
	last := bytes.LastIndexByte(line, '"')
	opensQuote := bytes.Count(line, []byte(`"`))%2 == 1 && bytes.ContainsAny(line[last-1:last], ",;\t")
	switch {
	case opensQuote, isSpreadsheetError(cells[0], true) && len(cells) > 1, s != nil && s.hasLabel(line, cells[:1]):
		return markedRow
	case s == nil && d.pastTop && d.delimiter != ' ' && slices.ContainsFunc(cells[1:], holdsNumber) && !holdsNumber(bytes.TrimLeft(cells[0], "#% ")):
		return markedRow // though at the top of a text, # rate,5 is a setting
	case s == nil:
		return markedComment
	}
	isCategory := len(s.columns) > 0 && s.columns[0].cell == 0 && s.columns[0].category
	if bare := d.split(bytes.TrimLeft(line, "#% \t")); s.holds[0] == isReal && !isCategory && s.fits(bare) {
		if _, texts := s.count(bare); texts == 0 && holdsNumber(bare[0]) {
			return commentedOut
		}
	}
	numbers, texts := s.count(cells)
	if len(cells) > 1 && filled(cells) == len(cells) && s.holds[0] == isReal {
		texts-- // only the others can speak against a full row
	}
	loneMarker := d.delimiter == ' ' && len(cells[0]) == 1 && (s.holds[0] == isReal || texts > 0)
	if s.fits(cells) && (numbers >= texts || s.holds[0] != isReal && !isSpaced(line) || s.hasLabel(line, cells)) && !loneMarker {
		return markedRow
	}
	return markedComment
}

func firstFilled(cells [][]byte) int {
	return max(0, slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 }))
}

func filled(cells [][]byte) (n int) {
	for _, cell := range cells {
		n += min(len(cell), 1)
	}
	return n
}

// filledCells drops the empty cells at the end.
func filledCells(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func distinct(cells [][]byte) int {
	seen := map[string]bool{"": true}
	for _, cell := range cells {
		seen[string(cell)] = true
	}
	return len(seen) - 1
}
