package datafile

import (
	"bytes"
	"slices"
)

const (
	// sniffRecords is how many records are searched for the delimiter and the header.
	sniffRecords = 400
	// bodyRecords is how many of the last of those stand for the table, clear of any titles.
	bodyRecords = 60
)

// A record is a row of text near the top of a file.
type record struct {
	cells      [][]byte
	text       []byte
	start, end mark
	comment    []byte // the last comment line since the record before, without its marker
	adjacent   bool   // whether it directly follows the record before
}

// A mark is a position in a text, and the number of lines before it.
type mark struct{ pos, lines int }

// topRecords splits the first records of a text.
func topRecords(d dialect, head []byte) []record {
	records := make([]record, 0, sniffRecords)
	s := splitter{dialect: d, data: head}
	for cells, width := 0, 0; len(records) < sniffRecords && (cells < 1<<16 || len(records) < 16); {
		r := record{adjacent: true}
		for s.pos < len(head) && (s.atComment() || s.atEmptyRow()) {
			isComment := s.atComment()
			if line := s.skipLine(); isComment {
				r.comment = bytes.TrimLeft(line, "#% \t")
			}
			r.adjacent = false
		}
		if s.pos == len(head) {
			break
		}
		r.start = mark{s.pos, s.lines}
		r.cells = s.record(make([][]byte, 0, width))
		width = len(r.cells)
		r.end, r.text = mark{s.pos, s.lines}, bytes.TrimSpace(head[r.start.pos:s.pos])
		records, cells = append(records, r), cells+len(r.cells)
	}
	return records
}

// body returns the records that are least likely to be titles.
func body(records []record) []record {
	return records[max(len(records)/2, len(records)-bodyRecords):]
}

// commonWidth returns the most common number of cells, the first of equals, and how often it occurs.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.cells)
		if counts[n]++; counts[n] > count {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// holdsNumber reports whether a cell is a number in any notation.
func holdsNumber(cell []byte) bool {
	_, _, r := notation{point: '.'}.read(cell)
	return r != isText && r != isMissing
}

func holdsText(cell []byte) bool {
	_, _, r := notation{point: '.'}.read(cell)
	return r == isText
}

// sniffDelimiter returns the delimiter that gives the most regular table of the cleanest cells.
func sniffDelimiter(head []byte) byte {
	// Excel's own hint is the line sep=; which is then skipped as a title.
	if len(head) > 5 && bytes.HasPrefix(head, []byte("sep=")) && isLineEnd(head[5]) && bytes.ContainsAny(head[4:5], ",;|\t") {
		return head[4]
	}
	best, bestScore := byte(','), 0.0
	for _, delimiter := range []byte{'\t', ';', ',', '|', ' '} {
		if bestScore == topScore || delimiter == ' ' && best == '\t' && hasGaps(topRecords(dialect{delimiter: best}, head)) {
			break
		}
		if delimiter != ',' && delimiter != ' ' && bytes.IndexByte(head, delimiter) < 0 {
			continue
		}
		records := topRecords(dialect{delimiter: delimiter}, head)
		if score := scoreTable(records, delimiter); score > bestScore {
			best, bestScore = delimiter, score
			if isOneColumn(records, delimiter) {
				best = '\n'
			}
		}
	}
	return best
}

// hasGaps reports whether records of one width have empty cells in columns that others fill.
// Those are missing values, which would shift the rest if runs of tabs were read as one.
func hasGaps(records []record) (gaps bool) {
	for _, r := range records {
		if len(r.cells) != len(records[0].cells) {
			return false
		}
		gaps = gaps || !slices.EqualFunc(r.cells, records[0].cells, func(a, b []byte) bool { return (len(a) == 0) == (len(b) == 0) })
	}
	return gaps
}

// topScore is that of a regular table of numbers.
const topScore = 4

func scoreTable(records []record, delimiter byte) float64 {
	records = body(records)
	width, regular := commonWidth(records)
	var cells, merit float64
	for _, r := range records {
		for _, cell := range r.cells {
			cells++
			switch {
			case len(cell) == 0:
				merit += 1.5
			case !holdsText(cell) && (width > 1 || bytes.IndexByte(cell, ',') < 0):
				merit += 2 // a lone 1,2 is two cells, unless isOneColumn says otherwise
			case !bytes.ContainsAny(cell, ",;|\t"):
				merit++
			default:
				merit += 0.01
			}
		}
	}
	if cells == 0 {
		return 0
	}
	// A few ragged rows are the file's fault, and must not hand the win to a delimiter that never occurs.
	score := merit / cells * (1 + float64(regular)/float64(len(records)))
	if width == 1 {
		score *= 0.7
	} else if delimiter == ' ' && merit < 2*cells {
		score *= 0.9
	}
	return score
}

// isOneColumn reports whether a header of one word shows that what looks like a
// delimiter is a decimal comma, or the space in a label.
func isOneColumn(records []record, delimiter byte) bool {
	if len(records) < 2 || len(records[0].cells) != 1 || !holdsText(records[0].cells[0]) || !records[1].adjacent {
		return false
	}
	if delimiter == ' ' {
		return !slices.ContainsFunc(records, func(r record) bool { return !holdsText(r.cells[0]) || bytes.ContainsAny(r.text, `".`) })
	}
	return delimiter == ',' && !slices.ContainsFunc(records[1:], func(r record) bool {
		_, _, reading := parseNumber(r.text, ',')
		return reading == isText
	})
}
