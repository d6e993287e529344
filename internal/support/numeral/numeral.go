// Package numeral spells numbers for people to read.
package numeral

import (
	"math"
	"strconv"
	"strings"
)

// Spell rounds x to some significant digits. A number of ordinary size has no exponent, and from 10,000 up it has commas.
func Spell(x float64, digits int) string {
	const smallest, grouped, tooLarge = 1e-4, 1e4, 1e9
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	size := math.Abs(rounded)
	switch {
	case size == 0:
		return "0"
	case err != nil || !(size >= smallest && size < tooLarge):
		return strconv.FormatFloat(x, 'g', digits, 64)
	case size < grouped:
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return withCommas(strconv.FormatFloat(rounded, 'f', -1, 64))
}

// Percent spells a share as a percentage, to some significant digits.
func Percent(share float64, digits int) string { return Spell(100*share, digits) + "%" }

// Grouped spells a count with commas.
func Grouped(n int) string { return withCommas(strconv.Itoa(n)) }

func withCommas(decimal string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	first := strings.LastIndex(whole, "-") + 1
	for at := len(whole) - 3; at > first; at -= 3 {
		decimal = decimal[:at] + "," + decimal[at:]
	}
	return decimal
}
