package newel_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/circuits"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// crossings returns the frequencies, in Hz, at which a singular value of S-parameters in the order of circuits.Entries is 1.
// They are the imaginary eigenvalues of the Hamiltonian matrix of a state-space form.
func crossings(t *testing.T, r *newel.Rational) (hertz []float64) {
	const unit = 2e9 * math.Pi
	ports := int(math.Sqrt(float64(len(r.Constant))))
	states := ports * len(r.Poles)
	a, b, c := mat.NewDense(states, states, nil), mat.NewDense(states, ports, nil), mat.NewDense(ports, states, nil)
	for at := range states {
		from, i := at/len(r.Poles), at%len(r.Poles)
		p := r.Poles[i] / unit
		a.Set(at, at, real(p))
		for to := range ports {
			residue := r.Residues[i][to*ports+from] / unit
			c.Set(to, at, real(residue))
			if imag(p) < 0 {
				c.Set(to, at, -imag(residue))
			}
		}
		if imag(p) == 0 {
			b.Set(at, from, 1)
		} else if imag(p) > 0 {
			b.Set(at, from, 2)
			a.Set(at, at+1, imag(p))
			a.Set(at+1, at, -imag(p))
		}
	}
	product := func(factors ...mat.Matrix) *mat.Dense {
		var p mat.Dense
		p.Product(factors...)
		return &p
	}
	inverseLessOne := func(m *mat.Dense) *mat.Dense {
		for i := range ports {
			m.Set(i, i, m.At(i, i)-1)
		}
		if err := m.Inverse(m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	d := mat.NewDense(ports, ports, r.Constant)
	left, right := inverseLessOne(product(d.T(), d)), inverseLessOne(product(d, d.T()))
	a.Sub(a, product(b, left, d.T(), c))
	var top, bottom, hamiltonian, negative mat.Dense
	negative.Scale(-1, product(b, left, b.T()))
	top.Augment(a, &negative)
	negative.Scale(-1, a.T())
	bottom.Augment(product(c.T(), right, c), &negative)
	hamiltonian.Stack(&top, &bottom)
	var eigen mat.Eigen
	if !eigen.Factorize(&hamiltonian, mat.EigenNone) {
		t.Fatal("no eigenvalues")
	}
	for _, value := range eigen.Values(nil) {
		if imag(value) > 0 && math.Abs(real(value)) < 1e-8*imag(value) {
			hertz = append(hertz, 1e9*imag(value))
		}
	}
	return hertz
}

func TestViolationsEndWhereTheHamiltonianSays(t *testing.T) {
	violated := 0
	for _, ports := range []int{1, 2, 3} {
		for _, gain := range []float64{0.3, 1, 2, 4} {
			m := testkit.Response(circuits.Entries(ports))
			for k := range m.Outputs {
				output := &m.Outputs[k]
				output.Scale, output.Center = gain*output.Scale, [2]float64{gain * output.Center[0], gain * output.Center[1]}
			}
			model := testkit.Load(t, m)
			violations, want := check(model.Passivity())(t).Violations, crossings(t, model.Rational())
			for _, v := range violations {
				for _, end := range []float64{v.From, v.To} {
					if end > 0 && !math.IsInf(end, 1) && !slices.ContainsFunc(want, func(f float64) bool { return math.Abs(f/end-1) < 2e-4 }) {
						t.Errorf("%d ports, gain %g: a band ends at %g, and the crossings are %g", ports, gain, end, want)
					}
				}
			}
			for _, f := range want {
				if !slices.ContainsFunc(violations, func(v newel.Violation) bool { return v.From < f*1.0002 && f < v.To*1.0002 }) {
					t.Errorf("%d ports, gain %g: the crossing at %g is in none of %v", ports, gain, f, violations)
				}
			}
			violated += min(1, len(violations))
		}
	}
	if violated < 4 || violated > 10 {
		t.Errorf("%d of the 12 models are not passive, which tests only one side", violated)
	}
}

func TestAViolationTooNarrowForAnyGridIsFound(t *testing.T) {
	m := testkit.Response([]string{"S11"})
	m.Bases[1].Weights[0], m.Bases[2].Weights[0] = 1e-10, 1e-10
	for _, block := range []int{1, 2} {
		copy(m.Out(&m.Stairs[0], block), []float64{2e-10, 0})
	}
	violations := check(testkit.Load(t, m).Passivity())(t).Violations
	if len(violations) != 1 || math.Abs(violations[0].At-6e8) > 1 {
		t.Errorf("got %v", violations)
	}
}

func TestEveryPassiveStairIsPassiveAndCostsLittle(t *testing.T) {
	t.Parallel()
	mended := 0
	for _, seed := range []uint64{2, 7, 15, 21, 24, 29} {
		sweep := circuits.Device(seed)
		free, freeError := fitSweep(t, sweep, newel.Options{Unit: "pole", MaxUnits: new(20)})
		mended += min(1, len(check(free.Passivity())(t).Violations))
		model, decibels := fitSweep(t, sweep, newel.Options{Passive: true, MaxUnits: new(20)})
		if decibels > freeError+1 {
			t.Errorf("device %d: %.1f dB, and %.1f without passivity", seed, decibels, freeError)
		}
		for _, stair := range model.Stairs()[1:] {
			other := check(model.WithUnits(stair.Units))(t)
			ports := int(math.Sqrt(float64(len(sweep.Outputs))))
			found, atInfinity := crossings(t, other.Rational()), new(mat.SVD)
			atInfinity.Factorize(mat.NewDense(ports, ports, other.Rational().Constant), mat.SVDNone)
			if found != nil || atInfinity.Values(nil)[0] > 1 || check(other.Passivity())(t).Violations != nil {
				t.Errorf("device %d, %d poles: the gain is 1 at %g", seed, stair.Units, found)
			}
		}
	}
	if mended < 3 {
		t.Errorf("only %d fits needed any change", mended)
	}
}

func TestALosslessDeviceStaysExact(t *testing.T) {
	allPass := circuits.Measure(circuits.Linear(1e7, 2e9, 101), []string{"S11"}, func(hertz float64) []complex128 {
		z := complex(0.2, hertz/1e9-1e9/hertz)
		return []complex128{cmplx.Conj(z) / z}
	}, 0, rand.New(rand.NewPCG(1, 1)))
	model, decibels := fitSweep(t, allPass, newel.Options{Passive: true})
	if model.Units() != 2 || decibels > -139 || check(model.Passivity())(t).Violations != nil {
		t.Errorf("%d poles give %.0f dB", model.Units(), decibels)
	}
}

func TestAnAmplifierBehindALongLineIsActiveAndAStrayPointIsNot(t *testing.T) {
	frequencies := circuits.Linear(1e8, 6e9, 121)
	for refused, gain := range map[bool]func(hertz float64) complex128{
		true: func(hertz float64) complex128 { return cmplx.Rect(3, -hertz*2e-8) },
		false: func(hertz float64) complex128 {
			return map[bool]complex128{true: 1.5, false: 0.5}[hertz == frequencies[40]]
		},
	} {
		sweep := circuits.Measure(frequencies, []string{"S11"}, func(hertz float64) []complex128 { return []complex128{gain(hertz)} }, 0, rand.New(rand.NewPCG(1, 1)))
		data, _, options := halves(sweep, newel.Options{Passive: true, MaxUnits: new(2)})
		if _, err := newel.Fit(t.Context(), data, options); (err != nil) != refused {
			t.Errorf("refused should be %v: %v", refused, err)
		}
	}
}

func TestOnlyADeviceThatIsActiveBeyondItsNoiseIsRefused(t *testing.T) {
	for _, c := range []struct {
		gain    complex128
		noise   float64
		refused bool
	}{{1.05, 1e-3, true}, {1.005, 1e-4, false}, {1, 0.03, false}} {
		amplify := func(s []complex128) { s[2] *= c.gain }
		data, _, options := halves(notch(circuits.Linear(1e8, 6e9, 121), c.noise, amplify), newel.Options{Passive: true, MaxUnits: new(4)})
		if _, err := newel.Fit(t.Context(), data, options); (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "is active") {
			t.Errorf("a gain of %v with noise of %g: %v", c.gain, c.noise, err)
		}
	}
}
