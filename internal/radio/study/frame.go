package study

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// CheckColumns refuses columns that cannot be a signal's, or with inverse a predistorter's.
func CheckColumns(schema dataset.Schema, inverse bool) error {
	for _, field := range slices.Concat(schema.Inputs, schema.Targets) {
		if field.Kind == dataset.Text {
			return fmt.Errorf("column %q is text, and a signal's columns must be numbers; leave it out with --ignore", field.Name)
		}
	}
	switch {
	case max(len(schema.Inputs), len(schema.Targets)) > spec.MaxChannels:
		return fmt.Errorf("a signal has at most %d inputs and %[1]d outputs, a column or a pair each, with a row for each sample",
			spec.MaxChannels)
	case inverse && (len(schema.Inputs) != 1 || len(schema.Targets) != 1 || schema.Inputs[0].Kind != schema.Targets[0].Kind):
		return errors.New("a predistorter needs one input and one output, both real or both complex; name them with --inputs and --target")
	}
	return nil
}

// Frame returns the model without stairs, with a feature for each channel at each lag.
func (s *Study) Frame() *spec.Model {
	m := s.unlagged
	m.Features = nil
	for _, lag := range s.window.Lags {
		for _, feature := range s.unlagged.Features {
			feature.Lag = lag
			m.Features = append(m.Features, feature)
		}
	}
	return &m
}

// Params counts the real numbers in the channels' images and offsets.
func (s *Study) Params() (count int) {
	var numbers []float64
	for _, feature := range s.unlagged.Features {
		numbers = append(numbers, feature.Center[:]...)
	}
	for _, channel := range s.unlagged.Signal.Channels {
		numbers = append(numbers, channel.Image[:]...)
	}
	return len(slices.DeleteFunc(numbers, func(x float64) bool { return x == 0 }))
}

// Floor returns the error that a predistorter may have beyond its own, as a mean square: that of its amplifier's model.
func (s *Study) Floor() float64 {
	if s == nil || s.Plan == nil {
		return 0
	}
	return s.Plan.Floor() * s.unlagged.Signal.Power
}

// Check refuses a predistorter that gives next to nothing of the drive.
func (s *Study) Check(m *spec.Model) error {
	const most = 0.5
	if stair := m.Stair(m.Chosen); s.Plan != nil && !(stair.TrainMSE[0] < most*m.Stairs[0].TrainMSE[0]) {
		return fmt.Errorf("%s: a predistorter of %d units gives less than half of the drive's power; "+
			"allow more --max-params or --time, and --taps that include 0", s.record.Name, stair.Units)
	}
	return nil
}

// Finish drops the taps that no stair reads. If the training record plainly
// began from rest, as a simulation does, it takes others to do so too.
func (s *Study) Finish(m *spec.Model) {
	blocks := make([]network.Block, len(m.Bases))
	for i, basis := range m.Bases {
		blocks[i].Reads = basis.Reads
	}
	m.Features = encode.Narrow(m.Features, blocks)
	for i := range m.Bases {
		m.Bases[i].Reads = blocks[i].Reads
	}
	atRest := *m
	atRest.Signal = new(*m.Signal)
	atRest.Signal.Channels = slices.Clone(m.Signal.Channels)
	for i := range m.Inputs {
		atRest.Signal.Channels[i].Extension, atRest.Signal.Channels[i].Peak = nil, 0
	}
	headError := func(m *spec.Model) float64 {
		misses, _ := filter.Respond(predict.New(m, m.Chosen), nil, s.head.Inputs)
		misses.AddScaled(-1, s.head.Targets)
		return misses.ColRange(0, max(0, misses.Cols-extensionOrder-m.Latency())).SumSquares()
	}
	if headError(&atRest) < headError(m)/2 {
		*m = atRest
	}
}
