package cells

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// index surrounds the text with bytes that would change the result if they were read.
func index(text string) (x Index, cells int) {
	margin := strings.Repeat(`1.e,-"9,`, Margin/8)
	cells = x.Find([]byte(margin+text+margin), ',')
	return x, cells
}

func TestDecimals(t *testing.T) {
	for cell, want := range map[string]Decimal{
		"0": {0, 0, 1, 0}, " -12.50": {1250, -2, 4, 1}, ".5": {5, -1, 1, 0}, "5.": {5, 0, 1, 0}, "1.5e-07": {15, -8, 2, 0}, "2E+10": {2, 10, 1, 0},
		"9999999999999999999": {9999999999999999999, 0, 19, 0}, "0.0000001234567890123456789": {1234567890123456789, -25, 26, 0},
		"": {}, "-": {}, ".": {}, "1.2.3": {}, "1 ": {}, "e+05": {}, "1e*05": {}, "1-2": {}, "10000000000000000000": {},
	} {
		x, _ := index(cell + ",")
		var got [1]Decimal
		if x.Decimals(got[:], 0, 1, false, '.'); got[0] != want && got[0].Digits+want.Digits > 0 {
			t.Errorf("%q: got %v, want %v", cell, got[0], want)
		}
	}
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text []byte
		for range random.IntN(40) {
			cell := fmt.Appendf(nil, []string{"%.*f", "%.*e", "% .*G"}[random.IntN(3)], random.IntN(1+random.IntN(34)), random.NormFloat64()/random.Float64())
			if noise := "0-+.,eE \"\n\r:/\xb1"; random.IntN(3) == 0 {
				cell[random.IntN(len(cell))] = noise[random.IntN(len(noise))]
			}
			text = append(append(text, cell...), ',')
		}
		x, cells := index(string(text))
		ends := make([]int32, len(text))
		if ends = ends[:findEndsPortable(ends, text, len(text), ',')]; !slices.Equal(x.ends[1:], ends) {
			t.Fatalf("%q: cells end at %v, want %v", text, x.ends[1:], ends)
		}
		stride, trim := 1+random.IntN(3), random.IntN(2)
		got, want := make([]Decimal, cells/stride), make([]Decimal, cells/stride)
		x.Decimals(got, 0, stride, trim == 1, '.')
		readDecimalsPortable(want, text, x.ends, stride, trim, '.')
		for i := range got {
			if got[i] != want[i] && got[i].Digits+want[i].Digits > 0 {
				t.Fatalf("%q, cell %d: got %v, want %v", text, i*stride, got[i], want[i])
			}
		}
	}
}
