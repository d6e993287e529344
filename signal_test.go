package newel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/radio/synth"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func signalData(t testing.TB, x, y []complex128) newel.Data {
	t.Helper()
	return tableData(t, dataset.Complexes("x", x), dataset.Complexes("y", y))
}

// capture returns a record of the example amplifier, with noise at about -49 dB.
func capture(seed uint64, samples int) (x, y []complex128) {
	random := rand.New(rand.NewPCG(seed, 3))
	x = synth.Carriers(random, samples, 0.18, 0.3)
	return x, synth.Add(synth.Amplify(x), synth.Noise(random, samples, 0.01))
}

func captureData(t testing.TB, samples int) newel.Data {
	t.Helper()
	x, y := capture(1, samples)
	return signalData(t, x, y)
}

func signalOptions(maxParams int) newel.Options {
	return newel.Options{Signal: &newel.SignalOptions{}, MaxParams: maxParams}
}

func fitModel(t testing.TB, data newel.Data, options newel.Options) *newel.Model {
	t.Helper()
	return check(newel.Fit(t.Context(), data, options))(t).Model
}

func respond(t testing.TB, model *newel.Model, x []complex128) []complex128 {
	t.Helper()
	y := make([]complex128, len(x))
	if err := model.PredictComplex(y, x); err != nil {
		t.Fatal(err)
	}
	return y
}

func times(x []complex128, by complex128) []complex128 {
	return drawn(len(x), func(n int) complex128 { return by * x[n] })
}

// errorLevel returns the RMS difference of two signals, in dB.
func errorLevel(a, b []complex128) float64 {
	sum := 0.0
	for n := range a {
		sum += math.Pow(cmplx.Abs(a[n]-b[n]), 2)
	}
	return 10 * math.Log10(sum/float64(len(a)))
}

func TestSignalStairsRiseWithinTheirLimitToTheNoise(t *testing.T) {
	model := fitModel(t, captureData(t, 3000), signalOptions(45))
	stairs := model.Stairs()
	for i, stair := range stairs[1:] {
		if below := stairs[i]; stair.Units <= below.Units || stair.TrainMSE > below.TrainMSE || stair.Params != 2*stair.Units || stair.Params > 45 {
			t.Errorf("got %+v above %+v", stair, below)
		}
	}
	m := model.Spec()
	if first, _ := m.Lags(); m.Signal.Delay != synth.Delay || first < synth.Delay-5 {
		t.Errorf("got a delay of %d and taps from %d, want %d and at most 5 fewer", m.Signal.Delay, first, synth.Delay)
	}
	x, y := capture(2, 2000)
	if level := errorLevel(respond(t, model, x)[64:], y[64:]); level > -39 {
		t.Errorf("the error is at %.2f dB, and the noise at -40", level)
	}
}

func TestSignalFitsOfAnExactSize(t *testing.T) {
	for _, taps := range []*newel.Taps{nil, {From: 17, To: 17}} {
		for _, units := range []int{0, 1, 19} {
			model := fitModel(t, captureData(t, 500), newel.Options{Signal: &newel.SignalOptions{Taps: taps}, Units: new(units)})
			if top := model.Stairs()[len(model.Stairs())-1]; model.Units() != units || top.Params != 2*max(1, units) {
				t.Errorf("taps %v: got %+v, want %d units", taps, top, units)
			}
		}
	}
}

func TestFullDuplexLinkIsCancelledToItsNoiseAtAnyScale(t *testing.T) {
	const samples, noise = 6000, 3e-4
	random := rand.New(rand.NewPCG(4, 4))
	x := synth.Carriers(random, samples, 0.6, 0.25)
	sent := synth.Saturate(drawn(samples, func(n int) complex128 { return x[n] + (0.04+0.03i)*cmplx.Conj(x[n]) + 0.01i }))
	// The strongest path is not the first, and one echo comes long after.
	y := synth.Add(synth.Paths{30: 0.3, 41: 1i, 43: -0.4, 210: 0.02}.Filter(sent), synth.Noise(random, samples, noise))
	y = drawn(samples, func(n int) complex128 { return y[n] + 0.1 })
	for _, scales := range [][2]complex128{{1e-9, 1e5}, {3e4, 1e-7}} {
		x, y := times(x, scales[0]), times(y, scales[1])
		model := fitModel(t, signalData(t, x[:4500], y[:4500]), signalOptions(70))
		if excess := errorLevel(respond(t, model, x)[4500:], y[4500:]) - 20*math.Log10(noise*real(scales[1])); excess > 1 {
			t.Errorf("scales %v: %.2f dB above the noise", scales, excess)
		}
	}
}

func TestAConjugatePathIsNotTakenForAnImage(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	x, noise := synth.Carriers(random, 1000, 0.18, 0.3), synth.Noise(random, 1000, 1e-3)
	y := drawn(len(x), func(n int) complex128 { return x[n] + 0.3*cmplx.Conj(x[(n+998)%1000]) + noise[n] })
	m := fitModel(t, signalData(t, x, y), signalOptions(8)).Spec()
	if image, mse := m.Signal.Channels[0].Image, m.Stair(m.Chosen).TrainMSE[0]; image != [2]float64{} || mse > 1.2e-6 {
		t.Errorf("image %v and MSE %g; want none, and the noise of 1e-6", image, mse)
	}
}

func TestRealSignalsWithOffsetsAndSeveralChannels(t *testing.T) {
	const samples, noise = 2500, 0.01
	random := rand.New(rand.NewPCG(5, 5))
	a, b := drawn(samples, func(int) float64 { return 20 + random.NormFloat64() }), drawn(samples, func(int) float64 { return random.NormFloat64() })
	at := func(x []float64, n int) float64 { return x[(n+samples)%samples] }
	y := drawn(samples, func(n int) float64 {
		return 300 + math.Tanh(at(a, n-7)-0.5*at(a, n-8)-9.5) + 0.2*at(b, n-9)*at(b, n-9) + noise*random.NormFloat64()
	})
	z := drawn(samples, func(n int) float64 { return 0.5*at(b, n-7) + noise*random.NormFloat64() })
	options := signalOptions(60)
	options.Targets = []string{"y", "z"}
	model := fitModel(t, tableData(t, dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y), dataset.Reals("z", z)), options)
	if stairs := model.Stairs(); stairs[len(stairs)-1].Params > 60 || math.Sqrt(stairs[len(stairs)-1].HeldOutMSE) > 1.15*noise {
		t.Errorf("got %+v, want at most 60 parameters and an RMSE of %g", stairs[len(stairs)-1], noise)
	}
}

func TestEdgesOfARecordArePredictedNearlyAsWellAsItsInside(t *testing.T) {
	aligned := func(seed uint64, samples int) newel.Data {
		x, y := capture(seed, samples)
		return signalData(t, x[:samples-synth.Delay], y[synth.Delay:])
	}
	score := scoreOf(t, fitModel(t, aligned(1, 3000), signalOptions(40)), aligned(2, 2000))
	if score.NMSE > score.InsideNMSE+0.5 || score.InsideNMSE > -47 {
		t.Errorf("got %+v", *score.SignalScore)
	}
}

func TestARecordThatStartsFromRestIsFittedExactly(t *testing.T) {
	x := synth.Carriers(rand.New(rand.NewPCG(6, 6)), 1000, 0.7, 1)
	y := drawn(len(x), func(n int) complex128 {
		if n < 3 {
			return 0
		}
		return x[n-3] * complex(1-0.05*math.Pow(cmplx.Abs(x[n-3]), 2), 0)
	})
	model := fitModel(t, signalData(t, x, y), signalOptions(0))
	if level := errorLevel(respond(t, model, x), y); level > -120 || model.Units() > 8 {
		t.Errorf("%d units have an error of %.0f dB", model.Units(), level)
	}
}

func TestNoLookAheadIsCausalFromTheFirstSample(t *testing.T) {
	x, y := capture(1, 1000)
	x, y = x[:len(x)-synth.Delay], y[synth.Delay:]
	model := fitModel(t, signalData(t, x, y), newel.Options{Signal: &newel.SignalOptions{LookAhead: new(0)}, MaxParams: 24})
	whole := respond(t, model, x)
	for _, length := range []int{1, 2, 10, 100} {
		if !slices.Equal(respond(t, model, x[:length]), whole[:length]) {
			t.Errorf("the first %d predictions depend on later samples", length)
		}
	}
}

func TestSignalFileIsTheSameOnAnyThreadsAndAfterResuming(t *testing.T) {
	data, options := captureData(t, 1500), signalOptions(32)
	var checkpoints []*bytes.Buffer
	watched := options
	watched.Threads = 1
	watched.Monitor.Stair = func(p newel.Progress) error {
		checkpoints = append(checkpoints, new(bytes.Buffer))
		return p.Checkpoint(checkpoints[len(checkpoints)-1])
	}
	want := saved(t, check(newel.Load(bytes.NewReader(saved(t, fitModel(t, data, watched)))))(t))
	for i, step := range []int{0, 5, len(checkpoints) - 2, len(checkpoints) - 1} {
		options.Resume, options.Threads = checkpoints[step], 2+i
		if !bytes.Equal(saved(t, fitModel(t, data, options)), want) {
			t.Errorf("the file differs when resumed after step %d on %d threads", step+1, options.Threads)
		}
	}
}

func TestCancelledSignalFitKeepsItsStairs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options, finished := signalOptions(0), 0
	options.Monitor.Stair = func(p newel.Progress) error { finished = len(p.Stairs); return nil }
	options.Monitor.Work = func(int, int) {
		if finished == 6 {
			cancel()
		}
	}
	result, err := newel.Fit(ctx, captureData(t, 1000), options)
	if !errors.Is(err, context.Canceled) || len(result.Stairs) != 6 {
		t.Fatalf("got %+v and %v, want 6 stairs and the cancellation", result, err)
	}
}

func TestSignalValidationAndLongRecordsReportTrueErrors(t *testing.T) {
	x, y := capture(1, 1000)
	x, y = slices.Repeat(x, 70), slices.Repeat(y, 70)
	options := newel.Options{Signal: &newel.SignalOptions{Taps: &newel.Taps{From: 16, To: 18}}, MaxUnits: new(3), Validation: signalData(t, x[:500], y[:500])}
	model := fitModel(t, signalData(t, x, y), options)
	top, predicted := model.Stairs()[3], respond(t, check(model.WithUnits(3))(t), x)
	for end, mse := range map[int]float64{len(x): top.TrainMSE, 500: top.HeldOutMSE} {
		if got, want := 10*math.Log10(mse), errorLevel(predicted[18:end], y[18:end]); math.Abs(got-want) > 1e-6 {
			t.Errorf("reported %g dB for the first %d samples, which have %g", got, end, want)
		}
	}
}

func TestPredistorterLinearisesTheTrueAmplifierWithinItsDrive(t *testing.T) {
	x, y := capture(1, 3000)
	predistorter := fitModel(t, signalData(t, x, y), newel.Options{Signal: &newel.SignalOptions{Inverse: true}, MaxParams: 24})
	peak := func(x []complex128) float64 {
		return slices.Max(drawn(len(x), func(n int) float64 { return cmplx.Abs(x[n]) }))
	}
	gain := complex(peak(y)/peak(x), 0)
	wanted := synth.Carriers(rand.New(rand.NewPCG(7, 7)), 2000, 0.18, 0.25)
	output := synth.Amplify(respond(t, predistorter, wanted))
	late := sampled(times(wanted, gain), -predistorter.Spec().Signal.Capture.Delay, 1, len(wanted))
	if nmse := errorLevel(output[64+synth.Delay:], late[64+synth.Delay:]) - 20*math.Log10(0.25*real(gain)); nmse > -48 {
		t.Errorf("the output differs from the wanted one by %.1f dB", nmse)
	}
	if drive := peak(respond(t, predistorter, times(wanted, 1000))); drive > peak(x)*(1+1e-12) {
		t.Errorf("the drive reaches %g, and the amplifier was measured up to %g", drive, peak(x))
	}

	amplifier, band := fitModel(t, signalData(t, x, y), signalOptions(40)), newel.Band{SampleRate: 100, Bandwidth: 20}
	s := check(predistorter.Through(t.Context(), amplifier, signalData(t, wanted, wanted), newel.EvaluateOptions{Band: band}))(t)
	if math.Abs(s.With.Power/s.Without.Power-1) > 1e-5 || s.With.ACLR.Upper > s.Without.ACLR.Upper-15 || s.With.NMSE > -48 {
		t.Errorf("got %+v with ACLRs of %v and %v", s, s.With.ACLR, s.Without.ACLR)
	}
}

func TestTheWrongPairOfRecordsIsNamed(t *testing.T) {
	x, y := capture(1, 2000)
	_, other := capture(2, 2000)
	model := fitModel(t, signalData(t, x, y), signalOptions(6))
	_, errFit := newel.Fit(t.Context(), signalData(t, x, other), signalOptions(6))
	_, errEvaluate := model.Evaluate(t.Context(), signalData(t, x, other), newel.EvaluateOptions{})
	_, errSilent := newel.Fit(t.Context(), signalData(t, times(x, 0), y), signalOptions(6))
	for _, err := range []error{errFit, errEvaluate, errSilent} {
		if err == nil || !strings.Contains(err.Error(), "no correlation") {
			t.Errorf("got %v", err)
		}
	}
	notes := scoreOf(t, model, signalData(t, x[40:], y[:len(y)-40])).Notes
	if len(notes) != 1 || !strings.Contains(notes[0], "40.00 samples more delay") {
		t.Errorf("got notes %q on a record with a longer delay", notes)
	}
}

func TestShortAndOddRecordsGiveAFiniteModelOrAnError(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		samples := rapid.IntRange(60, 200).Draw(r, "samples")
		x := synth.Carriers(rand.New(rand.NewPCG(1, 1)), samples, rapid.SampledFrom([]float64{0.04, 1}).Draw(r, "width"), 1)
		y := synth.Paths{rapid.IntRange(-samples/2, samples/2).Draw(r, "delay"): 1}.Filter(synth.Saturate(x))
		column := func(name string, z []complex128) dataset.Column {
			c := dataset.Complexes(name, z)
			return rapid.SampledFrom([]dataset.Column{c, dataset.Reals(name, c.Re)}).Draw(r, name)
		}
		data, options := tableData(t, column("x", x), column("y", y)), signalOptions(8)
		options.Signal.Inverse = samples%8 == 0
		if from := rapid.IntRange(-250, 750).Draw(r, "first tap"); from < 250 && from%2 == 0 {
			options.Signal.Taps = &newel.Taps{From: from, To: from + 2}
		}
		result, err := newel.Fit(t.Context(), data, options)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "table: ") {
				r.Fatalf("got %v, want a fault in the data", err)
			}
			return
		}
		if score := scoreOf(t, result.Model, data); !(score.NMSE < 20) || score.Params > 8 {
			r.Fatalf("got %d parameters and %+v", score.Params, *score.SignalScore)
		}
	})
}

func TestBadSignalOptionsAreErrOption(t *testing.T) {
	data := captureData(t, 300)
	for _, options := range []newel.Options{
		{Signal: &newel.SignalOptions{Taps: &newel.Taps{From: 3, To: 2}}}, {Signal: &newel.SignalOptions{Taps: &newel.Taps{From: math.MinInt, To: math.MaxInt}}},
		{Signal: &newel.SignalOptions{LookAhead: new(6)}}, {Signal: &newel.SignalOptions{Gain: 2}}, {Signal: &newel.SignalOptions{Inverse: true, Gain: math.NaN()}},
		{Signal: &newel.SignalOptions{}, Ensemble: 2}, {Signal: &newel.SignalOptions{}, KeepState: true}, signalOptions(1),
	} {
		if _, err := newel.Fit(t.Context(), data, options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%+v: got %v, want ErrOption", *options.Signal, err)
		}
	}
}

func TestASignalFarFromTheTrainingLevelIsAnError(t *testing.T) {
	x := synth.Carriers(rand.New(rand.NewPCG(1, 1)), 600, 0.3, 1)
	y := synth.Saturate(x)
	counts := func(z []complex128, offset float64) []complex128 {
		return drawn(len(z), func(i int) complex128 {
			return complex(math.Round(40*real(z[i]))+offset, math.Round(40*imag(z[i]))+offset)
		})
	}
	for _, c := range []struct {
		name           string
		trained, given []complex128
		want           string
	}{
		{"backed off", x, times(x, 0.01), ""},
		{"silent", x, times(x, 0), ""},
		{"counts for floats", x, counts(x, 0), "one scale"},
		{"floats for counts", counts(x, 0), times(x, 0.3), "one scale"},
		{"centred for unsigned", counts(times(x, 0.5), 128), counts(times(x, 0.5), 0), "kept their offset"},
	} {
		model := check(newel.Fit(t.Context(), signalData(t, c.trained, y), signalOptions(12)))(t).Model
		stream := check(model.Stream(signalData(t, c.given, y), newel.StreamOptions{}))(t)
		_, err := stream.Run(t.Context(), func([]dataset.Column) error { return nil })
		if c.want == "" && err != nil || c.want != "" && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v", c.name, err)
		}
		if c.want == "" {
			continue
		}
		if _, err := model.Evaluate(t.Context(), signalData(t, c.given, y), newel.EvaluateOptions{}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s, scored: got %v", c.name, err)
		}
	}
}

// So narrow a signal leaves no term that the others do not span, to within rounding.
func TestTermsThatAllButSpanEachOther(t *testing.T) {
	x := synth.Carriers(rand.New(rand.NewPCG(1, 1)), 88, 0.04, 1)
	for _, delay := range []int{-22, 8, 31} {
		y := synth.Paths{delay: 1}.Filter(synth.Saturate(x))
		data := tableData(t, dataset.Reals("x", dataset.Complexes("", x).Re), dataset.Reals("y", dataset.Complexes("", y).Re))
		if _, err := newel.Fit(t.Context(), data, newel.Options{Signal: &newel.SignalOptions{}}); err != nil {
			t.Errorf("delay %d: %v", delay, err)
		}
	}
}
