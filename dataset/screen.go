package dataset

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// screenBlocks is how far a column must go on counting to be taken for a row
// counter, and not for the inner loop of a sweep.
const screenBlocks = 64

// A suspicion is a reason not to use a column unless the user names it.
type suspicion string

const (
	isIndex     suspicion = "is an unnamed index"
	isCounter   suspicion = "counts the rows"
	isID        suspicion = "is an ID"
	isDate      suspicion = "holds dates or times of day"
	isTimestamp suspicion = "is a time stamp"
	isFreeText  suspicion = "has different text on most rows, as an ID does"
)

// Words in a column's name that say what it is.
var (
	idWords      = []string{"id", "uid", "uuid", "guid", "rowid"}
	counterWords = []string{"index", "idx", "row", "no", "nr", "num", "number", "serial", "record", "obs", "key", "sample", "run", "trial", "case"}
	stampWords   = []string{"date", "datetime", "timestamp"}
	sweepWords   = []string{"t", "time", "year", "yr", "month", "week", "day", "hour", "minute", "second", "s", "ms", "age", "cycle", "f", "freq", "frequency", "hz", "khz", "mhz", "ghz"}
)

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	return regexp.MustCompile(`(?i)^([a-z]{3,9},? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-\d\d|` +
		`\d\d?:\d\d(:\d\d([.,]\d+)?)?|\d\d?[- ]` + month + `[- ,]+\d\d(\d\d)?|` + month + ` \d\d?,? \d{4})($|[T ,])`)
})

// quantityPattern matches numbers that are dressed with a currency, a unit or separators.
var quantityPattern = sync.OnceValue(func() *regexp.Regexp {
	const number = `[-+−(]?\d[\d.,' \x{a0}\x{202f}]*`
	return regexp.MustCompile(`^([-(]?\p{Sc}\s?` + number + `\)?|` + number + `([-)%\p{Sc}]|[\s\x{a0}°][\pL°/²³]{1,6})?|[-+]?\d*[.,]\d+[\pL°/²³]{1,6})$`)
})

// screen looks at the first rows of the fields for columns that identify a row
// and do not describe it. It leaves bad cells for the scan to report, since
// the column that has them may be left out, or be read as labels.
func screen(source Source, fields []Field) map[string]suspicion {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return f.Kind == Complex })
	found, all := map[string]suspicion{}, source.Fields()
	var counters []Field
	for _, c := range firstRows(source, fields) {
		if s := suspect(&c, isIndexName(c.Name, all)); s != "" {
			found[c.Name] = s
			if s == isCounter && c.Len() == BlockRows {
				counters = append(counters, c.Field)
			}
		}
	}
	clearSweeps(source, counters, found)
	return found
}

// firstRows returns the first block of the fields. If that can't be read as
// numbers it is read as text, and whatever is no number counts as missing.
func firstRows(source Source, fields []Field) []Column {
	if block := firstBlock(source, fields); block != nil || len(fields) == 0 {
		return block.columns()
	}
	asText := slices.Clone(fields)
	for i := range asText {
		asText[i].Kind = Text
	}
	columns := firstBlock(source, asText).columns()
	for i, c := range columns {
		if c.Kind != Text || fields[i].Kind == Text {
			continue
		}
		columns[i] = Column{Field: fields[i]}
		for _, cell := range c.Text {
			if x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64); err == nil {
				columns[i].Re = append(columns[i].Re, x)
			}
		}
	}
	return columns
}

// firstBlock returns a copy of the fields' first block, or nil if there is none.
func firstBlock(source Source, fields []Field) *Block {
	if len(fields) == 0 {
		return nil
	}
	for block, err := range source.Scan(context.Background(), fields) {
		if err != nil {
			return nil
		}
		kept := &Block{Rows: block.Rows, Columns: make([]Column, len(block.Columns)), Place: block.Place}
		for i, c := range block.Columns {
			kept.Columns[i].Field = c.Field
			kept.Columns[i].Append(c)
		}
		return kept
	}
	return nil
}

func (b *Block) columns() []Column {
	if b == nil {
		return nil
	}
	return b.Columns
}

// clearSweeps clears those counters of suspicion that later start again.
func clearSweeps(source Source, counters []Field, found map[string]suspicion) {
	if len(counters) == 0 {
		return
	}
	last, blocks := slices.Repeat([]float64{-1}, len(counters)), 0
	for block, err := range source.Scan(context.Background(), counters) {
		if blocks++; err != nil || blocks > screenBlocks {
			return
		}
		for i, c := range block.Columns {
			for _, x := range c.Re {
				if x <= last[i] {
					delete(found, c.Name)
				}
				last[i] = x
			}
		}
	}
}

// isIndexName reports whether a column is the first and has no name, in a file that names the others.
func isIndexName(name string, fields []Field) bool {
	// pandas gives the second name to an index that it has saved and read back.
	return name == DefaultName(0) && fields[0].Name == name && !unnamed(namesOf(fields)) || strings.HasPrefix(name, "Unnamed: 0")
}

func suspect(c *Column, unnamedFirst bool) suspicion {
	var words []string
	for _, span := range wordSpans(c.Name) {
		words = append(words, strings.ToLower(c.Name[span[0]:span[1]]))
	}
	says := func(list []string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(list, w) })
	}
	endsWith := func(list []string) bool { return len(words) > 0 && slices.Contains(list, words[len(words)-1]) }

	if c.Kind == Text {
		filled, distinct := countValues(c.Text, func(s string) bool { return s == "" })
		switch {
		case unnamedFirst:
			return isIndex
		case firstOfMost(c.Text, datePattern()) >= 0:
			return isDate
		case endsWith(idWords):
			return isID
		case firstOfMost(c.Text, quantityPattern()) >= 0:
			return "" // so that it is refused, and not left out
		case filled >= 5 && distinct == filled, filled >= 20 && 2*distinct > filled:
			return isFreeText
		}
		return ""
	}
	if says(stampWords) {
		return isTimestamp
	}
	if slices.ContainsFunc(c.Re, func(x float64) bool { return x < 0 || x > 0 && !isWhole(x) }) {
		return ""
	}
	_, distinct := countValues(c.Re, func(float64) bool { return false })
	switch {
	case unnamedFirst:
		return isIndex
	case endsWith(idWords):
		return isID
	case len(c.Re) < 5 || distinct < len(c.Re) || says(sweepWords):
		return ""
	case c.Name == "#" || len(words) == 1 && says(counterWords), endsWith(counterWords) && stepsByOne(c.Re):
		return isID
	case c.Re[0] <= 1 && stepsByOne(c.Re):
		return isCounter
	}
	return ""
}

func stepsByOne(values []float64) bool {
	for i, x := range values {
		if x != values[0]+float64(i) {
			return false
		}
	}
	return true
}

func countValues[T comparable](values []T, missing func(T) bool) (filled, distinct int) {
	seen := map[T]bool{}
	for _, v := range values {
		if !missing(v) {
			filled++
			seen[v] = true
		}
	}
	return filled, len(seen)
}

// firstOfMost returns the first row that matches, if most of the first cells do, or else -1.
func firstOfMost(cells []string, pattern *regexp.Regexp) int {
	first, lead := -1, 0
	for row, cell := range cells[:min(len(cells), 200)] {
		switch {
		case cell == "":
		case !pattern.MatchString(cell):
			lead--
		case first < 0:
			first = row
			fallthrough
		default:
			lead++
		}
	}
	if lead <= 0 {
		return -1
	}
	return first
}

// refuseQuantities fails if a text field holds quantities such as $1,200 or 15%, which are no categories.
func refuseQuantities(source Source, fields []Field, otherwise string) error {
	block := firstBlock(source, slices.DeleteFunc(fields, func(f Field) bool { return f.Kind != Text }))
	for _, c := range block.columns() {
		// Bare digits, as a categorical array holds them, are text on purpose.
		bare := !slices.ContainsFunc(c.Text, func(s string) bool { return strings.Trim(s, "+-0123456789") != "" })
		if row := firstOfMost(c.Text, quantityPattern()); row >= 0 && !bare {
			return fmt.Errorf("%s, column %q: %q is not a plain number; write the column's cells without units, symbols or separators, or %s",
				block.Place(row), c.Name, c.Text[row], otherwise)
		}
	}
	return nil
}
