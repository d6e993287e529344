package capture

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/table/predict"
)

// Inside returns an output without its edges, or all of it if it has nothing else.
func Inside(y simd.Mat, delay int) simd.Mat {
	if count := y.Cols - 2*EdgeSamples - max(delay, -delay); count > 0 {
		return y.ColRange(EdgeSamples+max(delay, 0), count)
	}
	return y
}

// NMSE returns the error's power over the targets', in dB.
func NMSE(predictions, targets simd.Mat) float64 {
	errors := predictions.Clone()
	errors.AddScaled(-1, targets)
	return dsp.Decibels(errors.SumSquares(), targets.SumSquares())
}

// Distortion returns the power of what differs in an output from the best multiple of a wanted signal, over that multiple's, in dB.
func Distortion(wanted, output simd.Mat, delay int) float64 {
	x, y := dsp.Align(wanted, output, delay)
	x, y = Inside(x, 0), Inside(y, 0)
	linear := math.Pow(cmplx.Abs(dsp.Inner(x, y)), 2) / x.SumSquares()
	return dsp.Decibels(max(0, y.SumSquares()-linear), linear)
}

// Diagnose looks for a fault in the record, if a model's NMSE inside it is poor.
func (r Record) Diagnose(m *predict.Predictor, insideNMSE float64) (notes []string, err error) {
	// An error this large, and twice the one in training, casts doubt on the record.
	const poor = -10
	signal := m.Spec.Signal
	doubtful := insideNMSE > max(poor, 3+dsp.Decibels(metric.Mean(m.Stair.TrainMSE), signal.Power)) || insideNMSE > -1
	if !doubtful || r.Inputs.Cols < FewestSamples {
		return nil, nil
	}
	link, err := r.Link(m.Coder)
	trained := signal.Delay
	if signal.Inverse != nil {
		trained = signal.Inverse.Delay
	}
	if err == nil && link.Delay != trained {
		const note = "the delay is %d samples in this record, and was %d in the training record; align them alike"
		notes = append(notes, fmt.Sprintf(note, link.Delay, trained))
	}
	return notes, err
}
