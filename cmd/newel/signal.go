package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/spec"
)

// signalFlags are fit's flags for samples in time. Each of them implies --signal.
type signalFlags struct {
	Signal    bool     `help:"The rows are samples in time, real or IQ. Find the delay and the taps that matter."`
	Taps      string   `placeholder:"FROM:TO" help:"Read the input only at these lags. A negative one looks ahead, as in --taps=-3:7."`
	LookAhead *int     `placeholder:"N" help:"Read at most this many samples beyond the delay (default: 5). 0 makes the model causal."`
	Conjugate bool     `help:"Conjugate the output, for a receiver that swaps I and Q or mirrors the spectrum."`
	Inverse   bool     `help:"Fit a predistorter for the amplifier whose input and output these are."`
	Gain      float64  `placeholder:"G" help:"The predistorted amplifier's gain in amplitude (default: peak output over peak input)."`
	Image     string   `placeholder:"SIDE" help:"With --inverse, whose an IQ image is: transmitter, receiver or both."`
	Refine    []string `sep:"none" placeholder:"DRIVE,OUTPUT" help:"With --inverse, a later capture. Repeat it for each."`
}

// signalOptions returns nil for a table.
func (c *fitCmd) signalOptions(ctx context.Context) (*newel.SignalOptions, error) {
	f := c.signalFlags
	if reflect.ValueOf(f).IsZero() {
		return nil, nil
	}
	options := &newel.SignalOptions{
		LookAhead: f.LookAhead, Conjugate: f.Conjugate, Inverse: f.Inverse, Gain: f.Gain, Image: newel.ImageSource(f.Image),
	}
	if f.Taps != "" {
		first, last, _ := strings.Cut(f.Taps, ":")
		from, errFrom := strconv.Atoi(first)
		to, errTo := strconv.Atoi(last)
		if errFrom != nil || errTo != nil {
			return nil, badUsage("--taps is two whole numbers, as in --taps=-3:7, not %q", f.Taps)
		}
		options.Taps = &newel.Taps{From: from, To: to}
	}
	for _, flag := range f.Refine {
		data, err := c.openPair(ctx, flag)
		if err := cmp.Or(err, c.applyTo(&data)); err != nil {
			return nil, err
		}
		options.Refine = append(options.Refine, data)
	}
	return options, nil
}

// measureFlags are eval's flags for samples in time.
type measureFlags struct {
	SampleRate  float64 `placeholder:"HZ" help:"With --bandwidth, measure adjacent-channel leakage (ACLR)."`
	Bandwidth   float64 `placeholder:"HZ" help:"The width of the main channel, and of each one beside it."`
	SubChannels int     `placeholder:"N" help:"Cut the main channel into N, and measure one more on each side against the strongest."`
	Segment     int     `placeholder:"N" help:"Take the spectrum of each N samples alone, for a record joined from such segments."`
	Through     string  `placeholder:"AMPLIFIER" help:"Judge a predistorter by simulating this model of the amplifier after it."`
}

func (f measureFlags) band() newel.Band {
	return newel.Band{SampleRate: f.SampleRate, Bandwidth: f.Bandwidth, SubChannels: f.SubChannels, Segment: f.Segment}
}

// A signalSummary is what fit and show say of a signal model's timing.
type signalSummary struct {
	Delay int `json:"delay"`
	// Taps has the least and the greatest lag that any stair reads.
	Taps      [2]int        `json:"taps"`
	LookAhead int           `json:"look_ahead"`
	Latency   int           `json:"latency"`
	Inverse   *spec.Inverse `json:"inverse,omitempty"`
	MaxDrive  float64       `json:"max_drive,omitempty"`
	Capture   *spec.Capture `json:"capture,omitempty"`
}

func summariseSignal(m *spec.Model) *signalSummary {
	if m.Signal == nil {
		return nil
	}
	s := &signalSummary{Delay: m.Signal.Delay, Latency: m.Latency(), Inverse: m.Signal.Inverse, MaxDrive: m.Signal.Limit}
	s.Capture = m.Signal.Capture
	s.Taps[0], s.Taps[1] = m.Lags()
	if len(m.Features) > 0 {
		s.LookAhead = max(0, s.Delay-s.Taps[0])
	}
	return s
}

func printSignal(env *environment, m *spec.Model) {
	s := summariseSignal(m)
	if s == nil {
		return
	}
	env.printf("Delay %s, taps %d:%d, look-ahead %s beyond the delay.\n",
		describe.Count(s.Delay, "sample"), s.Taps[0], s.Taps[1], describe.Count(s.LookAhead, "sample"))
	if s.Capture != nil {
		printCapture(env, *s.Capture)
	}
	for i, channel := range m.Signal.Channels {
		if re, im := channel.Image[0], channel.Image[1]; re != 0 || im != 0 {
			env.printf("Input %s has an IQ image at %.1f dB.\n", printable(m.Schema.Inputs[i].Name), dsp.Decibels(re*re+im*im, 1))
		}
	}
	if s.Inverse != nil {
		env.printf("It predistorts for a gain of %s and a delay of %s, and limits the drive to %s.\n",
			figure(s.Inverse.Gain), describe.Count(s.Inverse.Delay, "sample"), figure(s.MaxDrive))
		if s.Inverse.Amplifier != nil {
			printAmplifier(env, *s.Inverse.Amplifier)
		}
	}
}

func printCapture(env *environment, c spec.Capture) {
	env.printf("In the capture, the output followed the input by %.2f samples.\n", c.Delay)
	if c.Conjugated {
		env.printf("The output was conjugated.\n")
	}
	if drifts := receiver.Drifts(c); drifts != nil {
		env.printf("Removed %s.\n", strings.Join(drifts, " and "))
	}
	switch {
	case c.Periods > 1:
		env.printf("The input was played in a loop: %d samples of the output, in %d periods, were averaged.\n", c.Overlap, c.Periods)
	case c.Periods == 1:
		env.printf("The input was played in a loop: %d samples of the output were used.\n", c.Overlap)
	case c.Overlap > 0:
		env.printf("The input and the output overlap in %d samples, which were used.\n", c.Overlap)
	}
}

func printAmplifier(env *environment, a spec.Amplifier) {
	env.printf("The amplifier's model, from %s, has a held-out NMSE of %s, noise included. The errors above include that.\n",
		describe.Count(a.Captures, "capture"), decibels(a.NMSE))
	if a.Band != [2]float64{} {
		env.printf("The capture is cut off outside %.3f to %.3f cycles a sample. The drive does not undo that.\n", a.Band[0], a.Band[1])
	}
	for _, fault := range []struct {
		level float64
		what  string
	}{
		{a.ReceiverDC, "Removed the receiver's DC"}, {a.ReceiverImage, "Removed the receiver's IQ image"},
		{a.TransmitterImage, "The drive cancels the transmitter's IQ image"},
		{a.TransmitterLeak, "The drive cancels the transmitter's carrier leak"},
	} {
		if fault.level != 0 {
			env.printf("%s, at %.1f dB.\n", fault.what, fault.level)
		}
	}
}

// signalPower returns what a model's errors are relative to in dB, or 0 if it is not a signal's.
func signalPower(m *spec.Model) float64 {
	if m.Signal == nil {
		return 0
	}
	return m.Signal.Power
}

func decibels(level float64) string { return fmt.Sprintf("%.2f dB", level) }

func describeLeakage(l *newel.Leakage) string {
	return fmt.Sprintf("%.2f dB below the channel, %.2f dB above", l.Lower, l.Upper)
}

func printSignalScore(env *environment, s *newel.SignalScore) {
	env.printf("NMSE %s, or %s without the edges of the record\n", decibels(s.NMSE), decibels(s.InsideNMSE))
	if s.ACLR != nil {
		env.printf("ACLR of the predictions: %s\nACLR of the targets:     %s\n", describeLeakage(s.ACLR), describeLeakage(s.TargetACLR))
	}
}
