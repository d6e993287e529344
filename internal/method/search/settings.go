package search

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Settings are a method's constants by name, as the user typed them.
type Settings map[string]string

// A Parser checks a setting's text and stores its value. Its error says what was wanted.
type Parser func(text string) error

// Apply gives each setting to its parser, in order of name. A name without one is an error.
func (s Settings) Apply(parsers map[string]Parser) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parse, ok := parsers[name]
		if !ok && len(parsers) == 0 {
			return Refuse("unknown setting %q: this method has none", name)
		}
		if !ok {
			return Refuse("unknown setting %q: this method has %s", name, strings.Join(slices.Sorted(maps.Keys(parsers)), ", "))
		}
		if err := parse(s[name]); err != nil {
			return Refuse("setting %s=%s: %v", name, s[name], err)
		}
	}
	return nil
}

// Int parses a whole number from low to high.
func Int(value *int, low, high int) Parser {
	return func(text string) (err error) {
		if *value, err = strconv.Atoi(text); err != nil || *value < low || *value > high {
			return fmt.Errorf("want a whole number from %d to %d", low, high)
		}
		return nil
	}
}

// Float parses a number from low to high.
func Float(value *float64, low, high float64) Parser {
	return func(text string) (err error) {
		if *value, err = strconv.ParseFloat(text, 64); err != nil || !(low <= *value && *value <= high) {
			return fmt.Errorf("want a number from %g to %g", low, high)
		}
		return nil
	}
}
