package report

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/numeral"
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

func grouped(n int) string { return numeral.Grouped(n) }

func count(n int, noun string) string { return grouped(n) + " " + describe.Noun(n, noun) }

func figure(x float64) string { return numeral.Spell(x, 4) }

// percent adds digits near 100%, so that only a perfect score reads as one.
func percent(share float64) string {
	const mostDigits = 5
	digits := 1
	if share < 1 && share > 0.99 {
		digits = int(-math.Log10(1 - share))
	}
	if digits > mostDigits {
		return "over 99." + strings.Repeat("9", mostDigits-1) + "%"
	}
	return fmt.Sprintf("%.*f%%", digits, 100*share)
}
