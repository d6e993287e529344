package describe

import (
	"fmt"
	"math"
)

// Hertz spells a frequency to four digits, as in "2.45 GHz".
func Hertz(hertz float64) string {
	if math.IsInf(hertz, 1) {
		return "infinity"
	}
	prefixes := []string{"", "k", "M", "G", "T"}
	for len(prefixes) > 1 && hertz >= 999.95 {
		hertz, prefixes = hertz/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.4g %sHz", hertz, prefixes[0])
}
