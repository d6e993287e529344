package predistort

import (
	"context"
	"fmt"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/amplifier"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/radio/receiver"
)

func (p *Plan) modelReal(ctx context.Context, captures []receiver.Aligned, options Options) error {
	c := captures[0]
	if len(captures) > 1 || options.Image != "" {
		return fmt.Errorf("%s: --refine and --image are for IQ signals, and this one is real", c.Name)
	}
	model, err := options.FitReal(ctx, c.Record)
	if err != nil {
		return err
	}
	if err := p.judge(c.Name, model.Spec.NMSE(model.Stair), options); err != nil {
		return err
	}
	if err := p.setGain(c.Name, p.DriveLimit, dsp.Peak(c.Targets), options); err != nil {
		return err
	}
	respond := func(drive simd.Mat) simd.Mat {
		// The last outputs come after the drive has ended, so it goes on for as long as the delay.
		early, late := max(0, -c.Delay), max(0, c.Delay)
		output, _ := filter.Respond(model, options.Pool, dsp.Resample(drive, float64(-early), 1, early+drive.Cols+late))
		output = output.ColRange(late, drive.Cols)
		output.Scale(1 / p.Inverse.Gain)
		return output
	}
	p.correct = func(x simd.Mat) (inputs, drive simd.Mat) {
		drive = amplifier.LearnDrive(x, p.DriveLimit, respond)
		return respond(drive), drive
	}
	return nil
}
