package datafile

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func checkFloat(t *testing.T, text string) {
	t.Helper()
	got, end := scanFloat([]byte(text), 0, '.')
	want, _ := strconv.ParseFloat(text, 64)
	if end != len(text) || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%s: got %v from %d bytes, want %v", text, got, end, want)
	}
}

func TestScanFloatMatchesStrconv(t *testing.T) {
	for _, text := range []string{
		"0", "-0", "-0.0e5", "1e22", "1e23", "9007199254740993", "9007199254740992.5", "18446744073709551616", "18446744073709551617.0",
		"1e-400", "1e400", "4.9e-324", "1.7976931348623157e308", "0.99999999999999999", "0.000000000000000000000000000012345", "1e99999999999999999999",
	} {
		checkFloat(t, text)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(140)-70))
		checkFloat(t, fmt.Sprint(x))
		checkFloat(t, fmt.Sprintf("%.*e", random.IntN(22), x))
		checkFloat(t, fmt.Sprintf("%.*f", random.IntN(22), random.NormFloat64()))
		// Halfway between two floats is where rounding goes wrong.
		halfway := new(big.Float).SetPrec(60).SetFloat64(x)
		halfway.Add(halfway, big.NewFloat(math.Nextafter(x, 0))).Quo(halfway, big.NewFloat(2))
		checkFloat(t, halfway.Text('e', 18))
	}
}

func FuzzScanFloat(f *testing.F) {
	for _, seed := range []string{"1.5", "-2.2250738585072011e-30,", "0.1234567890123456789", "1D+3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, end := scanFloat([]byte(text), 0, '.')
		if end == 0 {
			if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "+-.0123456789eE") == "" {
				t.Fatalf("%q was not read", text)
			}
			return
		}
		want, _ := strconv.ParseFloat(strings.ReplaceAll(strings.ToLower(text[:end]), "d", "e"), 64)
		if math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q: got %v, want %v", text[:end], got, want)
		}
	})
}
