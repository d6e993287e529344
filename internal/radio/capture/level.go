package capture

import (
	"fmt"
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// A LevelMeter finds a signal that is on another scale than a model's, as a converter's counts are beside volts.
type LevelMeter struct {
	side    *encode.Side
	domains []spec.Domain
	samples int
	// Each has an entry for each field.
	squares, peak, lowest []float64
}

// NewLevelMeter returns a meter for one side of a model, whose training values the domains bound.
func NewLevelMeter(side *encode.Side, domains []spec.Domain) *LevelMeter {
	n := len(domains)
	return &LevelMeter{side: side, domains: domains, squares: make([]float64, n), peak: make([]float64, n), lowest: make([]float64, n)}
}

// Add measures the next raw samples.
func (m *LevelMeter) Add(raw simd.Mat) {
	m.samples += raw.Cols
	for i := range m.domains {
		planes := m.side.Planes(raw, i)
		m.squares[i] += planes.SumSquares()
		// The peak and the lowest value need not be exact, so a long record pays for few of its samples.
		for at := 0; at < planes.Cols; at += 1 + m.samples/searchedSamples {
			m.peak[i], m.lowest[i] = max(m.peak[i], math.Abs(planes.At(0, at))), min(m.lowest[i], planes.At(0, at))
		}
	}
}

// Check judges the samples so far. Until they have ended, quiet ones may be only a pause.
func (m *LevelMeter) Check(name string, ended bool) error {
	// A signal may be backed off by far more than it may be overdriven. Eight-bit counts are only about 100 times their floats.
	const tooLoud, tooQuiet, tooQuietForCounts = 4, 1000, 30
	for i, d := range m.domains {
		low, high := d.Low[0], d.High[0]
		peak, rms := max(-low, high), math.Sqrt(m.squares[i]/float64(m.samples*len(d.Low)))
		counts := low == math.Trunc(low) && high == math.Trunc(high) && peak > tooQuietForCounts
		quiet := m.peak[i] < peak/tooQuiet || counts && m.peak[i] < peak/tooQuietForCounts
		switch {
		case m.samples < FewestSamples || low == high:
		case rms > tooLoud*peak, ended && rms > 0 && quiet && rms < peak/tooQuietForCounts:
			return m.refuse(name, m.side.Fields[i], fmt.Sprintf("has an RMS of %.3g, and the model was fitted to values up to %.3g; "+
				"save both at one scale, not one as integer counts and one as floats", rms, peak))
		case counts && low >= 0 && m.lowest[i] < (low-high)/8:
			return m.refuse(name, m.side.Fields[i], fmt.Sprintf("goes down to %g, and the model was fitted to unsigned samples "+
				"from %g to %g that kept their offset; fit it again, on samples about zero", m.lowest[i], low, high))
		}
	}
	return nil
}

func (m *LevelMeter) refuse(name string, field dataset.Field, why string) error {
	return fmt.Errorf("%s: the signal %q is far from the model's training level: it %s", name, field.Name, why)
}

// CheckLevels fails if a record, as the model sees it, is far from the model's training level.
func (r Record) CheckLevels(m *predict.Predictor) error {
	inputs, targets := NewLevelMeter(m.Coder.Inputs, m.Spec.Inputs), NewLevelMeter(m.Coder.Targets, m.Spec.Targets)
	inputs.Add(r.Inputs)
	if r.Targets.Rows > 0 && r.Targets.Cols > 0 {
		targets.Add(r.Targets)
	}
	if err := inputs.Check(r.Name, true); err != nil {
		return err
	}
	return targets.Check(r.Name, true)
}
