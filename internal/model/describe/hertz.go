package describe

import (
	"fmt"
	"math"
)

// FrequencyUnit returns the multiple of Hz in which a frequency is best given, and its symbol.
func FrequencyUnit(hertz float64) (unit float64, symbol string) {
	unit, prefixes := 1, []string{"", "k", "M", "G", "T"}
	for len(prefixes) > 1 && hertz >= 999.95*unit {
		unit, prefixes = 1000*unit, prefixes[1:]
	}
	return unit, prefixes[0] + "Hz"
}

// Hertz spells a frequency to four digits, as in "2.45 GHz".
func Hertz(hertz float64) string {
	if math.IsInf(hertz, 1) {
		return "infinity"
	}
	unit, symbol := FrequencyUnit(hertz)
	return fmt.Sprintf("%.4g %s", hertz/unit, symbol)
}

// Gain spells one above 1, with enough digits to show by how much.
func Gain(gain float64) string {
	return fmt.Sprintf("%.*g", 3+max(0, int(-math.Log10(gain-1))), gain)
}
