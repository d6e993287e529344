package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/spec"
)

// A column is an input or a target, and its place in a row of numbers.
type column struct {
	dataset.Field
	spec.Domain
	index, at, width int
}

func layOut(fields []dataset.Field, domains []spec.Domain) (columns []column) {
	at := 0
	for i, field := range fields {
		field.Name = clip(field.Name, 40)
		columns = append(columns, column{field, domains[i], i, at, max(1, len(domains[i].Low))})
		at += columns[i].width
	}
	return columns
}

// value returns the column's number in a row.
func (c column) value(row []float64) complex128 {
	if c.width == 2 {
		return complex(row[c.at], row[c.at+1])
	}
	return complex(row[c.at], 0)
}

func (c column) spell(z complex128, digits int) string {
	if c.width == 2 {
		return fmt.Sprintf("%.*g%+.*gj", digits, real(z), digits, imag(z))
	}
	return fmt.Sprintf("%.*g", digits, real(z))
}

func (c column) trainingRange() string {
	switch len(c.Low) {
	case 1:
		return fmt.Sprintf("%.5g to %.5g", c.Low[0], c.High[0])
	case 2:
		return fmt.Sprintf("re %.3g to %.3g, im %.3g to %.3g", c.Low[0], c.High[0], c.Low[1], c.High[1])
	}
	return count(len(c.Levels), "level")
}

// clip shortens users' text, and replaces what would not show or would reorder the text around it.
func clip(text string, most int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

// grouped writes a count with commas.
func grouped(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func figure(x float64) string { return fmt.Sprintf("%.4g", x) }

// percent adds digits near 100%, so that only a perfect score reads as one.
func percent(share float64) string {
	digits := 1
	if share < 1 && share > 0.99 {
		digits = min(6, int(-math.Log10(1-share)))
	}
	return fmt.Sprintf("%.*f%%", digits, 100*share)
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}
