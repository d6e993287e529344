package intake

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/newel-ml/newel/dataset"
)

// A suspicion is a reason not to use a column unless the user names it.
type suspicion string

const (
	isHidden    suspicion = "is hidden"
	isEmpty     suspicion = "is empty"
	isIndex     suspicion = "is an unnamed index"
	isID        suspicion = "is an ID"
	isDate      suspicion = "holds dates or times of day"
	isTimestamp suspicion = "is a time stamp"
	isRemarks   suspicion = "holds remarks"
	isFreeText  suspicion = "has different text on most rows, as an ID does"
	isCounter   suspicion = "counts the rows"
)

// A finding is a suspicion, and whether the column's name bears it out. Only then is the column left out unasked.
type finding struct {
	suspicion
	certain bool
}

// Words in a column's name that say what it is.
var (
	idWords      = strings.Fields("id uid uuid guid rowid")
	counterWords = strings.Fields("index idx row rownames no nr num number serial record obs key sample run trial case")
	nameWords    = slices.Concat(counterWords, strings.Fields("name label title code ref reference file filename specimen"))
	groupWords   = slices.Concat(idWords, nameWords, strings.Fields("group batch lot subject patient participant session cluster fold"))
	remarkWords  = strings.Fields("note notes remark remarks comment comments description")
	stampWords   = strings.Fields("date datetime timestamp")
	dateWords    = slices.Concat(stampWords, strings.Fields("datum time day month created updated"))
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
func screen(source dataset.Source, fields []dataset.Field) map[string]finding {
	found, all, hints := map[string]finding{}, source.Fields(), dataset.HintsOf(source)
	for _, name := range hints.Hidden {
		found[name] = finding{isHidden, true}
	}
	fields = slices.DeleteFunc(slices.Clone(fields), func(f dataset.Field) bool {
		return f.Kind == dataset.Complex || found[f.Name].certain || slices.Contains(hints.Categories, f.Name)
	})
	var unconfirmed []dataset.Field
	look := func(block *dataset.Block) {
		for i, c := range block.Columns {
			f := suspect(&c, fields[i].Kind, all)
			found[c.Name] = f
			if block.Rows == dataset.BlockRows && (f.suspicion == isCounter || f.suspicion == isEmpty) {
				unconfirmed = append(unconfirmed, fields[i])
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
	confirm(source, unconfirmed, found)
	return found
}

// numbersIn returns those cells of a text column that are numbers.
func numbersIn(cells []string) (numbers []float64) {
	for _, cell := range cells {
		if x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64); err == nil {
			numbers = append(numbers, x)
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

// confirm clears the counters that later start again, as a sweep does, and the empty columns that later have a value.
func confirm(source dataset.Source, fields []dataset.Field, found map[string]finding) {
	if len(fields) == 0 {
		return
	}
	last := slices.Repeat([]float64{-1}, len(fields))
	for block, err := range source.Scan(context.Background(), fields) {
		for i, f := range fields {
			if err != nil || found[f.Name].suspicion == isEmpty && !allMissing(&block.Columns[i]) {
				delete(found, f.Name)
			} else if values := block.Columns[i].Re; found[f.Name].suspicion == isCounter {
				if values[0] <= last[i] || !slices.IsSorted(values) {
					delete(found, f.Name)
				}
				last[i] = values[len(values)-1]
			}
		}
	}
}

func allMissing(c *dataset.Column) bool {
	for row := range c.Len() {
		if !c.Missing(row) {
			return false
		}
	}
	return true
}

// isIndexName reports whether a column is the first and has no name, in a file that names the others.
func isIndexName(name string, fields []dataset.Field) bool {
	// pandas gives the second name to an index that it has saved and read back.
	return name == fields[0].Name && name == dataset.DefaultName(0) && !unnamed(namesOf(fields)) || strings.HasPrefix(name, "Unnamed: 0")
}

// A columnName is the lower-case words of one.
type columnName []string

func wordsOf(name string) (words columnName) {
	for _, span := range wordSpans(name) {
		words = append(words, strings.ToLower(name[span[0]:span[1]]))
	}
	return words
}

func (n columnName) says(list []string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return slices.Contains(list, word) })
}

func (n columnName) endsWith(list []string) bool { return n[max(0, len(n)-1):].says(list) }

func (n columnName) saysOnly(list []string) bool {
	return len(n) > 0 && !slices.ContainsFunc(n, func(word string) bool { return !slices.Contains(list, word) })
}

// suspect judges a column of some kind, which may have been read as text, among all of a source's.
func suspect(c *dataset.Column, kind dataset.Kind, all []dataset.Field) finding {
	name, unnamedFirst := wordsOf(c.Name), isIndexName(c.Name, all)
	nameless := slices.Equal(name, columnName{"col"})
	labels := slices.DeleteFunc(slices.Clone(c.Text), func(label string) bool { return label == "" })
	filled, distinct := len(labels), countDistinct(labels)
	switch {
	case allMissing(c):
		return finding{isEmpty, true}
	case kind != dataset.Text:
	case name.endsWith(remarkWords):
		return finding{isRemarks, true}
	case unnamedFirst:
		return finding{isIndex, true}
	case mostMatch(c.Text, datePattern()):
		return finding{isDate, nameless || name.says(dateWords)}
	case name.endsWith(idWords):
		return finding{isID, true}
	case mostMatch(c.Text, quantityPattern()): // so that it is refused, and not left out
	case filled >= 5 && distinct == filled, filled >= 20 && 2*distinct > filled:
		return finding{isFreeText, nameless || name.says(nameWords)}
	}
	values := c.Re
	if c.Kind != kind {
		values = numbersIn(c.Text)
	}
	switch {
	case kind == dataset.Text:
	case name.says(stampWords):
		return finding{isTimestamp, true}
	case slices.ContainsFunc(values, func(x float64) bool { return x < 0 || x > 0 && !isWhole(x) }):
	case unnamedFirst:
		return finding{isIndex, true}
	case name.endsWith(idWords):
		return finding{isID, true}
	case len(values) < 5 || countDistinct(values) < len(values):
	case c.Name == "#" || name.saysOnly(counterWords):
		return finding{isID, true}
	case values[0] <= 1 && stepsByOne(values):
		return finding{isCounter, nameless}
	}
	return finding{}
}

func stepsByOne(values []float64) bool {
	for i, x := range values {
		if x != values[0]+float64(i) {
			return false
		}
	}
	return true
}

func countDistinct[T cmp.Ordered](values []T) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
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
	fields = slices.DeleteFunc(fields, func(f dataset.Field) bool { return f.Kind != dataset.Text || isCategory(source, f) })
	visitFirstBlock(source, fields, func(block *dataset.Block) {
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

// onlyNamesGroups reports whether a group column says which group a row is in, and measures nothing: it is text, or
// has a name such as batch, or numbers the groups without a gap while no row of the other inputs is in two of them.
func onlyNamesGroups(source dataset.Source, group dataset.Field, inputs []dataset.Field) (only bool) {
	if group.Kind != dataset.Real || wordsOf(group.Name).says(groupWords) {
		return true
	}
	fields := []dataset.Field{group}
	for _, name := range namesOf(inputs) {
		fields = append(fields, dataset.Field{Name: name, Kind: dataset.Text})
	}
	return !visitFirstBlock(source, fields, func(block *dataset.Block) {
		numbers, groupOf := block.Columns[0].Re, map[string]float64{}
		only = slices.Max(numbers)-slices.Min(numbers) < float64(countDistinct(numbers))
		for row, number := range numbers {
			var setting strings.Builder
			for i := range block.Columns[1:] {
				setting.WriteString(spell(&block.Columns[1+i], row) + ",")
			}
			earlier, met := groupOf[setting.String()]
			only, groupOf[setting.String()] = only && isWhole(number) && (!met || earlier == number), number
		}
	}) || only
}
