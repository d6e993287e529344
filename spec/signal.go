package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

// Limits on a signal model.
const (
	MaxLag       = 1 << 17
	MaxChannels  = 16
	maxExtension = 64
)

// A Signal says that a model's rows are samples in time, and that its features have lags.
// Its columns are all numbers. A record of N samples gives N predictions, thus:
//
//  1. Each input sample is limited, and then gains its image, as its Channel says.
//  2. The record is extended backwards by History samples: for n = -1, -2, ...
//     x[n] = Σₖ conj(Extension[k])·x[n+1+k], where samples from N on count as 0.
//  3. It is extended forwards by Latency samples: for n = N, N+1, ...
//     x[n] = Σₖ Extension[k]·x[n-1-k].
//     In both directions each new sample is limited to Peak as it is made.
//  4. Prediction n is the network's, with each feature taken from sample n - Lag.
//  5. The prediction is limited to Limit.
//
// To limit a sample is to scale it down to that modulus if it is larger. A limit of 0 is none.
// A stream can give prediction n once it has Startup samples, and sample n + Latency.
type Signal struct {
	// Delay is by how many samples the output followed the input in the training record. Lags include it.
	Delay int `json:"delay"`
	// Channels has an entry for each input.
	Channels []Channel `json:"channels"`
	Limit    float64   `json:"limit,omitempty"`
	// Inverse is set in a predistorter. It does not affect predictions.
	Inverse *Inverse `json:"inverse,omitempty"`
	// Power is the mean of |target|² in the training record, over all targets. It does not affect predictions.
	Power float64 `json:"power"`
	// Capture says how the training record was aligned. It does not affect predictions, and version 1 lacks it.
	Capture *Capture `json:"capture,omitempty"`
}

// Conjugates reports whether a record's output is conjugated before it is compared with the model's.
func (s *Signal) Conjugates() bool { return s.Capture != nil && s.Capture.Conjugated }

// A Capture says what a receiver had done to a record's output, and what was done about it.
type Capture struct {
	// Delay is by how many samples the output followed the input at the start of the files, with its fraction.
	Delay float64 `json:"delay"`
	// Carrier is the offset that was removed, in cycles a sample.
	Carrier float64 `json:"carrier_offset,omitempty"`
	// Clock is the share by which the receiver's sample rate was too high. That too was removed.
	Clock float64 `json:"clock_offset,omitempty"`
	// Conjugated says that the output was conjugated, as it is in any record that the model is scored on.
	Conjugated bool `json:"conjugated,omitempty"`
	// Overlap counts the output's samples that were used, unless all were.
	Overlap int `json:"overlap,omitempty"`
	// Periods is set if the input was played in a loop. It counts the periods of the output, whole or not, that were averaged.
	Periods int `json:"periods,omitempty"`
}

// A Channel says how one input's samples are prepared. Each pair is a real and
// an imaginary part. A real input has no Image, and no imaginary parts.
type Channel struct {
	Limit float64 `json:"limit,omitempty"`
	// Image turns x into x + Image·conj(x), as a modulator with IQ imbalance does.
	Image     [2]float64   `json:"image,omitzero"`
	Extension [][2]float64 `json:"extension,omitempty"`
	Peak      float64      `json:"peak,omitempty"`
}

// Inverse describes the amplifier that a predistorter was fitted for. Driven with the
// predictions for an input, it should give Gain times that input, Delay samples later.
// An IQ amplifier also keeps the fraction of a sample in its Capture's delay.
type Inverse struct {
	Gain  float64 `json:"gain"`
	Delay int     `json:"delay"`
	// Amplifier describes the model that the drive was corrected on. Version 1 lacks it.
	Amplifier *Amplifier `json:"amplifier,omitempty"`
}

// An Amplifier says how well a predistorter's amplifier is known.
type Amplifier struct {
	// NMSE is its model's error on held-out samples, in dB. The stairs' errors include it.
	NMSE     float64 `json:"nmse_db"`
	Captures int     `json:"captures"`
	// Band, unless it is zero, has the frequencies in cycles a sample beyond which the first capture was cut off.
	Band [2]float64 `json:"band,omitzero"`
	// These are the faults that were found, in dB from the signal, or 0. The drive corrects only the transmitter's.
	TransmitterImage float64 `json:"transmitter_image_db,omitempty"`
	TransmitterLeak  float64 `json:"transmitter_leak_db,omitempty"`
	ReceiverImage    float64 `json:"receiver_image_db,omitempty"`
	ReceiverDC       float64 `json:"receiver_dc_db,omitempty"`
}

// NMSE returns a signal model's error at a stair, in dB: on held-out samples if it has any.
func (m *Model) NMSE(stair *Stair) float64 {
	errors := stair.TrainMSE
	if stair.HeldOut != nil {
		errors = stair.HeldOut.MSE
	}
	const lowest = -400
	return max(lowest, 10*math.Log10(metric.Mean(errors)/max(m.Signal.Power, math.SmallestNonzeroFloat64)))
}

// Lags returns the least and the greatest lag of any feature.
func (m *Model) Lags() (first, last int) {
	for i, feature := range m.Features {
		if i == 0 || feature.Lag < first {
			first = feature.Lag
		}
		if i == 0 || feature.Lag > last {
			last = feature.Lag
		}
	}
	return first, last
}

// Latency returns how many later samples a prediction needs.
func (m *Model) Latency() int {
	first, _ := m.Lags()
	return max(0, -first)
}

// Startup returns how many samples it takes to extend a record.
func (m *Model) Startup() (samples int) {
	if m.Signal != nil {
		for _, channel := range m.Signal.Channels {
			samples = max(samples, len(channel.Extension))
		}
	}
	return samples
}

// History returns how many earlier samples a stream must keep.
func (m *Model) History() int {
	_, last := m.Lags()
	return max(last, m.Startup())
}

func (m *Model) checkSignal() error {
	s := m.Signal
	first, last := m.Lags()
	isText := func(field dataset.Field) bool { return field.Kind == dataset.Text }
	switch {
	case s == nil && (first != 0 || last != 0):
		return errors.New("its features have lags, but it is not a signal model")
	case s == nil:
		return nil
	case first < -MaxLag || last > MaxLag || s.Delay < -MaxLag || s.Delay > MaxLag:
		return fmt.Errorf("it has a lag or a delay beyond %d", MaxLag)
	case len(s.Channels) != len(m.Inputs) || len(s.Channels) > MaxChannels:
		return fmt.Errorf("it should have a channel for each input, and at most %d", MaxChannels)
	case slices.ContainsFunc(m.Schema.Inputs, isText) || slices.ContainsFunc(m.Schema.Targets, isText):
		return errors.New("it is a signal model, but has a column of text")
	case s.Limit < 0 || s.Power < 0 || !network.Finite(s.Limit, s.Power):
		return errors.New("its limit or its power is negative")
	}
	if inverse := s.Inverse; inverse != nil {
		if len(m.Inputs) != 1 || len(m.Targets) != 1 || m.Schema.Inputs[0].Kind != m.Schema.Targets[0].Kind {
			return errors.New("a predistorter should have one input, and one target of the same kind")
		}
		if inverse.Gain <= 0 || !network.Finite(inverse.Gain, 1/inverse.Gain) || inverse.Delay < -MaxLag || inverse.Delay > MaxLag {
			return fmt.Errorf("its amplifier has a gain of %g and a delay of %d", inverse.Gain, inverse.Delay)
		}
	}
	return each("channel", s.Channels, func(i int, c Channel) error { return c.check(m.Schema.Inputs[i].Kind) })
}

func (c Channel) check(kind dataset.Kind) error {
	switch {
	case c.Limit < 0 || c.Peak < 0 || !network.Finite(c.Limit, c.Peak, c.Image[0], c.Image[1]):
		return errors.New("its limit or its peak is negative, or its image is not finite")
	case len(c.Extension) > maxExtension:
		return fmt.Errorf("its extension has more than %d weights", maxExtension)
	case slices.ContainsFunc(c.Extension, func(w [2]float64) bool { return !network.Finite(w[:]...) }):
		return errors.New("its extension has a weight that is not finite")
	case kind == dataset.Real && (c.Image != [2]float64{} || slices.ContainsFunc(c.Extension, func(w [2]float64) bool { return w[1] != 0 })):
		return errors.New("its input is real, but it has an image or a complex extension")
	}
	return nil
}
