package response

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestGainIsTheLargestSingularValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	normal := func() complex128 { return complex(random.NormFloat64(), random.NormFloat64()) }
	fourier := func(i, j, n int) complex128 {
		return cmplx.Rect(1/math.Sqrt(float64(n)), 2*math.Pi*float64(i*j)/float64(n))
	}
	matrices := map[string]func(i, j, n int) complex128{
		"random":          func(_, _, _ int) complex128 { return normal() },
		"zero":            func(_, _, _ int) complex128 { return 0 },
		"rank one":        func(i, j, _ int) complex128 { return complex(float64(1+i), 1) * complex(1, float64(j)) },
		"sparse":          func(_, _, n int) complex128 { return times(normal(), float64(random.IntN(n+1)/n)) },
		"lossless":        fourier,
		"nearly lossless": func(i, j, n int) complex128 { return fourier(i, j, n) + 1e-9*normal() },
		"half lossless":   func(i, j, n int) complex128 { return times(fourier(i, j, n)+1e-12*normal(), float64(1+i%2)/2) },
	}
	for name, entry := range matrices {
		for trial := range 100 {
			n := 1 + trial%20
			layout, realForm := &Layout{Ports: n}, mat.NewDense(2*n, 2*n, nil)
			var outputs []complex128
			for k := range n * n {
				i, j := k/n, k%n
				z := entry(i, j, n)
				layout.Entries, outputs = append(layout.Entries, Entry{To: i, From: j}), append(outputs, z)
				realForm.Slice(2*i, 2*i+2, 2*j, 2*j+2).(*mat.Dense).Copy(mat.NewDense(2, 2, []float64{real(z), -imag(z), imag(z), real(z)}))
			}
			var svd mat.SVD
			svd.Factorize(realForm, mat.SVDNone)
			if got, want := NewGauge(layout).Gain(outputs), svd.Values(nil)[0]; !(math.Abs(got-want) <= 1e-13*want) {
				t.Errorf("a %s matrix of %d ports has a gain of %v, not %v", name, n, got, want)
			}
		}
	}
}
