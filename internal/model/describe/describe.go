// Package describe puts the parts of a model into words, alike for the command, the report and the exports.
package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/spec"
)

// Noun returns the form of a regular noun that goes with n.
func Noun(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Count returns a number and its noun, as in "3 rows".
func Count(n int, noun string) string { return fmt.Sprint(n, " ", Noun(n, noun)) }

// Range spells a numeric column's training range to some digits, or for -1 to all of them.
func Range(d spec.Domain, digits int) string {
	part := func(i int) string {
		if digits < 0 {
			return fmt.Sprint(d.Low[i], " to ", d.High[i])
		}
		return numeral.Spell(d.Low[i], digits) + " to " + numeral.Spell(d.High[i], digits)
	}
	if len(d.Low) == 1 {
		return part(0)
	}
	return "real " + part(0) + ", imaginary " + part(1)
}

// Kind names the kind of a column's values.
func Kind(field dataset.Field) string {
	if field.Time {
		return "time"
	}
	return string(field.Kind)
}

// Extent is Range, but in dates for a time, and says whether the column had gaps.
func Extent(field dataset.Field, d spec.Domain, digits int) string {
	text := Range(d, digits)
	if field.Time {
		text = Period(d)
	}
	if d.Gaps {
		text += ", with gaps"
	}
	return text
}

// Period spells the training range of a time.
func Period(d spec.Domain) string { return Date(d.Low[0]) + " to " + Date(d.High[0]) }

// Date spells seconds since 1970, in UTC and without a time of midnight.
func Date(seconds float64) string {
	return strings.TrimSuffix(time.Unix(int64(seconds), 0).UTC().Format(time.DateTime), " 00:00:00")
}

// Level spells a category's level, of which the empty one is that of its gaps.
func Level(level string) string { return cmp.Or(level, "(missing)") }

// A Tally is how many blocks of one kind a stair has. Its noun is such as "linear term" or "tanh unit".
type Tally struct {
	Noun  string
	Count int
}

// Blocks tallies the blocks of the stair in use, but for the constant, in the order that their kinds first come.
func Blocks(m *spec.Model) (tallies []Tally) {
	for _, place := range m.Stair(m.Chosen).Bases {
		kind := network.Kind(m.Bases[place].Kind)
		if kind == network.Constant {
			continue
		}
		noun := string(kind) + " term"
		switch {
		case kind.Unit() != nil:
			noun = string(kind) + " unit"
		case kind == network.Envelope && m.Signal == nil:
			noun = "power term"
		case kind.Kernel() != nil:
			noun = string(kind) + " kernel unit"
		}
		i := slices.IndexFunc(tallies, func(t Tally) bool { return t.Noun == noun })
		if i < 0 {
			i, tallies = len(tallies), append(tallies, Tally{Noun: noun})
		}
		tallies[i].Count++
	}
	return tallies
}

// BlockList spells the tallies with a function such as Count, as in "8 linear terms and 3 tanh units" or "a linear model of 8 terms".
func BlockList(m *spec.Model, count func(n int, noun string) string) string {
	if FamilyOf(m, m.Stair(m.Chosen)) == Linear {
		terms := 0
		for _, blocks := range Blocks(m) {
			terms += blocks.Count
		}
		return "a linear model of " + count(terms, "term")
	}
	var parts []string
	for _, blocks := range Blocks(m) {
		parts = append(parts, count(blocks.Count, blocks.Noun))
	}
	if last := len(parts) - 1; last > 1 {
		parts = []string{strings.Join(parts[:last], ", "), parts[last]}
	}
	return cmp.Or(strings.Join(parts, " and "), "a constant")
}
