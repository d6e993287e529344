// Package predistort turns an amplifier's captures into the record that a predistorter is fitted to.
//
// Indirect learning fits an amplifier's input from its output. On a plain capture that goes wrong: the
// input has no power outside its band, so the fit filters the distortion there away, and as a
// predistorter does nothing about it. The cure in a laboratory is iterative learning control: to capture
// again with the drive corrected, and again. This package does the same on a model of the amplifier.
package predistort

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// Options steer the modelling of an amplifier. Package newel documents the first two.
type Options struct {
	Gain  float64
	Image string
	// Time, unless it is 0, limits the fit of the model.
	Time time.Duration
	// FitReal models a real signal's record. It has no envelope, so it takes a general model.
	FitReal func(context.Context, capture.Record) (*predict.Predictor, error)
	Pool    *parallel.Pool
}

// A Plan knows which drive gives which output.
type Plan struct {
	Inverse spec.Inverse
	// DriveLimit and InputLimit bound the amplitudes out of the predistorter and into it.
	DriveLimit, InputLimit float64
	// correct returns a predistorter's inputs and targets, for a signal to send.
	correct func(x simd.Mat) (inputs, drive simd.Mat)
	// sensitivity is nil for a real signal.
	sensitivity func(drive simd.Mat) []float64
}

const (
	// An amplifier's model is fitted to this many consecutive samples of each capture, and so is the predistorter.
	mostSamples = 1 << 16
	// A model whose NMSE is above this, in dB, knows little of distortion, which is seldom stronger.
	poorest = -20
)

// New models an amplifier from one or more captures of it, whose delays are whole samples.
func New(ctx context.Context, captures []receiver.Aligned, options Options) (*Plan, error) {
	first, p := captures[0], &Plan{}
	for _, c := range captures {
		if err := check(c); err != nil {
			return nil, err
		}
		p.DriveLimit = max(p.DriveLimit, dsp.Peak(c.Inputs))
	}
	p.Inverse = spec.Inverse{Delay: first.Delay, Amplifier: &spec.Amplifier{Captures: len(captures)}}
	model := p.modelIQ
	if first.Inputs.Rows == 1 {
		model = p.modelReal
	}
	if err := cmp.Or(model(ctx, captures, options), ctx.Err()); err != nil {
		return nil, err
	}
	return p, nil
}

func check(c receiver.Aligned) error {
	const fewest = capture.FewestSamples + 2*capture.EdgeSamples
	x, _ := dsp.Align(c.Inputs, c.Targets, c.Delay)
	switch {
	case c.Mirrored && c.Found.Conjugated:
		return fmt.Errorf("%s: the output follows the input as it is, and not its conjugate; leave out --conjugate", c.Name)
	case c.Mirrored:
		return fmt.Errorf("%s: the output follows the conjugate of the input, as when I and Q are swapped or the spectrum is mirrored; "+
			"add --conjugate to undo that in the capture", c.Name)
	case x.Cols < fewest:
		return fmt.Errorf("%s: a predistorter needs at least %d samples beyond the delay", c.Name, fewest)
	}
	return nil
}

// judge records the held-out error of the amplifier's model, and refuses a poor one.
func (p *Plan) judge(name string, nmse float64, options Options) error {
	p.Inverse.Amplifier.NMSE = nmse
	if nmse <= poorest {
		return nil
	}
	remedy := "capture more samples with less noise, and check that the receiver does not clip and that no samples are lost"
	if options.Time > 0 {
		remedy += ", or allow more --time"
	}
	return fmt.Errorf("%s: the amplifier's model has a held-out NMSE of %.1f dB, and a predistorter needs %d dB or better; %s",
		name, nmse, poorest, remedy)
}

// setGain takes the peaks of the first capture.
func (p *Plan) setGain(name string, input, output float64, options Options) error {
	const furthest = 30
	// Any gain above the peaks' ratio asks for outputs that the amplifier never gave.
	gain := cmp.Or(options.Gain, output/input)
	if ratio := gain * input / output; ratio < 1.0/furthest || ratio > furthest {
		return fmt.Errorf("%s: a gain of %g is far from the amplifier's, which is %.4g at its peak; --gain is a ratio of amplitudes, "+
			"in the units of the files", name, gain, output/input)
	}
	p.Inverse.Gain, p.InputLimit = gain, output/gain
	return nil
}

// Record returns what a predistorter should make of a record's input.
func (p *Plan) Record(r capture.Record) capture.Record {
	first, count := aroundPeak(r.Inputs)
	r.Inputs, r.Targets = p.correct(r.Inputs.ColRange(first, count))
	// The drive is a guess at the edges.
	r.Inputs, r.Targets = capture.Inside(r.Inputs, 0), capture.Inside(r.Targets, 0)
	return r
}

// Emphasis says which errors in a predistorter's record matter most at the amplifier's output. It is nil for a real signal.
func (p *Plan) Emphasis(r capture.Record) *dsp.Emphasis {
	if p.sensitivity == nil {
		return nil
	}
	// Leakage has stricter limits than the error in the band, so it counts 12 dB more.
	const outside, order, samplesPerTap = 4, 48, 100
	notch := dsp.Notch(r.Inputs, min(order, r.Inputs.Cols/samplesPerTap), outside)
	return &dsp.Emphasis{Weights: p.sensitivity(r.Targets), Filter: notch}
}

// aroundPeak returns at most mostSamples around the largest, so that a model sees the whole range.
func aroundPeak(x simd.Mat) (first, count int) {
	count = min(x.Cols, mostSamples)
	return max(0, min(dsp.PeakPlace(x)-count/2, x.Cols-count)), count
}

// Floor returns the least error that can be claimed for a predistorter, as a share of the drive's power.
func (p *Plan) Floor() float64 { return math.Pow(10, p.Inverse.Amplifier.NMSE/10) }
