package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/circuits"
)

func TestAFrequencyResponseComesFirstAndIsCheckedForPassivity(t *testing.T) {
	sweep := circuits.Device(21)
	train, test := newel.Data{Source: sweep.Half(0)}, newel.Data{Source: sweep.Half(1)}
	for _, passive := range []bool{false, true} {
		_, page := fitted(t, train, test, newel.Options{Unit: "pole", Passive: passive, MaxUnits: new(8), Targets: sweep.Names()})
		if slices.Contains(warnings(page), "Not passive") == passive {
			t.Errorf("passive is %v, and the warnings are %q", passive, warnings(page))
		}
		rest := page
		for _, part := range []string{"Frequency response", "magnitude, dB", "phase, degrees", "Phase of S44", "s-plane", "largest singular value", "Accuracy"} {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Fatalf("%q is missing, or out of order", part)
			}
		}
		if len(page) > 2<<20 {
			t.Errorf("the page has %d bytes", len(page))
		}
	}
}
