package main

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCurvesMatchPublishedTables(t *testing.T) {
	for name, c := range map[string]struct {
		curve  func(float64) float64
		values map[float64]float64
		within func(want float64) float64
	}{
		"type K": {
			typeKMillivolts, map[float64]float64{-200: -5.891, -100: -3.554, 0: 0, 100: 4.096, 500: 20.644, 1000: 41.276, 1372: 54.886},
			func(float64) float64 { return 0.0005 },
		},
		"water": { // its triple, boiling and critical points
			vapourPascals, map[float64]float64{0.01: 611.657, 99.9743: 101325, 373.9459999: 22.064e6},
			func(want float64) float64 { return 5e-6 * want },
		},
		"thermistor": {
			thermistorOhms, map[float64]float64{0: 32650, 25: 10000, 100: 678.5},
			func(want float64) float64 { return 1e-3 * want },
		},
	} {
		for celsius, want := range c.values {
			if got := c.curve(celsius); !(math.Abs(got-want) <= c.within(want)) {
				t.Errorf("%s at %v °C: got %v, want %v", name, celsius, got, want)
			}
		}
	}
}

func TestRemezFindsKnownErrors(t *testing.T) {
	xs := floats.Span(make([]float64, 4001), -1, 1)
	ones := slices.Repeat([]float64{1}, len(xs))
	// The best polynomial of degree n misses 1/(a - x) by (a - √(a² - 1))ⁿ / (a² - 1), as Chebyshev showed.
	const a = 1.25
	ys := mapped(xs, func(x float64) float64 { return 1 / (a - x) })
	for _, degree := range []int{0, 3, 12} {
		want := math.Pow(a-math.Sqrt(a*a-1), float64(degree)) / (a*a - 1)
		if got := minimaxError(xs, ys, ones, degree+1); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("degree %d: got %v, want %v", degree, got, want)
		}
	}
}
