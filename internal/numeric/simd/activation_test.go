package simd

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
)

const ulp = 0x1p-52

// using runs work with k as the package's kernels.
func using(k kernelSet, work func()) {
	defer func(chosen kernelSet) { kernels = chosen }(kernels)
	kernels = k
	work()
}

func forEverySet(t *testing.T, test func(*testing.T, kernelSet)) {
	for _, k := range supported() {
		t.Run(k.name, func(t *testing.T) { using(k, func() { test(t, k) }) })
	}
}

// An activation pairs kernels with the standard library's value and derivative.
type activation struct {
	name         string
	real         func([]float64)
	complex      func(re, im []float64)
	value, slope func(complex128) complex128
}

func activations(k kernelSet) []activation {
	logistic := func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }
	// cmplx.Tanh cancels beside a pole.
	tanh := func(z complex128) complex128 { return cmplx.Sinh(z) / cmplx.Cosh(z) }
	return []activation{
		{"exp", k.exp, k.complexExp, cmplx.Exp, cmplx.Exp},
		{"sigmoid", k.sigmoid, k.complexSigmoid, logistic, func(z complex128) complex128 { return logistic(z) * logistic(-z) }},
		{"tanh", k.tanh, k.complexTanh, tanh, func(z complex128) complex128 { return 1 / (cmplx.Cosh(z) * cmplx.Cosh(z)) }},
	}
}

func (a activation) check(t *testing.T, z, got complex128) {
	t.Helper()
	want := a.value(z)
	allowed := 4 * ulp * (cmplx.Abs(want) + cmplx.Abs(z*a.slope(z)))
	if !(cmplx.Abs(got-want) <= allowed) {
		t.Fatalf("%s(%v) = %v, want %v within %g", a.name, z, got, want, allowed)
	}
}

func spread(random *rand.Rand, n int, lowest, highest float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Copysign(math.Pow(10, lowest+(highest-lowest)*random.Float64()), random.NormFloat64())
	}
	return x
}

func TestActivationsAreRightToAFewUlp(t *testing.T) {
	forEverySet(t, func(t *testing.T, k kernelSet) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, a := range activations(k) {
			for _, lowest := range []float64{-20, -1} {
				x, y := spread(random, 20001, lowest, 2.4), spread(random, 20001, lowest, 6)
				alone, re, im := slices.Clone(x), slices.Clone(x), slices.Clone(y)
				a.real(alone)
				a.complex(re, im)
				for i := range x {
					a.check(t, complex(x[i], 0), complex(alone[i], 0))
					a.check(t, complex(x[i], y[i]), complex(re[i], im[i]))
				}
			}
		}
	})
}

// At a distance d from a pole the function is 1/d + c + O(d), which the
// standard library's expanded forms cannot resolve.
func TestActivationsKeepTheirDigitsBesideAPole(t *testing.T) {
	const piTail = 1.2246467991473532e-16
	forEverySet(t, func(t *testing.T, k kernelSet) {
		for _, pole := range []struct {
			kernel         func(re, im []float64)
			turns, residue float64
		}{{k.complexSigmoid, 1, 0.5}, {k.complexTanh, 0.5, 0}} {
			for _, d := range []complex128{1e-6, -1e-9, 0x1p-30i, 1e-10 - 0x1p-33i} {
				re, im := []float64{real(d)}, []float64{pole.turns*math.Pi + imag(d)}
				pole.kernel(re, im)
				want := 1/(d-complex(0, pole.turns*piTail)) + complex(pole.residue, 0)
				allowed := 4*ulp*math.Pi/cmplx.Abs(d*d) + cmplx.Abs(d)
				if got := complex(re[0], im[0]); !(cmplx.Abs(got-want) <= allowed) {
					t.Errorf("%v from the pole at %gπi: got %v, want %v", d, pole.turns, got, want)
				}
			}
		}
	})
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

func TestActivationsAtExtremes(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	x := []float64{-inf, -1e308, -800, 800, 1e308, inf, nan}
	want := map[string][]float64{
		"exp":     {0, 0, 0, inf, inf, inf, nan},
		"sigmoid": {0, 0, 0, 1, 1, 1, nan},
		"tanh":    {-1, -1, -1, 1, 1, 1, nan},
	}
	forEverySet(t, func(t *testing.T, k kernelSet) {
		for _, a := range activations(k) {
			alone, re, im := slices.Clone(x), slices.Clone(x), make([]float64, len(x))
			a.real(alone)
			a.complex(re, im)
			if !slices.EqualFunc(alone, want[a.name], same) || !slices.EqualFunc(re, want[a.name], same) ||
				!slices.EqualFunc(im, []float64{0, 0, 0, 0, 0, 0, nan}, same) {
				t.Errorf("%s(%v) = %v, and as complex numbers %v, %v; want %v", a.name, x, alone, re, im, want[a.name])
			}
			re, im = []float64{1, 1, 1}, []float64{inf, -inf, nan}
			a.complex(re, im)
			if slices.ContainsFunc(append(re, im...), func(x float64) bool { return !math.IsNaN(x) }) {
				t.Errorf("%s with no phase = %v, %v; want NaN", a.name, re, im)
			}
		}
		re, im := []float64{0, 0, 0, 709.7}, []float64{1e15, -1e22, 1e308, 1}
		k.complexExp(re, im)
		for i, want := range []float64{1, 1, 1, 1.6549840276802644e308} {
			if size := math.Hypot(re[i], im[i]); !(math.Abs(size/want-1) < 1e-12) {
				t.Errorf("|exp| of case %d = %g, want %g", i, size, want)
			}
		}
	})
}

func TestActivationsIgnoreLengthAndLeaveTheRestAlone(t *testing.T) {
	forEverySet(t, func(t *testing.T, k kernelSet) {
		x := spread(rand.New(rand.NewPCG(3, 4)), 40, -1, 1)
		for _, a := range activations(k) {
			run := func(n int) [3][]float64 {
				planes := [3][]float64{slices.Clone(x), slices.Clone(x), slices.Clone(x)}
				a.real(planes[0][:n])
				a.complex(planes[1][:n], planes[2][:n])
				return planes
			}
			whole := run(len(x))
			for n := range x {
				for p, got := range run(n) {
					if !slices.Equal(got, slices.Concat(whole[p][:n], x[n:])) {
						t.Fatalf("%s, plane %d, length %d: got %v", a.name, p, n, got)
					}
				}
			}
		}
	})
}

func BenchmarkActivations(b *testing.B) {
	x := spread(rand.New(rand.NewPCG(5, 6)), 1024, -1, 1)
	re, im := slices.Clone(x), slices.Clone(x)
	for _, a := range activations(kernels) {
		for field, run := range map[string]func(){
			"real":    func() { copy(re, x); a.real(re) },
			"complex": func() { copy(re, x); copy(im, x); a.complex(re, im) },
		} {
			b.Run(a.name+"/"+field, func(b *testing.B) {
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/element")
			})
		}
	}
}
