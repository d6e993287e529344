package intake

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
)

// mostSpellings is how many of a column's labels are compared with each other.
const mostSpellings = 4096

// A speller catches one category that is typed in two ways, such as steel and
// Steel, which would otherwise be fitted as two.
type speller struct {
	column    int                       // among the bindings
	key       func(label string) string // the same for labels that look like one
	otherwise string                    // how to say that they do differ
	seen      map[string]bool
	byKey     map[string]string
}

func (s *speller) check(c *dataset.Column, place func(int) string) error {
	if s.seen == nil {
		s.seen, s.byKey = map[string]bool{"": true}, map[string]string{}
	}
	for row, label := range c.Text {
		if len(s.seen) > mostSpellings || s.seen[label] {
			continue
		}
		key := s.key(label)
		if other, ok := s.byKey[key]; ok {
			return fmt.Errorf("%s, column %q: %q and %q, above it, look like one label; spell it one way, or %s", place(row), c.Name, label, other, s.otherwise)
		}
		s.seen[label], s.byKey[key] = true, label
	}
	return nil
}

// numberKey is the same for 1, +1 and 1.0.
func numberKey(label string) string {
	if x, err := strconv.ParseFloat(label, 64); err == nil && len(label) < 16 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return label
}

// SpellingKey drops a label's case, spacing, last full stop and full-width forms.
// Short ones, such as a and A or Co and CO, keep their case.
func SpellingKey(label string) string {
	label = strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, label)
	label = strings.TrimSuffix(strings.Join(strings.Fields(label), " "), ".")
	if utf8.RuneCountInString(label) <= 2 && !strings.EqualFold(label, "no") {
		return label
	}
	return strings.ToLower(label)
}
