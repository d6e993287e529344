package simd

import (
	"math"
	"testing"
)

func TestSinCosAgreesWithTheStandardLibrary(t *testing.T) {
	for _, set := range supported() {
		sines, cosines := make([]float64, 2001), make([]float64, 2001)
		angle := func(i int) float64 { return math.Sinh(float64(i-1000) / 100) }
		for i := range sines {
			sines[i] = angle(i)
		}
		set.sinCos(sines, cosines)
		for i := range sines {
			sin, cos := math.Sincos(angle(i))
			if math.Hypot(sines[i]-sin, cosines[i]-cos) > 1e-15*max(1, math.Abs(angle(i))) {
				t.Errorf("%s at %g: got %g and %g, want %g and %g", set.name, angle(i), sines[i], cosines[i], sin, cos)
			}
		}
	}
}
