package newel

import (
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/predistort"
	"github.com/newel-ml/newel/internal/radio/study"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// SignalOptions steer the fit of rows that are samples in time. The zero value is right for most signals.
type SignalOptions struct {
	// Taps fixes the lags at which the inputs may be read, which are otherwise found from the data.
	Taps *Taps
	// LookAhead is the most samples beyond the delay that a prediction may read, 5 if nil.
	// With 0 no prediction depends on a later sample, even at the start of a record.
	LookAhead *int
	// Conjugate conjugates the output, for a receiver that swaps I and Q or mirrors the spectrum.
	// The model remembers that, and does the same to a record that it is scored on.
	Conjugate bool
	// Inverse fits a predistorter for the amplifier whose input and output the data holds.
	Inverse bool
	// Gain is what the predistorted amplifier should have, or 0 for the ratio of its peak output to its peak input.
	Gain float64
	// Image says where an IQ image arises. A predistorter's fit stops at an image that could be either side's, unless it is told.
	Image ImageSource
	// Refine has more captures of a predistorter's amplifier: each the drive that was played, and the output that it gave.
	Refine []Data
}

// An ImageSource is where an IQ image arises.
type ImageSource string

// The sources of an image.
const (
	// TransmitterImage is cancelled by the drive.
	TransmitterImage ImageSource = predistort.Transmitter
	// ReceiverImage is removed from the capture.
	ReceiverImage ImageSource = predistort.Receiver
	// BothImages are told apart by the distortion that only the transmitter's goes through.
	BothImages ImageSource = predistort.Both
)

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
	case (s.Image != "" || len(s.Refine) > 0) && !s.Inverse:
		return search.Refuse("only a predistorter's fit takes an image's source or more captures; ask for the inverse too")
	case !slices.Contains([]ImageSource{"", TransmitterImage, ReceiverImage, BothImages}, s.Image):
		return search.Refuse("an image's source is %s, %s or %s, not %q", TransmitterImage, ReceiverImage, BothImages, s.Image)
	case slices.ContainsFunc(s.Refine, Data.dropsRows):
		return errSignalGaps
	case slices.ContainsFunc(s.Refine, func(d Data) bool { return d.Weights != "" }):
		return errSignalWeights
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
	options := &study.Options{
		Taps: (*study.Taps)(s.Taps), LookAhead: s.LookAhead, Conjugate: s.Conjugate,
		Inverse: s.Inverse, Gain: s.Gain, Image: string(s.Image),
	}
	for _, data := range s.Refine {
		options.Refine = append(options.Refine, intake.Data(data))
	}
	return options
}
