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
	*shape
	names   [][]byte // nil without a header
	omitted [][]byte // further names, which the rows have no cells for
	top     int      // lines above the header, or else above the rows
	data    mark     // where the rows start
	titles  []record // skipped above the header
	under   []record // and below it
}

// A top is the first records of a text, up to the end of its first table.
type top struct {
	dialect
	records []record
	body    []record
	width   int
	numbers int // how many columns are numeric
}

// findHeading tells the titles, the header and the units from the rows of data. What it is unsure of it leaves as
// data, where a mistake is an error and not a lost row. If the user has skipped the titles, less is unsure.
func findHeading(d dialect, records []record, skipped bool) heading {
	records, start := firstTable(records)
	t := newTop(d, records, start)
	first := 0
	for first < len(records) && (!t.isData(records[first]) || first < start && !startsWithNumber(records[first].cells)) {
		first++
	}
	if first == len(records) {
		return t.textHeading()
	}
	at := t.findHeader(first)
	switch _, texts := t.shape.count(records[0].cells); {
	case at >= 0 && slices.ContainsFunc(records[at].cells, holdsNumber) && t.headerless(at).names != nil:
		return t.headerless(at)
	case at >= 0:
	case skipped && texts > 0 && t.shape.fits(records[0].cells):
		at = 0
	case t.isCountingHeader(first) && t.headerless(first).names == nil:
		at = first
	default:
		return t.headerless(slices.IndexFunc(records, func(r record) bool { return t.isData(r) || !t.isTitle(r) }))
	}
	h := heading{names: t.names(at), top: records[at].start.lines, data: records[at].end, titles: t.records[:at]}
	for _, r := range records[min(at+1, first):first] {
		if !t.isUnits(r) && (!t.shape.isWords(r.cells) || filled(r.cells) >= t.width) || t.recurs(r) {
			break
		}
		r.start.pos = h.data.pos // with any marked lines before it
		h.under, h.data = append(h.under, r), r.end
	}
	width := len(h.names) // so that a row with more is an error, as when decimal commas part its numbers
	switch named := len(filledCells(h.names)); {
	case width == t.width-1 && t.hasRowNames(first): // R leaves out the cell above them
		h.names, width = slices.Insert(h.names, 0, nil), t.width
	case named > t.width && t.delimiter != ' ':
		width = 1
		for _, r := range records[first:] {
			width = max(width, min(named, len(filledCells(r.cells))))
		}
		h.names, h.omitted = h.names[:width], h.names[width:named]
	case width >= t.width:
		width = max(named, t.width)
	}
	h.shape = t.shape
	if width != t.width {
		h.shape = shapeOf(t.body, width)
	}
	return h
}

// recurs reports whether any text in a record comes again below it in its column, as a label would and a unit would not.
func (t *top) recurs(r record) bool {
	return slices.ContainsFunc(t.records, func(below record) bool {
		for i, cell := range r.cells[:min(len(r.cells), len(below.cells))] {
			if below.start.pos > r.start.pos && bytes.Equal(cell, below.cells[i]) && holdsText(cell) {
				return true
			}
		}
		return false
	})
}

func newTop(d dialect, records []record, start int) *top {
	t := &top{dialect: d, records: records, body: body(records, start)}
	t.width, _ = commonWidth(t.body)
	if width, count := commonWidth(records); len(records) < 6 && start == 0 && 2*count > len(records) {
		t.width = width // the body of so few rows may be one bad row
	}
	t.shape = shapeOf(t.body, t.width)
	t.numbers = len(slices.DeleteFunc(slices.Clone(t.shape.holds), func(r reading) bool { return r != isReal }))
	return t
}

func (t *top) isData(r record) bool {
	numbers, texts := t.shape.count(r.cells)
	return numbers > 0 && texts == 0 && len(r.cells) >= t.width
}

// isTitle reports whether a record is narrower than the table, and starts with words.
func (t *top) isTitle(r record) bool {
	numbers, _ := t.shape.count(r.cells)
	return holdsText(labelOf(r)) && (numbers == 0 || len(r.cells) < t.width) && (filled(r.cells) < t.width || t.width == 1)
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
	inNumeric, texts := t.shape.count(r.cells)
	if len(numbers) == 0 {
		return texts > 0 || len(r.cells) == t.width-1 && words > 0
	}
	rising := slices.IsSorted(numbers) && len(slices.Compact(slices.Clone(numbers))) == len(numbers)
	mixed := slices.ContainsFunc(t.body, func(row record) bool { return !t.isData(row) && row.start != r.start })
	return texts > inNumeric+1 || texts > 0 && words > 0 && len(numbers) >= 3 && rising && !mixed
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
		misaligned := t.delimiter == ' ' && len(upper.cells) != len(lower.cells)
		if !t.isUnits(lower) && (distinct(upper.cells) < distinct(lower.cells) || groups(upper, lower) || isLabel || misaligned || t.width == 1 && !t.recurs(upper)) {
			break
		}
		at--
	}
	if at >= 0 && len(t.records[at].cells) < t.width && filled(t.records[at].cells) == 1 && !t.hasRowNames(first) {
		return -1 // a title
	}
	return at
}

// groups reports whether a record is like merged cells above the names: it has gaps where they have none.
func groups(upper, lower record) bool {
	for i, cell := range upper.cells {
		if len(cell) == 0 && len(lower.cells) == len(upper.cells) && len(lower.cells[i]) > 0 {
			return filled(upper.cells) > 1
		}
	}
	return false
}

// names returns the names in a header.
func (t *top) names(at int) [][]byte {
	header := t.records[at]
	names := slices.Clone(header.cells)
	if at > 0 && header.adjacent && groups(t.records[at-1], header) {
		for i, upper := range t.records[at-1].cells {
			if len(names[i]) == 0 {
				names[i] = upper
			}
		}
	}
	extra := len(names) - t.width
	if extra > 0 && bytes.HasSuffix(names[extra-1], []byte(":")) { // as in Data: y x
		return names[extra:]
	}
	// Where spaces part the cells, they may also be inside a name.
	for _, pattern := range []string{`\S+( \S+)*`, `\S+( [(\[][^)\]]*[)\]])?`} {
		if t.delimiter != ' ' || extra <= 0 {
			break
		}
		if spaced := regexp.MustCompile(pattern).FindAll(header.text, -1); len(spaced) == t.width {
			return spaced
		}
	}
	return names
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

// headerless is the heading of rows that start at a record, or among the lines with # or % just above it.
// The line above those may hold the names, as NumPy and gnuplot write them.
func (t *top) headerless(at int) heading {
	start := t.records[at].start
	h := heading{shape: t.shape, top: start.lines, data: start, titles: t.records[:at:at]}
	for _, line := range slices.Backward(t.records[at].comments) {
		line.cells = t.split(line.text)
		names, kind := t.commentHeader(line.text), t.classify(line.text)
		_, texts := t.shape.count(names)
		switch {
		case names != nil && (kind == markedComment || texts == t.numbers && (texts > 0 || !isSpaced(line.text))):
			h.names, h.top, h.data, h.titles = names, line.start.lines, line.end, t.records[:at]
			if t.numbers > 0 || kind == markedComment {
				return h
			}
		case kind == markedComment && !t.shape.fits(line.cells):
			return h
		case h.names != nil:
		case kind == commentedOut || t.shape.holds[0] != isReal:
			h.top, h.data = line.start.lines, line.start
		case kind == markedRow: // above numbers, # rate,5 is a setting
			h.titles = append(h.titles, line)
		}
	}
	return h
}

// isSpaced reports whether a line's # or % stands apart from what follows.
func isSpaced(line []byte) bool { return len(line) < 2 || line[1] == ' ' || line[1] == line[0] }

// commentHeader returns the names in a line that starts with # or %, or nil. The sign is part of the first
// name in %C,Mn, and where it is all of that name or starts another too.
func (t *top) commentHeader(line []byte) [][]byte {
	isHeader := func(names [][]byte) bool {
		names = names[:max(len(filledCells(names)), min(len(names), t.width))]
		return len(names) == t.width && 2*filled(names) >= t.width && !slices.ContainsFunc(names, holdsNumber)
	}
	written := t.split(line)
	again := slices.ContainsFunc(written[1:], func(name []byte) bool { return bytes.HasPrefix(name, line[:1]) })
	if isHeader(written) && (again || line[0] == '%' && !isSpaced(line) || len(written[0]) == 1 && t.delimiter != ' ') {
		return written
	}
	bare := bytes.TrimLeft(line, "#% \t")
	for _, delimiter := range []byte{t.delimiter, ',', ' '} {
		names := dialect{delimiter: delimiter}.split(bare)
		if isHeader(names) && filled(names[1:]) == t.width-1 && !bytes.ContainsAny(bytes.TrimSuffix(bare, []byte(":")), ":=") {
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
	h, header := t.headerless(at), t.records[at]
	for i, cell := range header.cells {
		again := func(r record) bool { return i < len(r.cells) && bytes.Equal(r.cells[i], cell) }
		if h.names == nil && holdsText(cell) && !slices.ContainsFunc(t.records[at+1:], again) {
			return heading{shape: shapeOf(t.body, len(header.cells)), names: header.cells, top: header.start.lines, data: header.end, titles: t.records[:at]}
		}
	}
	return h
}

// unitPattern takes a byte that is not UTF-8 for the µ or the ° of another encoding.
var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	const unit = `([pnuµμmcdhkMG\x{FFFD}]?(m|g|s|A|V|W|J|N|Pa|Hz|K|l|L|Wh|bar|mol|Ohm|ohm|Ω|F|H|T|rad)|dB\w*|[°\x{FFFD}][CF]?|deg[CF]?|C|%|h|min|rpm|ppm|psi|ft|in|lb|` +
		`(?i:sec|second|day|year|volt|amp|ampere|watt|degree|unit|count)s?|1|\p{Sc}|USD|EUR)(\^?-?[23²³])?`
	return regexp.MustCompile(`^(|-+|\[.*\]|\(.*\)|` + unit + `([/*·. ]?` + unit + `)?|` + unit + `(/` + unit + `)+)$`)
})

// isUnits reports whether a record holds mostly units, or rules off the header.
func (t *top) isUnits(r record) bool {
	lead := 0
	for i, cell := range r.cells[:min(len(r.cells), t.width)] {
		switch {
		case t.shape.holds[i] != isReal || isMissingMark(cell):
		case holdsNumber(cell):
			return false
		case unitPattern().Match(cell):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}
