package predistort

import (
	"context"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/amplifier"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/receiver"
)

// Where an IQ image arises.
const (
	Transmitter = "transmitter"
	Receiver    = "receiver"
	Both        = "both"
)

func (p *Plan) modelIQ(ctx context.Context, captures []receiver.Aligned, options Options) error {
	first, found := captures[0], p.Inverse.Amplifier
	var pairs []amplifier.Capture
	for _, c := range captures {
		x, y := dsp.Align(c.Inputs, withoutKnownImage(c), c.Delay)
		from, count := aroundPeak(x)
		pairs = append(pairs, amplifier.Capture{Input: x.ColRange(from, count), Output: y.ColRange(from, count)})
	}
	side := options.Image
	if side == "" && first.ReceiverImage != 0 {
		// Under a carrier offset the receiver's image turns the other way, so one that stays is the transmitter's.
		side = Transmitter
	}
	if options.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Time)
		defer cancel()
	}
	allowed := amplifier.Options{TransmitterImage: side != Receiver, ReceiverImage: side != Transmitter, Pool: options.Pool}
	model := amplifier.Fit(ctx, pairs, allowed)
	if err := p.judge(first.Name, model.NMSE, options); err != nil {
		return err
	}

	// A fault below the model's error, or 60 dB down, is left alone.
	level := func(power float64) float64 {
		if power < max(p.Floor(), 1e-6) {
			return 0
		}
		return dsp.Decibels(power, 1)
	}
	faults := model.Faults()
	found.Band = model.Band
	found.TransmitterImage, found.TransmitterLeak = level(faults.TransmitterImage), level(faults.TransmitterLeak)
	found.ReceiverImage, found.ReceiverDC = level(max(faults.ReceiverImage, dsp.Squared(first.ReceiverImage))), level(faults.ReceiverDC)
	if image := level(faults.TransmitterImage + faults.ReceiverImage); side == "" && image != 0 {
		return fmt.Errorf("%s: the output has an IQ image at %.1f dB, which the drive should cancel only if it is the transmitter's; "+
			"say which it is with --image %s, %s or %s", first.Name, image, Transmitter, Receiver, Both)
	}

	input := dsp.Peak(first.Inputs)
	if err := p.setGain(first.Name, input, dsp.Peak(model.Clean(withoutKnownImage(first))), options); err != nil {
		return err
	}
	p.sensitivity = model.Sensitivity
	p.correct = func(x simd.Mat) (inputs, drive simd.Mat) {
		// At a higher gain than the peaks', only a smaller signal can be sent.
		x = dsp.Times(x, complex(math.Min(1, p.InputLimit/input), 0))
		return x, model.Drive(dsp.Times(x, complex(p.Inverse.Gain, 0)), found.TransmitterImage != 0, found.TransmitterLeak != 0)
	}
	return nil
}

func withoutKnownImage(c receiver.Aligned) simd.Mat {
	if c.ReceiverImage == 0 {
		return c.Targets
	}
	return dsp.Map(c.Targets, func(_ int, z complex128) complex128 { return dsp.WithoutImage(z, c.ReceiverImage) })
}
