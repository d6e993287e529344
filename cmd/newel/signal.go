package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/spec"
)

// signalFlags are fit's flags for samples in time. Each of them implies --signal.
type signalFlags struct {
	Signal    bool    `help:"The rows are samples in time, real or IQ. Find the delay and the taps that matter."`
	Taps      string  `placeholder:"FROM:TO" help:"Read the input only at these lags. A negative one looks ahead, and needs the =, as in --taps=-3:7."`
	LookAhead *int    `placeholder:"N" help:"Read at most this many samples beyond the delay (default: 5). 0 makes the model causal."`
	Inverse   bool    `help:"Fit a predistorter for the amplifier whose input and output these are."`
	Gain      float64 `placeholder:"G" help:"The predistorted amplifier's gain in amplitude (default: peak output over peak input)."`
}

func (f signalFlags) signalOptions() (*newel.SignalOptions, error) {
	if f == (signalFlags{}) {
		return nil, nil
	}
	options := &newel.SignalOptions{LookAhead: f.LookAhead, Inverse: f.Inverse, Gain: f.Gain}
	if f.Taps != "" {
		first, last, _ := strings.Cut(f.Taps, ":")
		from, errFrom := strconv.Atoi(first)
		to, errTo := strconv.Atoi(last)
		if errFrom != nil || errTo != nil {
			return nil, badUsage("--taps is two whole numbers, as in --taps=-3:7, not %q", f.Taps)
		}
		options.Taps = &newel.Taps{From: from, To: to}
	}
	return options, nil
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
}

func summariseSignal(m *spec.Model) *signalSummary {
	if m.Signal == nil {
		return nil
	}
	s := &signalSummary{Delay: m.Signal.Delay, Latency: m.Latency(), Inverse: m.Signal.Inverse, MaxDrive: m.Signal.Limit}
	if s.Taps[0], s.Taps[1] = m.Lags(); len(m.Features) > 0 {
		s.LookAhead = max(0, s.Delay-s.Taps[0])
	}
	return s
}

func printSignal(env *environment, m *spec.Model) {
	s := summariseSignal(m)
	if s == nil {
		return
	}
	env.printf("Delay %s, taps %d:%d, look-ahead %s beyond the delay.\n", describe.Count(s.Delay, "sample"), s.Taps[0], s.Taps[1], describe.Count(s.LookAhead, "sample"))
	for i, channel := range m.Signal.Channels {
		if re, im := channel.Image[0], channel.Image[1]; re != 0 || im != 0 {
			env.printf("Input %s has an IQ image at %.1f dB.\n", printable(m.Schema.Inputs[i].Name), dsp.Decibels(re*re+im*im, 1))
		}
	}
	if s.Inverse != nil {
		env.printf("It predistorts for a gain of %.4g and a delay of %s, and limits the drive to %.4g.\n", s.Inverse.Gain, describe.Count(s.Inverse.Delay, "sample"), s.MaxDrive)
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
