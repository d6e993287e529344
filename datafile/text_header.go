package datafile

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A heading is what was found above a table's first row.
type heading struct {
	names  [][]byte // nil without a header
	width  int
	data   mark // where the rows start
	titles int  // records skipped above the header
	units  int  // the line of a row of units, or 0
	// numbered is set if the names are numbers, which a first row of data could be too.
	numbered bool
}

// A top is the first records of a text, and which of their columns hold numbers.
type top struct {
	dialect
	records []record
	width   int
	numeric []bool
	numbers int // how many columns are numeric
}

// findHeading tells the titles, the header and the units from the rows of data.
// What it is unsure of it leaves as data, where a mistake is an error and not a lost row.
func findHeading(d dialect, records []record) heading {
	t := newTop(d, records)
	first := slices.IndexFunc(records, t.isData)
	if first < 0 {
		return t.textHeading()
	}
	h := heading{width: t.width}
	at := t.findHeader(first)
	if at < 0 && t.isCountingHeader(first) {
		at = first
	}
	if at < 0 {
		for h.titles < first && t.isTitle(records[h.titles]) {
			h.titles++
		}
		h.data, h.names = records[h.titles].start, t.commentHeader(records[h.titles].comment)
		return h
	}
	h.names, h.data, h.titles = t.names(records[at]), records[at].end, at
	h.numbered = slices.ContainsFunc(h.names, holdsNumber)
	if at+1 < first && t.isUnits(records[at+1]) {
		h.data, h.units = records[at+1].end, records[at+1].start.lines+1
	}
	switch {
	case len(h.names) == t.width-1 && t.hasRowNames(first): // R leaves out the cell above them
		h.names = slices.Insert(h.names, 0, nil)
	case len(h.names) >= t.width:
		h.width = max(filledWidth(h.names), t.width)
	default:
		h.width = len(h.names) // so that a row with more is an error, as when decimal commas part its numbers
	}
	return h
}

func newTop(d dialect, records []record) *top {
	t := &top{dialect: d, records: records}
	t.width, _ = commonWidth(body(records))
	if width, count := commonWidth(records); len(records) < 6 && 2*count > len(records) {
		t.width = width // the body of so few rows may be one bad row
	}
	lead := make([]int, t.width)
	seen := make([]bool, t.width)
	for _, r := range body(records) {
		for i, cell := range r.cells[:min(len(r.cells), t.width)] {
			if holdsNumber(cell) {
				lead[i]++
				seen[i] = true
			} else if holdsText(cell) {
				lead[i]--
			}
		}
	}
	for i := range lead {
		if t.numeric = append(t.numeric, seen[i] && lead[i] >= 0); t.numeric[i] {
			t.numbers++
		}
	}
	return t
}

// count returns how many numbers, and how much text, a record has in the numeric columns.
func (t *top) count(r record) (numbers, texts int) {
	for i, cell := range r.cells[:min(len(r.cells), t.width)] {
		if t.numeric[i] && holdsNumber(cell) {
			numbers++
		} else if t.numeric[i] && holdsText(cell) {
			texts++
		}
	}
	return numbers, texts
}

func (t *top) isData(r record) bool {
	numbers, texts := t.count(r)
	return numbers > 0 && texts == 0 && len(r.cells) >= t.width
}

// isTitle reports whether a record is narrower than the table, and starts with words.
func (t *top) isTitle(r record) bool {
	first := slices.IndexFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 })
	numbers, _ := t.count(r)
	return first < 0 || holdsText(r.cells[first]) && (numbers == 0 || len(r.cells) < t.width) && (filled(r.cells) < t.width || t.width == 1)
}

// couldName reports whether a record could be the header. Its names may be
// rising numbers, such as wavelengths, as long as one is a word.
func (t *top) couldName(r record) bool {
	if t.delimiter == ' ' && len(r.cells) < t.width-1 || len(r.cells) >= t.width && 2*filled(r.cells) < t.numbers || filled(r.cells) == 1 && t.numbers > 2 {
		return false
	}
	var numbers []float64
	words := 0
	for _, cell := range r.cells {
		if x, _, reading := parseNumber(cell, '.'); reading == isReal {
			numbers = append(numbers, x)
		} else if holdsNumber(cell) {
			return false
		} else if first, _ := utf8.DecodeRune(cell); unicode.IsLetter(first) {
			words++
		}
	}
	inNumeric, texts := t.count(r)
	if len(numbers) == 0 {
		return texts > 0 || len(r.cells) == t.width-1 && words > 0
	}
	rising := slices.IsSorted(numbers) && len(slices.Compact(slices.Clone(numbers))) == len(numbers)
	return texts > inNumeric+1 || texts > 0 && words > 0 && len(numbers) >= 3 && rising
}

// findHeader returns the index of the header among the records before the first clean row, or -1.
func (t *top) findHeader(first int) int {
	at := first - 1
	for at >= 0 && !t.couldName(t.records[at]) {
		at--
	}
	// Of two rows in a run, the upper is the header unless it only groups the lower's names.
	for at > 0 && t.records[at].adjacent && t.couldName(t.records[at-1]) {
		upper, lower := t.records[at-1], t.records[at]
		isLabel := bytes.HasSuffix(upper.cells[0], []byte(":"))
		if !t.isUnits(lower) && (distinct(upper.cells) < distinct(lower.cells) || isLabel || t.width == 1 || t.delimiter == ' ' && len(upper.cells) != len(lower.cells)) {
			break
		}
		at--
	}
	if at >= 0 && len(t.records[at].cells) < t.width && filled(t.records[at].cells) == 1 && !t.hasRowNames(first) {
		return -1 // a title
	}
	return at
}

// names returns a header's cells. Where spaces part the cells, they may also be inside a name.
func (t *top) names(header record) [][]byte {
	if t.delimiter != ' ' || len(header.cells) <= t.width {
		return header.cells
	}
	for _, pattern := range []string{`\S+( \S+)*`, `\S+( [(\[][^)\]]*[)\]])?`} {
		if names := regexp.MustCompile(pattern).FindAll(header.text, -1); len(names) == t.width {
			return names
		}
	}
	return header.cells
}

// isCountingHeader reports whether a record is the 0,1,2 that pandas writes for
// unnamed columns. Data can start so too, but then goes on in the same spelling.
func (t *top) isCountingHeader(at int) bool {
	cells, skip := t.records[at].cells, 0
	if len(cells[0]) == 0 {
		skip = 1
	}
	for i, cell := range cells[skip:] {
		if string(cell) != strconv.Itoa(i) {
			return false
		}
	}
	rest := t.records[at+1:]
	if len(rest) < 2 || skip == 1 && len(cells) > 1 {
		return len(rest) > 0 && skip == 1 && len(rest[0].cells[0]) > 0
	}
	previous, sweeps := 0.0, true
	for _, r := range rest {
		x, _, _ := notation{point: '.'}.read(r.cells[0])
		previous, sweeps = x, sweeps && x > previous
		if allDigits(bytes.TrimPrefix(r.cells[0], []byte("-"))) {
			return false
		}
	}
	return !sweeps || len(cells) > 3
}

// hasRowNames reports whether the first cells from a record on all differ and are no fractions, as row names do.
func (t *top) hasRowNames(first int) bool {
	var names [][]byte
	for _, r := range t.records[first:] {
		if !allDigits(r.cells[0]) && !holdsText(r.cells[0]) || len(r.cells[len(r.cells)-1]) == 0 {
			return false
		}
		// Otherwise the extra cell may be the half of a number with a decimal comma.
		if t.delimiter == ',' && allDigits(r.cells[0]) && r.text[0] != '"' {
			return false
		}
		names = append(names, r.cells[0])
	}
	return distinct(names) == len(names)
}

// commentHeader returns the names in a comment just above the rows, where NumPy and gnuplot put them.
func (t *top) commentHeader(comment []byte) [][]byte {
	if len(comment) == 0 || bytes.ContainsAny(comment, ":=") {
		return nil
	}
	for _, delimiter := range []byte{t.delimiter, ',', ' '} {
		s := splitter{dialect: dialect{delimiter: delimiter}, data: comment}
		names := s.record(nil)
		if len(names) == t.width && filled(names[1:]) == t.width-1 && !slices.ContainsFunc(names, holdsNumber) {
			return names
		}
	}
	return nil
}

// textHeading is for a table in which no row is clean numbers. Its first full
// record is the header, unless each of its cells comes again in its column.
func (t *top) textHeading() heading {
	most := 0
	for _, r := range t.records {
		most = max(most, min(filled(r.cells), t.width))
	}
	at := slices.IndexFunc(t.records, func(r record) bool { return filled(r.cells) >= min(most, max(2, most-1)) })
	header := t.records[at]
	for i, cell := range header.cells {
		again := func(r record) bool { return i < len(r.cells) && bytes.Equal(r.cells[i], cell) }
		if holdsText(cell) && !slices.ContainsFunc(t.records[at+1:], again) {
			return heading{names: header.cells, width: len(header.cells), data: header.end, titles: at}
		}
	}
	return heading{width: t.width, data: header.start, titles: at}
}

var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	const unit = `([pnuµμmcdhkMG]?(m|g|s|A|V|W|J|N|Pa|Hz|K|l|L|Wh|bar|mol|Ohm|ohm|Ω|F|H|T|rad)|dB\w*|°[CF]?|deg[CF]?|C|%|h|min|rpm|ppm|psi|ft|in|lb|` +
		`(?i:sec|second|day|year|volt|amp|ampere|watt|degree|unit|count)s?|1|\p{Sc}|USD|EUR)(\^?-?[23²³])?`
	return regexp.MustCompile(`^(|-+|\[.*\]|\(.*\)|` + unit + `([/*·. ]?` + unit + `)?|` + unit + `(/` + unit + `)+)$`)
})

// isUnits reports whether a record holds mostly units, or rules off the header.
func (t *top) isUnits(r record) bool {
	lead := 0
	for i, cell := range r.cells[:min(len(r.cells), t.width)] {
		switch {
		case holdsNumber(cell):
			return false
		case !t.numeric[i] || isMissingMark(cell):
		case unitPattern().Match(cell):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

func filled(cells [][]byte) int {
	n := 0
	for _, cell := range cells {
		n += min(len(cell), 1)
	}
	return n
}

// filledWidth returns the number of cells up to the last that is not empty.
func filledWidth(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

func distinct(cells [][]byte) int {
	seen := map[string]bool{"": true}
	for _, cell := range cells {
		seen[string(cell)] = true
	}
	return len(seen) - 1
}
