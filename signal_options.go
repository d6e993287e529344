package newel

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/study"
	"github.com/newel-ml/newel/spec"
)

// SignalOptions steer the fit of rows that are samples in time. The zero value is right for most signals.
type SignalOptions struct {
	// Taps fixes the lags at which the inputs may be read, which are otherwise found from the data.
	Taps *Taps
	// LookAhead is the most samples beyond the delay that a prediction may read, 5 if nil.
	// With 0 no prediction depends on a later sample, even at the start of a record.
	LookAhead *int
	// Inverse fits a predistorter for the amplifier whose input and output the data holds.
	Inverse bool
	// Gain is what the predistorted amplifier should have, or 0 for the ratio of its peak output to its peak input.
	Gain float64
}

// Taps are the lags From to To. Lag 1 is the sample before the one predicted, and lag -1 the one after.
type Taps struct{ From, To int }

func (s *SignalOptions) check(o *Options) error {
	switch t := s.Taps; {
	case o.Classify || o.Group != "" || o.KeepState || o.Basis != nil:
		return search.Refuse("a signal cannot be fitted with classes, groups, a state or a basis")
	case s.LookAhead != nil && (*s.LookAhead < 0 || *s.LookAhead > study.UsualLookAhead):
		return search.Refuse("the look-ahead must be 0 to %d samples, not %d; for more, name the taps",
			study.UsualLookAhead, *s.LookAhead)
	case s.Gain != 0 && !s.Inverse:
		return search.Refuse("only a predistorter has a gain; ask for the inverse too")
	case s.Gain < 0 || s.Gain != 0 && !network.Finite(s.Gain, 1/s.Gain):
		return search.Refuse("the gain must be a positive ratio of amplitudes, not %g", s.Gain)
	case t == nil:
		return nil
	case s.LookAhead != nil:
		return search.Refuse("the taps say how far to look ahead; give them or a look-ahead, not both")
	case t.From > t.To || t.From < -spec.MaxLag || t.To > spec.MaxLag || t.To-t.From >= study.MaxTaps:
		return search.Refuse("taps %d:%d should rise, number at most %d, and lie within %d of 0",
			t.From, t.To, study.MaxTaps, spec.MaxLag)
	}
	return nil
}

// forJob returns the options as package study takes them, or nil for a table.
func (s *SignalOptions) forJob() *study.Options {
	if s == nil {
		return nil
	}
	return &study.Options{Taps: (*study.Taps)(s.Taps), LookAhead: s.LookAhead, Inverse: s.Inverse, Gain: s.Gain}
}
