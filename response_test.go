package newel_test

import (
	"bytes"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/circuits"
)

// halves returns a sweep's even points, its odd ones, and options that name its columns.
func halves(s circuits.Sweep, options newel.Options) (even, odd newel.Data, _ newel.Options) {
	options.Targets = s.Names()
	return newel.Data{Source: s.Half(0)}, newel.Data{Source: s.Half(1)}, options
}

// fitSweep fits the even points, and returns the error on the odd ones in dB.
func fitSweep(t *testing.T, s circuits.Sweep, options newel.Options) (*newel.Model, float64) {
	t.Helper()
	even, odd, options := halves(s, options)
	model := fitModel(t, even, options)
	return model, 10 * math.Log10(scoreOf(t, model, odd).MSE)
}

func estimateOf(model *newel.Model) float64 {
	stairs := model.Stairs()
	return 10 * math.Log10(stairs[slices.IndexFunc(stairs, func(s newel.Stair) bool { return s.Units == model.Units() })].HeldOutMSE)
}

var byPoles = newel.Options{Unit: "pole"}

func TestPolesRecoverASystemWithoutNoise(t *testing.T) {
	t.Parallel()
	for seed, order := range []int{1, 2, 7, 12, 23, 34} {
		system := circuits.NewSystem(uint64(seed), order, 0)
		model, decibels := fitSweep(t, system.Sweep, byPoles)
		if decibels > -200 || estimateOf(model) > -200 || model.Units() != order {
			t.Fatalf("order %d: %.0f dB with %d poles, and an estimate of %.0f", order, decibels, model.Units(), estimateOf(model))
		}
		for _, want := range system.Poles {
			if !slices.ContainsFunc(model.Rational().Poles, func(p complex128) bool { return cmplx.Abs(p-want) < 1e-6*cmplx.Abs(want) }) {
				t.Errorf("order %d: the pole %v is not among %v", order, want, model.Rational().Poles)
			}
		}
	}
}

// A fold at times needs a few poles more than the model to find a system.
func TestAnExactFitIsEstimatedSo(t *testing.T) {
	if model, _ := fitSweep(t, circuits.NewSystem(101, 35, 0).Sweep, byPoles); estimateOf(model) > -200 {
		t.Errorf("the estimate is %.0f dB", estimateOf(model))
	}
}

func TestPolesStopAtTheNoise(t *testing.T) {
	t.Parallel()
	for seed := range 12 {
		order := 3 + 3*seed
		model, decibels := fitSweep(t, circuits.NewSystem(uint64(seed), order, 1e-3).Sweep, byPoles)
		if decibels > -59 || model.Units() > order+2 || estimateOf(model) < decibels-0.5 || estimateOf(model) > decibels+3 {
			t.Errorf("order %d: %.1f dB with %d poles, and an estimate of %.1f", order, decibels, model.Units(), estimateOf(model))
		}
	}
}

func TestPolesAndResiduesGiveThePredictions(t *testing.T) {
	sweep := circuits.NewSystem(5, 7, 1e-3).Sweep
	for name, radians := range map[string]float64{"f": 2 * math.Pi, "Freq (GHz)": 2e9 * math.Pi, "f_kHz": 2e3 * math.Pi, "omega": 1} {
		x := drawn(len(sweep.Frequencies), func(i int) float64 { return 2 * math.Pi * sweep.Frequencies[i] / radians })
		model := fitModel(t, tableData(t, dataset.Reals(name, x), sweep.Outputs[0]), byPoles)
		r, y := model.Rational(), make([]float64, 2)
		want := complex(r.Constant[0], 0)
		for i, p := range r.Poles {
			want += r.Residues[i][0] / (complex(0, radians*x[9]) - p)
		}
		if err := model.Predict(y, x[9:10]); err != nil || cmplx.Abs(complex(y[0], y[1])-want) > 1e-12 {
			t.Errorf("%s: predicted %v, and the residues give %v (%v)", name, y, want, err)
		}
	}
}

// notch is a reciprocal two-port, measured at some points.
func notch(frequencies []float64, noise float64, distort func(entries []complex128)) circuits.Sweep {
	c := &circuits.Circuit{Ports: 2, Nodes: 3}
	c.Line(0, 2, 1.1, 0.05, 0.01)
	c.Line(2, 1, 0.9, 0.08, 0.01)
	c.Resonator(2, 2, 3, 4, 60)
	return circuits.Measure(frequencies, circuits.Entries(2), func(hertz float64) []complex128 {
		entries := c.S(hertz)
		distort(entries)
		return entries
	}, noise, rand.New(rand.NewPCG(1, 3)))
}

func faithfully([]complex128) {}

func TestOnlyAReciprocalDeviceSharesResidues(t *testing.T) {
	for forward, distinct := range map[complex128]int{1: 3, 0.99: 4} {
		model, decibels := fitSweep(t, notch(circuits.Linear(1e8, 6e9, 241), 1e-3, func(s []complex128) { s[2] *= forward }), byPoles)
		order, residues := model.Units(), model.Rational().Residues[0]
		params := model.Spec().Stair(order).Params
		if (residues[1] == residues[2]) != (distinct == 3) || params != order+(order+1)*distinct || decibels > -59 {
			t.Errorf("S21 = %v S12: %d poles and %d parameters give %.1f dB, with residues %v", forward, order, params, decibels, residues)
		}
	}
}

func TestPolesKeepToTheSizeThatIsAskedFor(t *testing.T) {
	sweep := notch(circuits.Linear(1e8, 6e9, 121), 1e-3, faithfully)
	for _, order := range []int{0, 1, 5, 30} {
		if model, _ := fitSweep(t, sweep, newel.Options{Unit: "pole", Units: new(order)}); model.Units() != order {
			t.Errorf("%d poles were asked for, and it has %d", order, model.Units())
		}
	}
	// 23 parameters buy five poles only with shared residues.
	model, _ := fitSweep(t, sweep, newel.Options{Unit: "pole", MaxParams: 23})
	if top := model.Stairs()[len(model.Stairs())-1]; top.Units != 5 || top.Params != 23 {
		t.Errorf("the top stair has %d poles and %d parameters", top.Units, top.Params)
	}
}

// A step in the data, as where an analyser changes bands, invites narrow poles beside it.
func TestNoPoleHidesBetweenThePoints(t *testing.T) {
	t.Parallel()
	smooth := func(hertz float64) complex128 { return cmplx.Rect(1, -hertz/1e9) / complex(1, hertz/2e9) }
	worst := 0.0
	for seed := range uint64(12) {
		step := 1e9 + 3.5e8*float64(seed)
		sweep := circuits.Measure(circuits.Linear(1e8, 6e9, 201), []string{"z"}, func(hertz float64) []complex128 {
			return []complex128{smooth(hertz) + complex(math.Copysign(0.01, hertz-step), 0)}
		}, 1e-3, rand.New(rand.NewPCG(seed, 4)))
		model, _ := fitSweep(t, sweep, byPoles)
		fine := circuits.Linear(1e8, 6e9, 4000)
		y := make([]float64, 2*len(fine))
		if err := model.Predict(y, fine); err != nil {
			t.Fatal(err)
		}
		for i, hertz := range fine {
			worst = max(worst, cmplx.Abs(complex(y[2*i], y[2*i+1])-smooth(hertz)))
		}
	}
	if worst > 0.05 {
		t.Errorf("a step of 0.02 gave a spike of %g", worst)
	}
}

func TestAnImpedanceOverDecadesInAnyOrder(t *testing.T) {
	cell := func(hertz float64) []complex128 {
		s := complex(0, 2*math.Pi*hertz)
		return []complex128{0.02 + 2e-7*s + 0.01/(1+cmplx.Pow(0.003*s, 0.8)) + 0.003/cmplx.Sqrt(s)}
	}
	sweep := circuits.Measure(circuits.Logarithmic(1e4, 1e-2, 97), []string{"z"}, cell, 2e-5, rand.New(rand.NewPCG(2, 5)))
	if model, decibels := fitSweep(t, sweep, byPoles); decibels > 20*math.Log10(3e-5) {
		t.Errorf("%d poles give an RMSE of %g", model.Units(), math.Pow(10, decibels/20))
	}
}

// Each has a term that is far larger outside the band than in it. The errors are relative, and so are the weights.
func TestACapacitorOrAnInductorIsOnePole(t *testing.T) {
	frequencies := circuits.Logarithmic(1, 1e6, 61)
	for name, impedance := range map[string]func(s complex128) complex128{
		"capacitor": func(s complex128) complex128 { return 10 + 1e6/s },
		"inductor":  func(s complex128) complex128 { return 0.1 + 1e-3*s },
		"leaky":     func(s complex128) complex128 { return 10 + 1e5/(1+0.1*s) },
	} {
		random := rand.New(rand.NewPCG(1, 8))
		truth := drawn(len(frequencies), func(i int) complex128 { return impedance(complex(0, 2*math.Pi*frequencies[i])) })
		z := drawn(len(truth), func(i int) complex128 {
			return truth[i] * complex(1+0.01*random.NormFloat64(), 0.01*random.NormFloat64())
		})
		weights := drawn(len(z), func(i int) float64 { return math.Pow(cmplx.Abs(z[i]), -2) })
		data := tableData(t, dataset.Reals("f", frequencies), dataset.Reals("w", weights), dataset.Complexes("z", z))
		data.Weights = "w"
		model, y := fitModel(t, data, byPoles), make([]float64, 2*len(z))
		if err := model.Predict(y, frequencies); err != nil || model.Units() > 2 {
			t.Errorf("the %s has %d poles (%v)", name, model.Units(), err)
		}
		for i, want := range truth {
			if got := complex(y[2*i], y[2*i+1]); cmplx.Abs(got/want-1) > 0.02 {
				t.Fatalf("the %s is %v at %g Hz, want %v", name, got, frequencies[i], want)
			}
		}
	}
}

func TestNoiseInProportionToAnImpedanceEarnsFewPoles(t *testing.T) {
	frequencies, poles := circuits.Logarithmic(0.01, 1e5, 71), 0
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 9))
		z := drawn(len(frequencies), func(i int) complex128 {
			return complex(10, -1e6/(2*math.Pi*frequencies[i])) * complex(1+1e-3*random.NormFloat64(), 1e-3*random.NormFloat64())
		})
		poles += fitModel(t, tableData(t, dataset.Reals("f", frequencies), dataset.Complexes("z", z)), byPoles).Units()
	}
	if poles > 25 {
		t.Errorf("ten fits of one pole have %d", poles)
	}
}

func TestAWrongSignAndAGapInTheBandAreNamed(t *testing.T) {
	frequencies := slices.Concat(circuits.Linear(1, 10, 40), circuits.Linear(40, 50, 40))
	for _, sign := range []float64{1, -1} {
		z := drawn(len(frequencies), func(i int) complex128 { return 1 / complex(1, sign*frequencies[i]/5) })
		var notes []string
		options := newel.Options{Unit: "pole", Monitor: newel.Monitor{Start: func(p newel.Plan) { notes = p.Notes }}}
		result := check(newel.Fit(t.Context(), tableData(t, dataset.Reals("f", frequencies), dataset.Complexes("z", z)), options))(t)
		text := strings.Join(append(notes, result.Notes...), "\n")
		if !strings.Contains(text, "between 10 and 40") || strings.Contains(text, "change that sign") != (sign < 0) {
			t.Errorf("with the sign %g: %s", sign, text)
		}
	}
}

func TestPolesWinWhereTheyPredictBetter(t *testing.T) {
	t.Parallel()
	if model, decibels := fitSweep(t, circuits.NewSystem(3, 20, 1e-3).Sweep, newel.Options{}); model.Rational() == nil || decibels > -59 {
		t.Errorf("resonances got %s units, and %.1f dB", model.Spec().Unit(), decibels)
	}
	// A faint long echo is beyond poles, and its phase turns a quarter from point to point.
	echoes := circuits.Measure(circuits.Linear(1e7, 1e9, 199), []string{"S11"}, func(hertz float64) []complex128 {
		return []complex128{cmplx.Rect(0.5, -2*math.Pi*hertz*1e-9) + cmplx.Rect(0.003, 2*math.Pi*hertz*25e-9)}
	}, 1e-3, rand.New(rand.NewPCG(3, 6)))
	if model, decibels := fitSweep(t, echoes, newel.Options{MaxUnits: new(6)}); model.Rational() != nil || decibels > -59 {
		t.Errorf("echoes got %s units, and %.1f dB", model.Spec().Unit(), decibels)
	}
}

func TestAResponseGivesOneFileOnAnyThreadsAndWhenResumed(t *testing.T) {
	t.Parallel()
	for _, options := range []newel.Options{{Passive: true}, {MaxUnits: new(2)}} {
		data, _, options := halves(notch(circuits.Linear(1e8, 6e9, 61), 1e-3, faithfully), options)
		var checkpoints []*bytes.Buffer
		watched := options
		watched.Threads, watched.Monitor.Stair = 1, func(p newel.Progress) error {
			checkpoints = append(checkpoints, new(bytes.Buffer))
			return p.Checkpoint(checkpoints[len(checkpoints)-1])
		}
		want := saved(t, fitModel(t, data, watched))
		for step, checkpoint := range checkpoints {
			options.Threads, options.Resume = 3, checkpoint
			if !bytes.Equal(saved(t, fitModel(t, data, options)), want) {
				t.Errorf("the file differs when resumed after step %d", step+1)
			}
		}
	}
}

func TestPolesReadWeightsAndValidationRows(t *testing.T) {
	sweep := circuits.NewSystem(2, 4, 0).Sweep
	spoilt := dataset.Column{Field: sweep.Outputs[0].Field, Re: slices.Clone(sweep.Outputs[0].Re), Im: sweep.Outputs[0].Im}
	weights := slices.Repeat([]float64{1}, spoilt.Len())
	spoilt.Re[40], weights[40] = 9, 1e-14
	data := tableData(t, dataset.Reals("frequency", sweep.Frequencies), dataset.Reals("w", weights), spoilt)
	data.Weights = "w"
	_, odd, _ := halves(sweep, byPoles)
	if model := fitModel(t, data, newel.Options{Unit: "pole", Validation: odd}); estimateOf(model) > -200 {
		t.Errorf("%d poles give %.0f dB on the validation rows", model.Units(), estimateOf(model))
	}
}

func TestPolesRefuseWhatIsNoResponse(t *testing.T) {
	z := dataset.Complexes("z", drawn(9, func(i int) complex128 { return complex(float64(i), 1) }))
	along := func(value func(int) float64) newel.Data { return tableData(t, dataset.Reals("f", drawn(9, value)), z) }
	rising := along(func(i int) float64 { return float64(i) })
	for _, c := range []struct {
		data    newel.Data
		options newel.Options
		want    string
	}{
		{tableData(t, realColumns(1, 20)...), byPoles, "one input, a frequency, and complex targets"},
		{along(func(i int) float64 { return float64(i - 3) }), byPoles, "frequencies of 0 or more"},
		{along(func(i int) float64 { return float64(i % 3) }), byPoles, "at least 5 different values"},
		{rising, newel.Options{Passive: true}, "only S-parameters"},
		{rising, newel.Options{Unit: "pole", Units: new(40)}, "at most 6 poles"},
		{rising, newel.Options{Passive: true, Unit: "exp"}, "only pole units"},
		{rising, newel.Options{Unit: "pole", Method: newel.Instant}, "only method race"},
	} {
		if _, err := newel.Fit(t.Context(), c.data, c.options); !strings.Contains(errors.Join(err, errors.New("")).Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
