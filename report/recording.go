package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/table/predict"
)

// A recording is what a survey keeps of a whole record.
type recording struct {
	// length counts the samples, edges and all, and power is the targets' mean over those.
	length int
	power  float64
	// For each target, spectra has those of the first input, the actual values, the predictions and the errors,
	// in dB from the second's peak.
	spectra [][4][]float64
	// For each target, drift has the error's power in each stretch of the record, in dB from the target's.
	drift [][]float64
}

const stretches = 120

// surveyRecord is surveyRows for a signal, whose examples get the input that is a delay earlier.
// It leaves out the record's edges, whose outputs come of inputs that were not recorded, and would swamp every plot and check.
func (r *report) surveyRecord(ctx context.Context, s *survey, coder *encode.Coder, examples *intake.Examples) error {
	record, err := capture.Read(ctx, s.path, examples)
	if err != nil {
		return err
	}
	if record, _, err = receiver.Match(ctx, predict.New(r.Model, r.Chosen), record, parallel.NewPool(1)); err != nil {
		return err
	}
	inputs, actual := record.Inputs, record.Targets
	x, y := inputs.Transposed(), actual.Transposed()
	predicted, err := r.predict(x)
	if err != nil {
		return err
	}
	first, length := capture.InsideRange(x.Rows, r.Signal.Delay)
	for n := first; n < first+length; n++ {
		cause := max(0, min(x.Rows-1, n-r.Signal.Delay))
		place := func() string { return fmt.Sprintf("%s, sample %d", s.path, n+1) }
		r.add(s, example{inputs: x.Row(cause), predicted: predicted.Row(n), actual: y.Row(n), weight: 1}, place)
	}
	s.power = dsp.Power(actual) / float64(len(r.targets))
	s.length, s.Rows = s.Rows, length
	inputs, actual, predicted = inputs.ColRange(first, length), actual.ColRange(first, length), predicted.Transposed().ColRange(first, length)
	s.outside = coder.Inputs.CountOutside(inputs)
	for t := range r.targets {
		own, truth := coder.Targets.Planes(predicted, t), coder.Targets.Planes(actual, t)
		s.record(coder.Inputs.Planes(inputs, 0), truth, own)
		var e metric.Errors
		e.Add(own, truth, nil)
		s.Targets[t] = newel.TargetScore{MSE: e.MSE(), RMSE: math.Sqrt(e.MSE()), MAE: e.MAE(), Max: e.Max(), R2: e.R2()}
	}
	return nil
}

func (r *recording) record(input, actual, predicted simd.Mat) {
	residual := actual.Clone()
	residual.AddScaled(-1, predicted)
	var spectra [4][]float64
	for i, signal := range []simd.Mat{input, actual, predicted, residual} {
		const mostBins = 512
		bins := dsp.Spectrum(signal)
		for neighbours := range slices.Chunk(bins, max(1, len(bins)/mostBins)) {
			spectra[i] = append(spectra[i], metric.Mean(neighbours))
		}
	}
	own, peak := slices.Max(spectra[0]), slices.Max(spectra[1])
	for i, reference := range []float64{own, peak, peak, peak} {
		for bin, power := range spectra[i] {
			spectra[i][bin] = dsp.Decibels(power, reference)
		}
	}
	drift, power := make([]float64, min(stretches, actual.Cols)), dsp.Power(actual)
	for i := range drift {
		from, to := i*actual.Cols/len(drift), (i+1)*actual.Cols/len(drift)
		drift[i] = dsp.Decibels(dsp.Power(residual.ColRange(from, to-from)), power)
	}
	r.spectra, r.drift = append(r.spectra, spectra), append(r.drift, drift)
}
