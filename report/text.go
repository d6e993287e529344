package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/newel-ml/newel/internal/model/describe"
)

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

func count(n int, noun string) string { return grouped(n) + " " + describe.Noun(n, noun) }

func figure(x float64) string { return fmt.Sprintf("%.4g", x) }

// percent adds digits near 100%, so that only a perfect score reads as one.
func percent(share float64) string {
	digits := 1
	if share < 1 && share > 0.99 {
		digits = min(6, int(-math.Log10(1-share)))
	}
	return fmt.Sprintf("%.*f%%", digits, 100*share)
}
