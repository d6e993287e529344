package datafile

import (
	"bytes"
	"math"
	"regexp"
	"strings"
	"sync"
)

// A notation says what the marks in a column's numbers mean. It matters only
// for numbers like 1,234 and 1.234, which can be read in two ways.
type notation struct {
	point    byte // the decimal mark
	grouping bool // whether the other mark separates thousands
}

// A reading is what a cell turned out to hold.
type reading int

const (
	isText reading = iota
	isMissing
	isReal
	isComplex
	isAmbiguous
)

// isMissingMark reports whether a cell is empty, or one of the ways that programs write "no value".
func isMissingMark(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "-nan", "-NaN", "NULL", "null":
		return true
	}
	return isSpreadsheetError(cell, false)
}

// isMissingNumber also knows the marks that among text may be labels.
func isMissingNumber(cell []byte) bool {
	switch string(cell) {
	case "-", "--", "?", ".", "None", "missing":
		return true
	}
	return isMissingMark(cell) || isSpreadsheetError(cell, true)
}

// spreadsheetError matches #N/A, #DIV/0!, #NV, #WERT! and #¿NOMBRE?. Its group is set for those that no label is like.
var spreadsheetError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#(?:(NV|\p{Lu}[/.]\p{Lu}\.?|[¡¿]?\p{Lu}[\p{Lu}/0._]*[!?])|\p{Lu}[\p{Lu}_]+)$`)
})

func isSpreadsheetError(cell []byte, amongNumbers bool) bool {
	if len(cell) == 0 || cell[0] != '#' {
		return false
	}
	match := spreadsheetError().FindSubmatch(cell)
	return match != nil && (amongNumbers || match[1] != nil)
}

// read returns the number in a cell that has been trimmed.
func (n notation) read(cell []byte) (re, im float64, r reading) {
	re, im, r = parseNumber(cell, n.point)
	if r != isText {
		return re, im, r
	}
	if isMissingNumber(cell) {
		return math.NaN(), math.NaN(), isMissing
	}
	if !bytes.ContainsAny(cell, "0123456789") {
		return 0, 0, isText
	}
	if bytes.Contains(cell, []byte("−")) {
		return n.read(bytes.ReplaceAll(cell, []byte("−"), []byte("-")))
	}
	if z, ok := parsePair(cell); ok {
		return real(z), imag(z), isComplex
	}
	other := otherMark(n.point)
	if couldGroup(cell, other) && !n.grouping {
		return 0, 0, isAmbiguous
	}
	for _, point := range [2]byte{n.point, other} {
		if plain := ungroup(cell, point); plain != nil {
			return parseNumber(plain, point)
		}
	}
	return parseNumber(cell, other)
}

// parsePair reads a complex number as circuit simulators write it: 1.0,-2.0 or (1.0,-2.0), or (-3.0dB,45.0°).
func parsePair(cell []byte) (z complex128, ok bool) {
	first, second, _ := bytes.Cut(bytes.TrimSuffix(bytes.TrimPrefix(cell, []byte("(")), []byte(")")), []byte(","))
	first, decibels := bytes.CutSuffix(first, []byte("dB"))
	second, polar := bytes.CutSuffix(second, []byte("°"))
	if !polar && (decibels || bytes.IndexByte(first, '.') < 0 || bytes.IndexByte(second, '.') < 0) {
		return 0, false
	}
	a, _, readingA := parseNumber(first, '.')
	b, _, readingB := parseNumber(second, '.')
	if polar {
		a, b = fromPolar(a, b, decibels)
	}
	return complex(a, b), readingA == isReal && readingB == isReal
}

func fromPolar(size, degrees float64, decibels bool) (re, im float64) {
	if decibels {
		size = math.Pow(10, size/20)
	}
	sin, cos := math.Sincos(degrees * (math.Pi / 180))
	return size * cos, size * sin
}

func otherMark(point byte) byte { return '.' + ',' - point }

// parseNumber reads all of a cell as a real or complex number.
func parseNumber(cell []byte, point byte) (re, im float64, r reading) {
	bracketed := len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')'
	if bracketed {
		cell = bytes.TrimSpace(cell[1 : len(cell)-1])
	}
	re, end := scanValue(cell, 0, point)
	switch {
	case end == 0:
		return 0, 0, isText
	case end == len(cell) && bracketed: // accountants mean a negative number by (1.5)
		return 0, 0, isText
	case end == len(cell) && math.IsNaN(re):
		return re, re, isMissing
	case end == len(cell):
		return re, 0, isReal
	case isImaginaryUnit(cell[end:]):
		return 0, re, isComplex
	}
	end = skipSpaces(cell, end)
	if end == len(cell) || cell[end] != '+' && cell[end] != '-' {
		return 0, 0, isText
	}
	start := skipSpaces(cell, end+1)
	im, unit := scanValue(cell, start, point)
	if unit == start || !isImaginaryUnit(cell[unit:]) {
		return 0, 0, isText
	}
	if cell[end] == '-' {
		im = -im
	}
	return re, im, isComplex
}

func isImaginaryUnit(b []byte) bool {
	switch string(b) {
	case "j", "i", "im", "*im", "*i", "*j", "*I":
		return true
	}
	return false
}

func skipSpaces(b []byte, i int) int {
	for i < len(b) && b[i] == ' ' {
		i++
	}
	return i
}

// scanValue is scanFloat that also reads Inf and NaN.
func scanValue(b []byte, start int, point byte) (x float64, end int) {
	x, end = scanFloat(b, start, point)
	if end > start || start == len(b) {
		return x, end
	}
	i, sign := start, 1
	if b[i] == '-' {
		sign = -1
	}
	if b[i] == '-' || b[i] == '+' {
		i++
	}
	for _, word := range [...]string{"nan", "infinity", "inf"} {
		end = i + len(word)
		if end <= len(b) && strings.EqualFold(string(b[i:end]), word) {
			if word == "nan" {
				return math.NaN(), end
			}
			return math.Inf(sign), end
		}
	}
	return 0, start
}

// couldGroup reports whether a cell is like 1,234, whose one mark may be decimal or not.
func couldGroup(cell []byte, mark byte) bool {
	whole, rest, _ := bytes.Cut(bytes.TrimLeft(cell, "+-"), []byte{mark})
	return len(rest) == 3 && allDigits(rest) && leadsGroups(whole)
}

func leadsGroups(b []byte) bool { return len(b) >= 1 && len(b) <= 3 && b[0] != '0' && allDigits(b) }

func allDigits(b []byte) bool {
	for _, c := range b {
		if c-'0' >= 10 {
			return false
		}
	}
	return true
}

// ungroup returns a number such as 1,234,567.8 without its separators, or nil if it has none or they are misplaced.
func ungroup(cell []byte, point byte) []byte {
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(cell, "+-"), []byte{point})
	if !allDigits(fraction) {
		return nil
	}
separators:
	for _, separator := range [...]string{string(otherMark(point)), "\u00a0", "\u202f", "'"} {
		if !bytes.Contains(whole, []byte(separator)) {
			continue
		}
		for i, group := range bytes.Split(whole, []byte(separator)) {
			if i == 0 && !leadsGroups(group) || i > 0 && (len(group) != 3 || !allDigits(group)) {
				continue separators
			}
		}
		return bytes.ReplaceAll(cell, []byte(separator), nil)
	}
	return nil
}
