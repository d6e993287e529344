package records

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func checkFields[T int16 | float32 | float64](t *testing.T, read func([]float64, []byte, int)) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := range 20 {
		gap := make([]byte, random.IntN(12))
		var from []byte
		var want []float64
		for range count {
			x := T(random.NormFloat64() * 5000)
			from, _ = binary.Append(append(from, gap...), binary.LittleEndian, x)
			want = append(want, float64(x))
		}
		got := make([]float64, count+1)
		read(got[:count], slices.Clip(from[min(len(gap), len(from)):]), len(gap)+binary.Size(T(0)))
		if !slices.Equal(got, append(want, 0)) {
			t.Errorf("%T: got %v, want %v and then 0", T(0), got, want)
		}
	}
}

func TestFieldsMatchEncodingBinary(t *testing.T) {
	checkFields[float64](t, Float64s)
	checkFields[float32](t, Float32s)
	checkFields[int16](t, Int16s)
}
