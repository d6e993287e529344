package newel_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/radio/synth"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// sampled returns a periodic signal at the times start + n·step, from its Fourier series.
func sampled(x []complex128, start, step float64, count int) []complex128 {
	transform := fourier.NewCmplxFFT(len(x))
	y := make([]complex128, count)
	for k, c := range transform.Coefficients(nil, x) {
		turns := 2 * math.Pi * transform.Freq(k)
		c *= cmplx.Rect(1/float64(len(x)), turns*start)
		for n, by := 0, cmplx.Rect(1, turns*step); n < count; n, c = n+1, c*by {
			y[n] += c
		}
	}
	return y
}

// A radioReceiver captures one period of an amplifier's output, which is played in a loop.
type radioReceiver struct {
	start, clock, carrier, phase float64
	samples                      int
	dc, image                    complex128
	mirrors                      bool
	noise                        float64
}

func (r radioReceiver) capture(seed uint64, output []complex128) []complex128 {
	if r.samples == 0 {
		r.samples = len(output)
	}
	y := sampled(output, r.start, 1/(1+r.clock), r.samples)
	for n, noise := range synth.Noise(rand.New(rand.NewPCG(seed, 9)), len(y), r.noise) {
		z := y[n] * cmplx.Rect(1, r.phase+2*math.Pi*r.carrier*float64(n))
		if y[n] = z + r.image*cmplx.Conj(z) + r.dc + noise; r.mirrors {
			y[n] = cmplx.Conj(y[n])
		}
	}
	return y
}

// twoFiles returns a record whose sides may differ in length.
func twoFiles(t testing.TB, x, y []complex128) newel.Data {
	t.Helper()
	return newel.Data{Source: tableData(t, dataset.Complexes("x", x)).Source, Targets: tableData(t, dataset.Complexes("y", y)).Source}
}

func waveform(seed uint64, samples int) []complex128 {
	return synth.Carriers(rand.New(rand.NewPCG(seed, 8)), samples, 0.16, 0.3)
}

func TestAReceiversOffsetsAreFoundAndCostAForwardModelNothing(t *testing.T) {
	testkit.Long(t)
	const period, noise = 4096, 0.005
	x, fresh := waveform(1, period), waveform(2, period)
	for name, r := range map[string]radioReceiver{
		"none":             {},
		"slight carrier":   {carrier: 3e-7},
		"carrier and DC":   {carrier: -2e-3, dc: 0.1i, image: 0.004},
		"clock":            {clock: 2e-4},
		"short and late":   {start: 900, samples: 2500},
		"wrapped":          {start: 2500},
		"looped, with all": {start: 3000.3, samples: 10000, carrier: 1.6e-4, clock: -5e-5, dc: 0.1},
	} {
		r.noise = noise
		model := fitModel(t, twoFiles(t, x, r.capture(1, synth.Amplify(x))), signalOptions(50))
		found := model.Spec().Signal.Capture
		// At these bounds, what is left of either drift is some 10 dB under the noise.
		near := math.Abs(found.Carrier-r.carrier) < 8e-8 && math.Abs(found.Clock-r.clock) < 2e-6
		if !near || (found.Carrier == 0) != (r.carrier == 0) || (found.Clock == 0) != (r.clock == 0) {
			t.Errorf("%s: found %+v", name, *found)
		}
		if late := math.Remainder(found.Delay+r.start-synth.Delay, period); math.Abs(late) > 0.5 {
			t.Errorf("%s: the delay of %g is %g out", name, found.Delay, late)
		}
		if periods := map[string]int{"wrapped": 1, "looped, with all": 3}[name]; found.Periods != periods {
			t.Errorf("%s: found %d periods, want %d", name, found.Periods, periods)
		}
		// The test capture begins elsewhere, at another phase.
		r.start, r.phase = r.start+40.6, 2
		y := r.capture(2, synth.Amplify(fresh))
		score := scoreOf(t, model, twoFiles(t, fresh, y))
		floor := 20*math.Log10(noise) - errorLevel(y, make([]complex128, len(y)))
		if score.InsideNMSE > floor+1.5 || score.Rows < len(y)-64 {
			t.Errorf("%s: %d of %d samples have an NMSE of %.1f dB, and the noise is at %.1f",
				name, score.Rows, len(y), score.InsideNMSE, floor)
		}
	}
}

func TestAForwardModelKeepsItsDelayDCAndImageUnderAnOffset(t *testing.T) {
	x, still := waveform(1, 4096), radioReceiver{start: -0.4, dc: 0.1 - 0.05i, image: 0.004i}
	drifting := still
	drifting.carrier, drifting.clock, drifting.noise = 1e-3, 1e-4, 0.005
	model := fitModel(t, twoFiles(t, x, drifting.capture(1, synth.Amplify(x))), signalOptions(50))
	if level := errorLevel(respond(t, model, x)[64:4000], still.capture(1, synth.Amplify(x))[64:4000]); level > -48 {
		t.Errorf("the predictions are %.1f dB from what a locked receiver sees, and the image is at -40", level)
	}
}

func TestALoopThatStopsIsAveragedOnlyWhileItPlays(t *testing.T) {
	x := waveform(1, 1024)
	y := radioReceiver{samples: 4096, noise: 0.01}.capture(1, synth.Amplify(x))
	clear(y[3500:])
	m := fitModel(t, twoFiles(t, x, y), signalOptions(40)).Spec()
	if mse := m.Stair(m.Chosen).TrainMSE[0]; m.Signal.Capture.Periods != 3 || mse > 0.5e-4 {
		t.Errorf("got %+v and an MSE of %g; want 3 periods, and a third of the noise of 1e-4", *m.Signal.Capture, mse)
	}
}

func TestNamedTapsKeepTheLongDelayOfALoop(t *testing.T) {
	x, options := waveform(1, 1024), signalOptions(12)
	y := synth.Paths{400: 2}.Filter(x)
	options.Signal.Taps = &newel.Taps{From: 399, To: 401}
	if level := errorLevel(respond(t, fitModel(t, signalData(t, x, y), options), x)[400:], y[400:]); level > -100 {
		t.Errorf("the error is at %.0f dB", level)
	}
}

func TestNamedTapsBeyondALoopsPeriodAreRefused(t *testing.T) {
	x, options := synth.Noise(rand.New(rand.NewPCG(1, 1)), 200, 1), signalOptions(12)
	y := slices.Concat(make([]complex128, 700), slices.Repeat(x, 6))
	options.Signal.Taps = &newel.Taps{From: 699, To: 701}
	if _, err := newel.Fit(t.Context(), twoFiles(t, x, y), options); err == nil || !strings.Contains(err.Error(), "use a longer one") {
		t.Errorf("got %v", err)
	}
}

func TestASweepIsNotTakenForADrift(t *testing.T) {
	const samples = 4096
	x := drawn(samples, func(n int) complex128 { return cmplx.Rect(0.5, math.Pi*(0.2*float64(n*n)/samples-0.2*float64(n))) })
	y := synth.Add(synth.Paths{3: 1, 4: 0.2i, 6: -0.1}.Filter(x), synth.Noise(rand.New(rand.NewPCG(1, 1)), samples, 0.003))
	if found := fitModel(t, signalData(t, x, y), signalOptions(8)).Spec().Signal.Capture; found.Carrier != 0 || found.Clock != 0 {
		t.Errorf("found %+v", *found)
	}
}

func TestValidationDataIsAlignedLikeTheTrainingData(t *testing.T) {
	x, fresh, options := waveform(1, 2048), waveform(2, 2048), signalOptions(30)
	other := radioReceiver{start: 300.5, carrier: 1e-3, phase: 1, noise: 0.01}
	options.Validation = twoFiles(t, fresh, other.capture(2, synth.Amplify(fresh)))
	m := fitModel(t, twoFiles(t, x, radioReceiver{noise: 0.01}.capture(1, synth.Amplify(x))), options).Spec()
	if mse := m.Stair(m.Chosen).HeldOut.MSE[0]; mse > 2e-4 {
		t.Errorf("the validation MSE is %g, and the noise 1e-4", mse)
	}
}

func TestASlowSystemKeepsItsEarlyLags(t *testing.T) {
	const samples, hold, lag = 4000, 20, 10
	random := rand.New(rand.NewPCG(1, 1))
	inflow, level := make([]float64, samples), make([]float64, samples)
	level[0] = 0.4
	for n := range samples - 1 {
		if inflow[n] = inflow[max(0, n-1)]; n%hold == 0 {
			inflow[n] = 0.3 + 0.7*random.Float64()
		}
		level[n+1] = level[n] + (inflow[n]-math.Sqrt(level[n]))/lag
	}
	data := tableData(t, dataset.Reals("inflow", inflow[:samples-1]), dataset.Reals("level", level[:samples-1]))
	if first, _ := fitModel(t, data, signalOptions(30)).Spec().Lags(); first > 1 {
		t.Errorf("the taps start at %d, and the level follows the inflow from lag 1", first)
	}
}

func TestLeakageBySubChannelsIsAgainstTheStrongest(t *testing.T) {
	// Tones in the middle of each part, whose powers are known: four in the channel, and one on each side.
	powers := []float64{1e-3, 0.5, 2, 1, 0.5, 1e-4}
	tones := drawn(4000, func(n int) (z complex128) {
		for part, power := range powers {
			z += cmplx.Rect(math.Sqrt(power), 2*math.Pi*(0.1*float64(part)-0.25)*float64(n))
		}
		return z
	})
	joined := drawn(len(tones), func(n int) complex128 { return tones[n] * cmplx.Rect(1, float64(2*(n/200))) })
	data, band := signalData(t, tones, tones), newel.Band{SampleRate: 100, Bandwidth: 40, SubChannels: 4}
	model := fitModel(t, data, signalOptions(2))
	for segment, x := range map[int][]complex128{0: tones, 200: joined} {
		options := newel.EvaluateOptions{Band: band}
		options.Band.Segment = segment
		got, strongest := check(model.Evaluate(t.Context(), signalData(t, x, x), options))(t)[0].TargetACLR, slices.Max(powers)
		if math.Abs(got.Lower-10*math.Log10(1e-3/strongest))+math.Abs(got.Upper-10*math.Log10(1e-4/strongest)) > 0.01 {
			t.Errorf("segments of %d: got %+v", segment, *got)
		}
	}
	band.SubChannels = 0
	if _, err := model.Evaluate(t.Context(), data, newel.EvaluateOptions{Band: band}); !strings.Contains(fmt.Sprint(err), "cannot hold") {
		t.Errorf("got %v for whole channels that do not fit", err)
	}
}
