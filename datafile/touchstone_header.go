package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// readHeader reads the option line and, in version 2, the keywords. It leaves the data at the first frequency.
func (t *touchstone) readHeader() error {
	var s splitter
	var buffer []byte
	var last string // keyword
	for text, more, problem := t.cutter(), true, ""; more; s.pos = 0 {
		offset := text.offset
		if s.data, more, problem = text.next(&buffer); problem != "" {
			return errors.New(t.place(s.lines) + problem)
		}
		for s.pos < len(s.data) {
			number := s.lines
			line, _, _ := bytes.Cut(s.skipLine(), []byte("!"))
			keyword, value, _ := strings.Cut(strings.ToUpper(string(bytes.TrimSpace(line))), "]")
			var err error
			switch {
			case keyword == "", last == "[BEGIN INFORMATION" && keyword != "[END INFORMATION":
			case keyword[0] == '#' && t.form == "":
				err = t.readOptions(keyword[1:])
			case keyword[0] == '[':
				last, err = keyword, t.readKeyword(keyword[1:], strings.TrimSpace(value))
			case keyword[0] == '#':
			case last == "[REFERENCE", last == "[MIXED-MODE ORDER": // these may run on
				err = t.readKeyword(last[1:], keyword)
			default:
				err = errors.New(`the option line, such as "# GHz S MA R 50", must come before the data, and in version 2 so must [Network Data]`)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", t.place(number), err)
			}
			if t.form != "" && (last == "" || last == "[NETWORK DATA") {
				t.data, t.lines = from(t.data, offset+int64(s.pos)), s.lines
				return nil
			}
		}
	}
	return fmt.Errorf("%s has no network data", t.name)
}

// readOptions reads the option line, such as "# GHZ S MA R 50", without its #.
func (t *touchstone) readOptions(text string) error {
	t.hertz, t.parameter, t.form, t.ohms = 9, "S", "MA", dataset.UsualOhms
	units := map[string]int{"HZ": 0, "KHZ": 3, "MHZ": 6, "GHZ": 9, "THZ": 12}
	for word := range strings.FieldsSeq(text) {
		switch power, isUnit := units[word]; {
		case isUnit:
			t.hertz = power
		case word == "RI", word == "MA", word == "DB":
			t.form = word
		case len(word) == 1 && strings.ContainsAny(word, "SYZGH"):
			t.parameter = word
		case word == "R":
		case holdsNumber([]byte(word)):
			t.readOhms(word)
		default:
			return fmt.Errorf("%s is not a Touchstone option, such as GHz, S or RI", quote([]byte(word)))
		}
	}
	if len(t.portOhms) == 1 { // version 1.1 may give one for each port
		t.ohms, t.portOhms = t.portOhms[0], nil
	}
	return nil
}

// readOhms reads some reference impedances. One that is no number is 0.
func (t *touchstone) readOhms(text string) {
	for word := range strings.FieldsSeq(text) {
		ohms, end := scanFloat([]byte(word), 0, '.')
		if end < len(word) || !(ohms < math.MaxFloat64) {
			ohms = 0
		}
		t.portOhms = append(t.portOhms, ohms)
	}
}

// reference returns nil unless each port has an impedance above 0. Field solvers write 0 for parameters that they have not renormalised.
func (t *touchstone) reference() *dataset.Reference {
	ohms := t.portOhms
	if ohms == nil {
		ohms = slices.Repeat([]float64{t.ohms}, t.ports)
	}
	if len(ohms) != t.ports || slices.Min(ohms) <= 0 {
		return nil
	}
	return &dataset.Reference{Ohms: ohms, Normalised: !t.isSecond && t.parameter != "S", Modes: t.modes}
}

func (t *touchstone) readKeyword(keyword, value string) error {
	count, _ := strconv.ParseUint(value, 10, 31)
	switch {
	case keyword == "TWO-PORT DATA ORDER" && (value == "12_21" || value == "21_12"):
		t.byRows = value == "12_21"
	case keyword == "MATRIX FORMAT" && (value == "FULL" || value == "LOWER" || value == "UPPER"):
		t.triangle = value
	case keyword == "NUMBER OF PORTS" && count > 0:
		t.ports = int(count)
	case keyword == "NUMBER OF FREQUENCIES" && count > 0:
		t.frequencies = int(count)
	case keyword == "MIXED-MODE ORDER":
		t.modes = strings.TrimSpace(t.modes + " " + value)
	case keyword == "REFERENCE":
		t.readOhms(value)
	case keyword == "VERSION":
		t.isSecond = true
	case !slices.Contains([]string{"NUMBER OF NOISE FREQUENCIES", "BEGIN INFORMATION", "END INFORMATION", "NETWORK DATA"}, keyword):
		return fmt.Errorf("%s is not a keyword and value of Touchstone 2", quote([]byte("["+keyword+"] "+value)))
	}
	return nil
}
