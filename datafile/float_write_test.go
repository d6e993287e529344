package datafile

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func checkReal(t *testing.T, x float64) {
	format := byte('g')
	if size := math.Abs(x); size >= 1e6 && size < 1e16 {
		format = 'f'
	}
	if got, want := string(appendReal([]byte("a"), x)), "a"+strconv.FormatFloat(x, format, -1, 64); got != want {
		t.Fatalf("%x: got %s, want %s", x, got, want)
	}
}

func TestAppendRealMatchesStrconv(t *testing.T) {
	withNeighbours := func(x float64) {
		for _, toward := range []float64{0, x, 2 * x} {
			checkReal(t, math.Nextafter(x, toward))
		}
	}
	for _, x := range []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324} {
		checkReal(t, x)
	}
	random := rand.New(rand.NewPCG(7, 8))
	for exponent := -40; exponent < 60; exponent++ {
		withNeighbours(math.Ldexp(1, exponent))
		withNeighbours(math.Pow10(exponent))
		for range 500 {
			x := math.Ldexp(random.NormFloat64(), exponent)
			short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', random.IntN(17), 64), 64)
			withNeighbours(short)
			// Few bits make the ties between two last digits.
			checkReal(t, math.Float64frombits(math.Float64bits(x)&^(1<<random.IntN(53)-1)))
		}
	}
}

func FuzzAppendReal(f *testing.F) {
	f.Add(0.3)
	f.Fuzz(checkReal)
}
