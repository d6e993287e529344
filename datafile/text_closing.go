package datafile

import (
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// totalsLabel matches the label of a row of totals. Its group is set for means.
var totalsLabel = sync.OnceValue(func() *regexp.Regexp {
	const sums, means = `(?:grand )?tota[al]\pL*|sum|summe|suma|somme|soma|gesamt\pL*|итого|合计|合計`, `averages?|avg|mean|mittelwert|moyenne|среднее|平均`
	return regexp.MustCompile(`(?i)^(?:` + sums + `|(` + means + `))(?:$|[ :.(])`)
})

func labelOf(r record) []byte { return r.cells[firstFilled(r.cells)] }

// findClosing ends the rows before any words that follow them, and before the totals that spreadsheets put last.
func (t *textTable) findClosing() {
	start := max(0, t.data.Size()-int64(16384+128*t.width))
	tail := slices.Collect(t.records(from(t.data, start)))
	end := len(tail)
	// The first may be a part of a record, and a table has a row.
	for end > 1 && !tail[end-1].misquoted && t.shape.isWords(tail[end-1].cells) {
		end--
	}
	first := end
	for first > 1 && totalsLabel().Match(labelOf(tail[first-1])) {
		first--
	}
	if first < end {
		sums := t.addUp(start + tail[first].start.pos)
		if !slices.ContainsFunc(tail[first:end], func(r record) bool { return !t.isTotal(r, sums) }) {
			end = first
		}
	}
	for _, r := range slices.Backward(tail[end:]) {
		r.start.pos += start
		t.closing = append(t.closing, r)
	}
}

// A columnSum is the sum and the count of a column's numbers.
type columnSum struct {
	sum   complex128
	count float64
}

// addUp sums each column up to a position. It returns nil if a row there has a total's label, which is then a category.
func (t *textTable) addUp(end int64) []columnSum {
	sums := make([]columnSum, len(t.columns))
	for r := range t.records(upTo(t.data, end)) {
		if totalsLabel().Match(labelOf(r)) {
			return nil
		}
		for i, column := range t.columns {
			if z, ok := column.numberIn(r); ok {
				sums[i] = columnSum{sums[i].sum + z, sums[i].count + 1}
			}
		}
	}
	return sums
}

func (c *textColumn) numberIn(r record) (z complex128, ok bool) {
	if c.cell >= len(r.cells) {
		return 0, false
	}
	re, im, reading := c.read(r.cells[c.cell])
	return complex(re, im), reading == isReal || reading == isComplex
}

// isTotal reports whether each of a record's numbers is its column's sum or mean, and one is what the label says.
func (t *textTable) isTotal(r record, sums []columnSum) (proven bool) {
	saysMean := totalsLabel().FindSubmatch(labelOf(r))[1] != nil
	for i, s := range sums {
		if z, ok := t.columns[i].numberIn(r); ok {
			isSum, isMean := roundsTo(s.sum, z, s.count), roundsTo(s.sum/complex(s.count, 0), z, 1/s.count)
			if !isSum && !isMean {
				return false
			}
			proven = proven || isSum && !saysMean || isMean && saysMean
		}
	}
	return proven
}

// roundsTo reports whether a spreadsheet could show a sum as it is shown. It rounds the sum, and
// apart from that each term, whose errors have the given variance in units of the last place.
func roundsTo(sum, shown complex128, variance float64) bool {
	_, decimals, _ := strings.Cut(strconv.FormatFloat(real(shown), 'f', -1, 64), ".")
	slack := 0.5
	if decimals != "" {
		slack = math.Pow10(-len(decimals)) * (0.5 + math.Sqrt(variance))
	}
	return cmplx.Abs(sum-shown) <= slack+1e-5*cmplx.Abs(shown)
}
