package datafile

import (
	"bytes"
	"io"
	"slices"
)

// bodyRecords is how many of a table's first records stand for it.
const bodyRecords = 60

// body returns the records that are least likely to be titles, given where the rows seem to start.
func body(records []record, first int) []record {
	return records[max((first+len(records))/2, len(records)-bodyRecords):]
}

// commonWidth returns the most common number of cells, the first of equals, and how often it occurs.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.cells)
		counts[n]++
		if counts[n] > count {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// sniffDelimiter returns the delimiter that gives the most regular table of the cleanest cells.
func sniffDelimiter(d dialect, head *io.SectionReader) byte {
	// Excel's own hint is the line sep=; which is then skipped as a title.
	if hint := readHead(head, 6); len(hint) == 6 && string(hint[:4]) == "sep=" && bytes.ContainsAny(hint[4:5], ",;|\t") && isLineEnd(hint[5]) {
		return hint[4]
	}
	best, bestScore, bestWidth, gaps := byte(','), 0.0, 0, false
	for _, d.delimiter = range []byte{'\t', ';', ',', '|', ' '} {
		if bestScore == topScore {
			break
		}
		records, first := firstTable(topRecords(d, head))
		width, regular := commonWidth(body(records, first))
		// Spaces win only by parting the cells otherwise, and never by closing the gaps between tabs.
		if d.delimiter == ' ' && best == '\t' && (gaps || width == bestWidth) {
			break
		}
		if score := scoreTable(body(records, first), d.delimiter); score > bestScore {
			best, bestScore, bestWidth, gaps = d.delimiter, score, 0, hasGaps(records, first)
			if regular == len(body(records, first)) {
				bestWidth = width
			}
			if isOneColumn(records, d.delimiter) {
				best = '\n'
			}
		}
	}
	return best
}

// hasGaps reports whether rows of one width have empty cells that another row, or the line above them, fills.
// Those are missing values, which would shift the rest if runs of tabs were read as one.
func hasGaps(records []record, first int) (gaps bool) {
	top := records[max(0, first-1)].cells
	for _, r := range records[first:] {
		if len(r.cells) != len(records[first].cells) || len(r.cells) > len(top) {
			return false
		}
		gaps = gaps || !slices.EqualFunc(r.cells, top[:len(r.cells)], func(a, b []byte) bool { return (len(a) == 0) == (len(b) == 0) })
	}
	return gaps
}

// topScore is that of a regular table of numbers.
const topScore = 4

func scoreTable(records []record, delimiter byte) float64 {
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
	// A delimiter that never occurs is no better than the comma.
	if cells == 0 || width == 1 && delimiter != ',' && delimiter != ' ' {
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
