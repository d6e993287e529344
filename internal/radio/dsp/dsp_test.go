package dsp

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/synth"
)

func signal(length int, sample func(n int) complex128) simd.Mat {
	x := simd.NewMat(2, length)
	for n := range length {
		set(x, n, sample(n))
	}
	return x
}

func planes(z []complex128) simd.Mat { return signal(len(z), func(n int) complex128 { return z[n] }) }

func tone(frequency float64, n int) complex128 { return cmplx.Rect(1, 2*math.Pi*frequency*float64(n)) }

func TestExtenderContinuesTonesBothWays(t *testing.T) {
	x := signal(2000, func(n int) complex128 { return tone(0.07, n) + 0.5*tone(-0.19, n) })
	e, made := NewExtender(x, 24), x.Clone()
	made.ColRange(0, 10).Clear()
	made.ColRange(1990, 10).Clear()
	e.Backwards(made, 10)
	e.Forwards(made, 10)
	if made.AddScaled(-1, x); Peak(made) > 1e-2 {
		t.Errorf("a made-up sample is off by %g", Peak(made))
	}
}

func TestFindLinkSeesDelaysConjugatesAndDetectorsButNotChance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, width := range []float64{0.05, 0.3, 1} {
		x := synth.Carriers(random, 3000, width, 1e-20)
		for _, delay := range []int{-700, 0, 33} {
			y := synth.Paths{delay: 1e30i}.Filter(x)
			for name, view := range map[string]func(n int) complex128{
				"plain":     func(n int) complex128 { return y[n] + 1e12 },
				"conjugate": func(n int) complex128 { return cmplx.Conj(y[n]) },
				"detector":  func(n int) complex128 { return complex(Squared(y[n]), 0) },
			} {
				if link := FindLink(planes(x), signal(len(y), view)); link.Delay != delay || link.Share < 0.3 {
					t.Errorf("width %g, %s: got %+v, want a delay of %d", width, name, link, delay)
				}
			}
		}
		for range 10 {
			if link := FindLink(planes(x), planes(synth.Carriers(random, 3000, width, 1))); link != (Link{}) {
				t.Errorf("width %g: got %+v for unrelated signals", width, link)
			}
		}
	}
}

func TestSpectrumKeepsPowerAndLeakageIsOfEachSide(t *testing.T) {
	x := signal(5000, func(n int) complex128 {
		return 3*tone(0.031, n) + 0.3*tone(-0.217, n) + 0.003*tone(0.153, n) + tone(0.45, n)
	})
	spectrum, total := Spectrum(x), 0.0
	for _, power := range spectrum {
		total += power
	}
	if lower, upper := Leakage(spectrum, 0.2, 1); math.Abs(lower+20) > 0.01 || math.Abs(upper+60) > 0.01 || math.Abs(total-10.09) > 0.01 {
		t.Errorf("got %g and %g dB and a power of %g, want -20, -60 and 10.09", lower, upper, total)
	}
}

func TestResamplingAndSlopesOfTonesAreExact(t *testing.T) {
	const samples, start, step = 400, 0.37, 1.001
	for _, frequency := range []float64{0, -0.11, 0.44} {
		tone := func(time float64) complex128 { return cmplx.Rect(1, 2*math.Pi*frequency*time) }
		x := Map(simd.NewMat(2, samples), func(n int, _ complex128) complex128 { return tone(float64(n)) })
		y, slope := Resample(x, start, step, samples-1), Slope(x)
		for n := range y.Cols {
			// The ends rest on samples that are made up.
			tolerance := 0.02
			if n >= SincReach && n < samples-2*SincReach {
				tolerance = 3e-5
			}
			if miss := cmplx.Abs(at(y, n) - tone(start+step*float64(n))); miss > tolerance {
				t.Fatalf("frequency %g: sample %d is %g out", frequency, n, miss)
			}
		}
		if want := complex(0, 2*math.Pi*frequency) * tone(50); frequency < 0.2 && cmplx.Abs(at(slope, 50)-want) > 1e-6 {
			t.Errorf("frequency %g: the slope is %v, want %v", frequency, at(slope, 50), want)
		}
	}
}
