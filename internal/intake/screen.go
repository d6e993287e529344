package intake

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/newel-ml/newel/dataset"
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
	isRemarks   suspicion = "holds remarks"
	isFreeText  suspicion = "has different text on most rows, as an ID does"
)

// Words in a column's name that say what it is.
var (
	idWords      = []string{"id", "uid", "uuid", "guid", "rowid"}
	counterWords = []string{"index", "idx", "row", "no", "nr", "num", "number", "serial", "record", "obs", "key", "sample", "run", "trial", "case"}
	remarkWords  = []string{"notes", "remark", "remarks", "comment", "comments", "description"}
	stampWords   = []string{"date", "datetime", "timestamp"}
	sweepWords   = []string{
		"t", "time", "year", "yr", "month", "week", "day", "hour", "minute", "second", "s", "ms", "age", "cycle",
		"f", "freq", "frequency", "hz", "khz", "mhz", "ghz", "db", "dbm", "angle", "deg", "depth", "distance", "position",
		"length", "temp", "temperature", "voltage", "current", "load", "speed", "dose",
	}
)

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	return regexp.MustCompile(`(?i)^([a-z]{3,9},? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-\d\d|` +
		`\d\d?:\d\d(:\d\d([.,]\d+)?)?|\d\d?[- ]` + month + `[- ,]+\d\d(\d\d)?|` + month + ` \d\d?,? \d{4})($|[T ,])`)
})

// quantityPattern matches numbers that are dressed with a currency, a unit or separators.
var quantityPattern = sync.OnceValue(func() *regexp.Regexp {
	const number = `[-+−(]?\d[\d.,' \x{a0}\x{202f}]*`
	return regexp.MustCompile(`^([-(]?\p{Sc}\s?` + number + `\)?|` + number + `([-)%\p{Sc}]|[\s\x{a0}°][\pL°/²³]{1,6}|[kMGmcµ]?(g|m|s|Hz|V|W)|dBm?)?|` +
		`[-+]?\d*[.,]\d+[\pL°/²³]{1,6})$`)
})

// screen looks at the first rows of the fields for columns that identify a row
// and do not describe it. It leaves bad cells for the scan to report, since
// the column that has them may be left out, or be read as labels.
func screen(source dataset.Source, fields []dataset.Field) map[string]suspicion {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f dataset.Field) bool { return f.Kind == dataset.Complex })
	found, all := map[string]suspicion{}, source.Fields()
	var counters []dataset.Field
	look := func(block *dataset.Block) {
		for i, c := range block.Columns {
			if c.Kind != fields[i].Kind {
				c = numbersIn(c)
			}
			if s := suspect(&c, isIndexName(c.Name, all)); s != "" {
				found[c.Name] = s
				if s == isCounter && block.Rows == dataset.BlockRows {
					counters = append(counters, c.Field)
				}
			}
		}
	}
	if !visitFirstBlock(source, fields, look) {
		asText := slices.Clone(fields)
		for i := range asText {
			asText[i].Kind = dataset.Text
		}
		visitFirstBlock(source, asText, look)
	}
	clearSweeps(source, counters, found)
	return found
}

// numbersIn returns those cells of a text column that are numbers.
func numbersIn(c dataset.Column) dataset.Column {
	numbers := dataset.Reals(c.Name, nil)
	for _, cell := range c.Text {
		if x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64); err == nil {
			numbers.Re = append(numbers.Re, x)
		}
	}
	return numbers
}

// visitFirstBlock reports whether there was one to visit.
func visitFirstBlock(source dataset.Source, fields []dataset.Field, visit func(*dataset.Block)) bool {
	if len(fields) == 0 {
		return false
	}
	for block, err := range source.Scan(context.Background(), fields) {
		if err == nil {
			visit(block)
		}
		return err == nil
	}
	return false
}

// clearSweeps clears those counters of suspicion that later start again.
func clearSweeps(source dataset.Source, counters []dataset.Field, found map[string]suspicion) {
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
func isIndexName(name string, fields []dataset.Field) bool {
	// pandas gives the second name to an index that it has saved and read back.
	return name == fields[0].Name && name == dataset.DefaultName(0) && !unnamed(namesOf(fields)) || strings.HasPrefix(name, "Unnamed: 0")
}

func suspect(c *dataset.Column, unnamedFirst bool) suspicion {
	var words []string
	for _, span := range wordSpans(c.Name) {
		words = append(words, strings.ToLower(c.Name[span[0]:span[1]]))
	}
	says := func(list []string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(list, w) })
	}
	endsWith := func(list []string) bool { return len(words) > 0 && slices.Contains(list, words[len(words)-1]) }

	if endsWith(remarkWords) && !slices.ContainsFunc(c.Re, func(x float64) bool { return !math.IsNaN(x) }) {
		return isRemarks
	}
	if c.Kind == dataset.Text {
		filled, distinct := countLabels(c.Text)
		switch {
		case unnamedFirst:
			return isIndex
		case mostMatch(c.Text, datePattern()):
			return isDate
		case endsWith(idWords):
			return isID
		case mostMatch(c.Text, quantityPattern()):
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
	switch {
	case unnamedFirst:
		return isIndex
	case endsWith(idWords):
		return isID
	case len(c.Re) < 5 || hasRepeats(c.Re) || says(sweepWords) || namesVariable(c.Name):
		return ""
	case c.Name == "#" || len(words) == 1 && says(counterWords), endsWith(counterWords) && stepsByOne(c.Re):
		return isID
	case c.Re[0] <= 1 && stepsByOne(c.Re):
		return isCounter
	}
	return ""
}

// namesVariable reports whether a name is like x or x1, or has a unit. R calls a saved index X.
func namesVariable(name string) bool {
	return strings.TrimRight(name, "_0123456789") == "x" || strings.HasPrefix(name, "X_") || strings.ContainsAny(name, "([")
}

func stepsByOne(values []float64) bool {
	for i, x := range values {
		if x != values[0]+float64(i) {
			return false
		}
	}
	return true
}

func hasRepeats(values []float64) bool {
	seen := map[float64]bool{}
	for _, x := range values {
		if seen[x] {
			return true
		}
		seen[x] = true
	}
	return false
}

func countLabels(labels []string) (filled, distinct int) {
	seen := map[string]bool{}
	for _, label := range labels {
		if label != "" {
			filled++
			seen[label] = true
		}
	}
	return filled, len(seen)
}

// mostMatch reports whether most of the first cells that are not empty match.
func mostMatch(cells []string, pattern *regexp.Regexp) bool {
	lead := 0
	for _, cell := range cells[:min(len(cells), 200)] {
		if pattern.MatchString(cell) {
			lead++
		} else if cell != "" {
			lead--
		}
	}
	return lead > 0
}

// refuseQuantities fails if a text field holds quantities such as $1,200 or 15%, which are no categories.
func refuseQuantities(source dataset.Source, fields []dataset.Field, otherwise string) (err error) {
	// Plain numbers, as a categorical array holds them, are text on purpose.
	isDressed := func(cell string) bool {
		_, err := strconv.ParseFloat(cell, 64)
		return cell != "" && err != nil
	}
	visitFirstBlock(source, slices.DeleteFunc(fields, func(f dataset.Field) bool { return f.Kind != dataset.Text }), func(block *dataset.Block) {
		for _, c := range block.Columns {
			if row := slices.IndexFunc(c.Text, isDressed); row >= 0 && mostMatch(c.Text, quantityPattern()) {
				err = fmt.Errorf("%s, column %q: %q is not a plain number; write the column's cells without units, symbols or separators, or %s",
					block.Place(row), c.Name, c.Text[row], otherwise)
				return
			}
		}
	})
	return err
}
