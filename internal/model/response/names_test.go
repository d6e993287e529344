package response

import (
	"math"
	"testing"
)

func TestANameGivesItsUnit(t *testing.T) {
	for want, names := range map[float64][]string{
		1: {"frequency", "f", "Freq/Hz", "x", "gradient", "minimumhz"}, 1e-3: {"f (mHz)"}, 1e3: {"f_kHz", "FREQ_KHZ"}, 1e6: {"f_mhz", "Freq[MHz]"},
		1e9: {"FreqInGHz", "stimulusGHz", "freqghz", "f_GHz_1"}, 1 / (2 * math.Pi): {"omega", "w", "w_rad", "ω (rad/s)"},
	} {
		for _, name := range names {
			if got, _ := Hertz(name); got != want {
				t.Errorf("%q is in units of %g Hz, want %g", name, got, want)
			}
		}
	}
}
