package datafile

import (
	"io"
	"slices"
	"strings"
)

// dropTotals ends the table before the rows of totals that spreadsheets put
// last, and returns the label of the first. A label in use above is a category.
func (t *textTable) dropTotals(head []byte, width int) (label string) {
	tail := min(t.data.Size(), int64(4096+128*width))
	from := t.data.Size() - tail
	s := splitter{dialect: t.dialect, data: readHead(io.NewSectionReader(t.data, from, tail), tail)}
	if from > 0 {
		s.skipLine()
	}
	end, rows := 0, 0
	var cells [][]byte
	for ; s.nextRecord(); rows++ {
		start := s.pos
		cells = s.record(cells[:0])
		first := cells[max(0, slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 }))]
		if !isTotalsLabel(first) || rows == 0 || len(cells) == 1 {
			label = ""
		} else if label == "" {
			label, end = string(first), start
		}
	}
	size := from + int64(end)
	if label == "" {
		return ""
	}
	above := splitter{dialect: t.dialect, data: head[:min(int64(len(head)), size)]}
	for above.nextRecord() {
		if slices.ContainsFunc(above.record(cells[:0]), isTotalsLabel) {
			return ""
		}
	}
	t.data = io.NewSectionReader(t.data, 0, size)
	return label
}

func isTotalsLabel(cell []byte) bool {
	return len(cell) > 2 && cell[0] >= 'A' &&
		slices.Contains([]string{"total", "totals", "grand total", "sum", "average", "mean"}, strings.ToLower(strings.TrimSuffix(string(cell), ":")))
}
