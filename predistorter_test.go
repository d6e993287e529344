package newel_test

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/radio/synth"
	"github.com/newel-ml/newel/internal/support/testkit"
)

const (
	labSamples = 4096
	labNoise   = 0.004
)

type amplifierFunc func([]complex128) []complex128

// shapedBy multiplies a periodic signal's spectrum by a function of frequency.
func shapedBy(x []complex128, gain func(frequency float64) float64) []complex128 {
	transform := fourier.NewCmplxFFT(len(x))
	spectrum := transform.Coefficients(nil, x)
	return transform.Sequence(nil, drawn(len(x), func(k int) complex128 {
		return spectrum[k] * complex(gain(transform.Freq(k))/float64(len(x)), 0)
	}))
}

// trueACLR drives an amplifier with a predistorted fresh signal, and returns its leakage on the worse side.
// The middle one of three periods is periodic, so a plain transform measures it.
func trueACLR(t testing.TB, amplify amplifierFunc, predistorter *newel.Model) float64 {
	t.Helper()
	x := times(waveform(7, labSamples/2), 0.85)
	drive := respond(t, predistorter, append(append(x[:len(x):len(x)], x...), x...))[len(x) : 2*len(x)]
	var channels [3]float64
	transform := fourier.NewCmplxFFT(len(x))
	for k, z := range transform.Coefficients(nil, amplify(drive)) {
		if channel := math.Round(transform.Freq(k) / 0.18); math.Abs(channel) < 2 {
			channels[1+int(channel)] += math.Pow(cmplx.Abs(z), 2)
		}
	}
	return 10 * math.Log10(max(channels[0], channels[2])/channels[1])
}

func inverseOptions(signal newel.SignalOptions) newel.Options {
	signal.Inverse = true
	return newel.Options{Signal: &signal, MaxParams: 32}
}

func labCapture(t testing.TB, amplify amplifierFunc, r radioReceiver) newel.Data {
	t.Helper()
	x := waveform(1, labSamples)
	r.noise = labNoise
	return twoFiles(t, x, r.capture(1, amplify(x)))
}

// sagging has a supply that follows the power over some tens of samples.
func sagging(x []complex128) []complex128 {
	y, sag := synth.Amplify(x), 0.0
	for n := range 2 * len(x) {
		sag += (math.Pow(cmplx.Abs(x[(n+len(x)-synth.Delay)%len(x)]), 2) - sag) / 10
		if n >= len(x) {
			y[n-len(x)] *= cmplx.Rect(1, 0.3*sag)
		}
	}
	return y
}

// branched has distortion with a filter of its own.
func branched(x []complex128) []complex128 {
	cubic := drawn(len(x), func(n int) complex128 { return x[n] * x[n] * cmplx.Conj(x[n]) })
	return synth.Add(synth.Paths{0: 9, 1: -0.6, 2: 0.25}.Filter(x), synth.Paths{0: -0.3 - 1.5i, 1: 1.1 + 1.2i, 2: -0.3 - 0.5i}.Filter(cubic))
}

func TestOneCaptureLinearisesManyKindsOfAmplifier(t *testing.T) {
	testkit.Long(t)
	ringing := func(x []complex128) []complex128 {
		return times(synth.Saturate(synth.Paths{0: 0.6, 1: 0.3, 2: 0.1, 8: 0.06i}.Filter(x)), 9)
	}
	for _, c := range []struct {
		name     string
		amplify  amplifierFunc
		receiver radioReceiver
		want     float64
	}{
		{"every offset", synth.Amplify, radioReceiver{start: 700.3, samples: 5000, carrier: 1e-3, clock: 5e-5, dc: 0.1, image: 0.02}, -78},
		{"a sagging supply", sagging, radioReceiver{}, -71.5},
		{"two branches", branched, radioReceiver{start: -0.3}, -80},
		{"a long input filter", ringing, radioReceiver{}, -67},
	} {
		predistorter := fitModel(t, labCapture(t, c.amplify, c.receiver), inverseOptions(newel.SignalOptions{}))
		m := predistorter.Spec()
		if aclr := trueACLR(t, c.amplify, predistorter); aclr > c.want {
			t.Errorf("%s: the ACLR is %.1f dB, want %g", c.name, aclr, c.want)
		}
		// The signal is at about 8 dB, so the noise is about 57 dB under it.
		found := m.Signal.Inverse.Amplifier
		if math.Abs(found.NMSE+57) > 1.5 || m.NMSE(m.Stair(m.Chosen)) < found.NMSE || found.Band[1] != 0 {
			t.Errorf("%s: the amplifier is %+v, and the predistorter claims %.1f dB", c.name, *found, m.NMSE(m.Stair(m.Chosen)))
		}
	}
}

func TestAnEchoAfterTheAmplifierIsModelled(t *testing.T) {
	options := inverseOptions(newel.SignalOptions{})
	options.MaxParams = 4
	echoing := func(x []complex128) []complex128 { return synth.Paths{0: 1, 60: 0.03i}.Filter(synth.Amplify(x)) }
	if found := fitModel(t, labCapture(t, echoing, radioReceiver{}), options).Spec().Signal.Inverse.Amplifier; found.NMSE > -54 {
		t.Errorf("got %+v, and the echo is at -30 dB", *found)
	}
}

func TestANarrowReceiverIsNotUndoneAndASecondCaptureHelps(t *testing.T) {
	testkit.Long(t)
	narrow := func(x []complex128) []complex128 {
		return shapedBy(synth.Amplify(x), func(f float64) float64 { return 1 / (1 + math.Exp((math.Abs(f)-0.19)/0.012)) })
	}
	first := labCapture(t, narrow, radioReceiver{start: -0.3})
	predistorter := fitModel(t, first, inverseOptions(newel.SignalOptions{}))
	one, band := trueACLR(t, synth.Amplify, predistorter), predistorter.Spec().Signal.Inverse.Amplifier.Band
	if one > -72 || math.Abs(band[0]+0.18) > 0.015 || math.Abs(band[1]-0.18) > 0.015 {
		t.Errorf("the ACLR is %.1f dB, and the band %v", one, band)
	}
	drive := respond(t, predistorter, waveform(1, labSamples))
	later := twoFiles(t, drive, radioReceiver{start: 30.6, phase: 2, dc: 0.05, noise: labNoise}.capture(2, times(narrow(drive), 1.3)))
	options := inverseOptions(newel.SignalOptions{Refine: []newel.Data{later}})
	options.Threads = 1
	refined := fitModel(t, first, options)
	if two := trueACLR(t, synth.Amplify, refined); two > one-2 {
		t.Errorf("the ACLR is %.1f dB from two captures, and %.1f from one", two, one)
	}
	if options.Threads = 3; !bytes.Equal(saved(t, fitModel(t, first, options)), saved(t, refined)) {
		t.Error("the file depends on the threads")
	}
}

func TestAnImageOrAMirrorNeverGoesSilentlyIntoTheDrive(t *testing.T) {
	testkit.Long(t)
	const image = 0.02 + 0.02i
	modulated := func(x []complex128) []complex128 {
		return synth.Amplify(drawn(len(x), func(n int) complex128 { return x[n] + image*cmplx.Conj(x[n]) + 0.01 }))
	}
	for _, c := range []struct {
		amplify  amplifierFunc
		receiver radioReceiver
		option   string
		settled  newel.SignalOptions
	}{
		{synth.Amplify, radioReceiver{mirrors: true, carrier: 1e-3}, "--conjugate", newel.SignalOptions{Conjugate: true}},
		{synth.Amplify, radioReceiver{image: image, dc: 0.1}, "--image", newel.SignalOptions{Image: newel.ReceiverImage}},
		{modulated, radioReceiver{}, "--image", newel.SignalOptions{Image: newel.TransmitterImage}},
	} {
		sent := waveform(1, labSamples/4)
		c.receiver.noise = labNoise
		data := twoFiles(t, sent, c.receiver.capture(1, c.amplify(sent)))
		if _, err := newel.Fit(t.Context(), data, inverseOptions(newel.SignalOptions{})); !strings.Contains(fmt.Sprint(err), c.option) {
			t.Errorf("%+v: got %v, want %s named", c.settled, err, c.option)
		}
		predistorter, x := fitModel(t, data, inverseOptions(c.settled)), times(waveform(2, 1024), 0.7)
		inverse := predistorter.Spec().Signal.Inverse
		output := c.amplify(respond(t, predistorter, x))[64:960]
		wanted := sampled(times(x, complex(inverse.Gain, 0)), 64-predistorter.Spec().Signal.Capture.Delay, 1, len(output))
		if nmse := errorLevel(output, wanted) - errorLevel(wanted, times(wanted, 0)); nmse > -48 {
			t.Errorf("%+v: the output has an NMSE of %.1f dB, and the image was at -31", c.settled, nmse)
		}
		if score := scoreOf(t, predistorter, data); c.receiver.image != 0 && score.InsideNMSE > -35 || score.InsideNMSE > -25 {
			t.Errorf("%+v: it recovers the input to %.1f dB", c.settled, score.InsideNMSE)
		}
	}
}

func TestNoPredistorterIsSavedThatCannotWork(t *testing.T) {
	x, y := capture(1, 600)
	noisy, idle := synth.Add(y, synth.Noise(rand.New(rand.NewPCG(1, 1)), len(y), 0.6)), inverseOptions(newel.SignalOptions{})
	idle.MaxUnits = new(0)
	for want, c := range map[string]struct {
		y       []complex128
		options newel.Options
	}{
		"held-out NMSE of -1":    {noisy, inverseOptions(newel.SignalOptions{})},
		"far from the amplifier": {y, inverseOptions(newel.SignalOptions{Gain: 1e-3})},
		"half of the drive":      {y, idle},
		"leave out --conjugate":  {y, inverseOptions(newel.SignalOptions{Conjugate: true})},
	} {
		if _, err := newel.Fit(t.Context(), signalData(t, x, c.y), c.options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARealSignalIsPredistorted(t *testing.T) {
	x := dataset.Complexes("", waveform(1, 1500)).Re
	amplify := func(x []float64) []float64 {
		return drawn(len(x), func(n int) float64 { return 3 * math.Tanh(x[max(0, n-4)]+0.1*x[max(0, n-5)]) })
	}
	data := tableData(t, dataset.Reals("x", x), dataset.Reals("y", withNoise(amplify(x))))
	predistorter := fitModel(t, data, newel.Options{Signal: &newel.SignalOptions{Inverse: true}, MaxParams: 10})
	drive, inverse := make([]float64, len(x)), predistorter.Spec().Signal.Inverse
	if err := predistorter.Predict(drive, x); err != nil {
		t.Fatal(err)
	}
	squares := 0.0
	for n, y := range amplify(drive)[64:1400] {
		miss := y/inverse.Gain - x[64+n-inverse.Delay]
		squares += miss * miss
	}
	if rms := math.Sqrt(squares / 1336); rms > 1e-3 {
		t.Errorf("the output is %g from the wanted one, whose RMS is 0.2", rms)
	}
}

func withNoise(y []float64) []float64 {
	random := rand.New(rand.NewPCG(2, 2))
	return drawn(len(y), func(n int) float64 { return y[n] + 1e-3*random.NormFloat64() })
}

func TestThroughIsNearTheTruthOrSaysThatItCannotBe(t *testing.T) {
	testkit.Long(t)
	x, band := times(waveform(7, labSamples), 0.85), newel.Band{SampleRate: 1, Bandwidth: 0.18}
	sent := waveform(3, labSamples)
	data := twoFiles(t, sent, radioReceiver{start: -0.45, dc: 0.1, noise: labNoise}.capture(1, synth.Amplify(sent)))
	amplifier, predistorter := fitModel(t, data, signalOptions(60)), fitModel(t, data, inverseOptions(newel.SignalOptions{}))
	through := func(m *newel.Model) *newel.Simulation {
		return check(m.Through(t.Context(), amplifier, signalData(t, x, x), newel.EvaluateOptions{Band: band}))(t)
	}
	small := check(predistorter.WithUnits(3))(t)
	s, truth := through(small), trueACLR(t, synth.Amplify, small)
	if shown := max(s.With.ACLR.Lower, s.With.ACLR.Upper); s.With.AtFloor || math.Abs(shown-truth) > 3 {
		t.Errorf("got %+v and an ACLR of %.1f dB, which is truly %.1f", s.With, shown, truth)
	}
	// The amplifier's filters leave about -31 dB, and the half sample of delay would leave -18.
	if s = through(predistorter); s.Without.NMSE > -30 || s.Without.AtFloor || s.With.NMSE > -50 {
		t.Errorf("got %+v", s)
	}
	if !s.With.AtFloor || s.With.ACLR.Lower != s.FloorACLR || !strings.Contains(fmt.Sprint(s.Notes), "cannot show so low") {
		t.Errorf("got %+v and %v below the capture's noise", s, s.With.ACLR)
	}
}

func TestAPredistortedDriveGetsANoteThatNamesRefine(t *testing.T) {
	fitNamingRefine := func(x []complex128) (_ *newel.Model, named bool) {
		options := inverseOptions(newel.SignalOptions{})
		options.MaxParams = 12
		options.Monitor.Start = func(plan newel.Plan) { named = strings.Contains(strings.Join(plan.Notes, ""), "--refine") }
		model := fitModel(t, twoFiles(t, x, radioReceiver{noise: labNoise}.capture(1, synth.Amplify(x))), options)
		return model, named
	}
	plain := waveform(1, labSamples/2)
	predistorter, first := fitNamingRefine(plain)
	if _, second := fitNamingRefine(respond(t, predistorter, plain)); first || !second {
		t.Errorf("the note is given for the plain signal: %v, and for the drive: %v", first, second)
	}
}
