package predistort

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/amplifier"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// A StandIn takes the place of an amplifier, for a predistorter to be tried on.
type StandIn struct {
	Respond func(drive simd.Mat) simd.Mat
	// Delay is in whole samples, and NMSE is how far the responses may be from the amplifier's, in dB.
	Delay int
	NMSE  float64
	// Refitted says that the responses are not the forward model's own. Band is then as in spec.Amplifier.
	Refitted bool
	Band     [2]float64
}

// NewStandIn makes one from a forward model, for drives up to a peak that are made from a wanted signal.
//
// A forward model is right only for signals as narrow as its capture, and a drive is wider. So its response to the wanted
// signal is taken as a capture, and modelled as for a predistorter. A model of version 1 is used as it is, and so is a real one.
func NewStandIn(
	ctx context.Context, forward *predict.Predictor, inverse *spec.Inverse, wanted simd.Mat, peak float64, pool *parallel.Pool,
) StandIn {
	s := StandIn{Delay: forward.Spec.Signal.Delay, NMSE: forward.Spec.NMSE(forward.Stair)}
	s.Respond = func(drive simd.Mat) simd.Mat {
		output, _ := filter.Respond(forward, pool, drive)
		return output
	}
	if wanted.Rows == 1 || forward.Spec.Signal.Capture == nil || s.NMSE > poorest {
		return s
	}
	x := wanted.ColRange(aroundPeak(wanted))
	x = dsp.Times(x, complex(max(1, peak/dsp.Peak(x)), 0))
	x, y := receiver.Retime(x, s.Respond(x), s.Delay)
	if x.Cols < amplifier.FewestSamples+2*capture.EdgeSamples {
		return s
	}
	// An image stays in the output unless the predistorter's fit found it to be the receiver's.
	found := spec.Amplifier{}
	if inverse.Amplifier != nil {
		found = *inverse.Amplifier
	}
	options := amplifier.Options{TransmitterImage: found.TransmitterImage != 0 || found.ReceiverImage == 0, Pool: pool}
	options.ReceiverImage = found.ReceiverImage != 0
	model := amplifier.Fit(ctx, []amplifier.Capture{{Input: capture.Inside(x, 0), Output: capture.Inside(y, 0)}}, options)
	if model.NMSE > poorest {
		return s
	}
	nmse := dsp.Decibels(math.Pow(10, s.NMSE/10)+math.Pow(10, model.NMSE/10), 1)
	respond := func(drive simd.Mat) simd.Mat { return model.Respond(drive, pool) }
	return StandIn{Respond: respond, NMSE: nmse, Refitted: true, Band: model.Band}
}
