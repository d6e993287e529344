// Package filter runs a signal model on a record that comes in pieces, and makes up the time before and after it.
package filter

import (
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// A Filter serves one record at a time, and does not allocate once it is running.
type Filter struct {
	model                     *predict.Predictor
	history, latency, startup int
	// From column first on, buffer has history samples that have been predicted and then held ones that have not.
	buffer      simd.Mat
	first, held int
	// started says that the history is there: the record has been extended backwards.
	started bool
	// taken counts the record's samples, and limited those that were scaled down on the way in or out.
	taken, limited   int
	raw, predictions simd.Mat
}

// New returns a filter at the start of a record.
func New(m *predict.Predictor) *Filter {
	f := &Filter{model: m, history: m.Spec.History(), latency: m.Spec.Latency(), startup: m.Spec.Startup()}
	f.buffer = simd.NewMat(m.InputWidth(), f.history)
	return f
}

// Owed returns how many samples have been taken and not yet predicted.
func (f *Filter) Owed() int { return f.held }

// Limited returns how many samples have been scaled down.
func (f *Filter) Limited() int { return f.limited }

// Process is Take and Give for samples that are rows of values. It checks them all before it takes any.
func (f *Filter) Process(y, x []float64) ([]float64, error) {
	in := f.model.InputWidth()
	if len(x)%in != 0 {
		return y, fmt.Errorf("the model takes samples of %d values, but was passed %d", in, len(x))
	}
	for i, value := range x {
		if value-value != 0 {
			return y, fmt.Errorf("sample %d: an input is %v", f.taken+i/in+1, value)
		}
	}
	const together = 8 * predict.ChunkRows
	for piece := range slices.Chunk(x, together*in) {
		f.raw = f.raw.Reuse(in, len(piece)/in)
		simd.Transpose(f.raw, simd.Dense(f.raw.Cols, in, piece))
		f.Take(f.raw)
		y = appendRows(y, f.Give(nil))
	}
	return y, nil
}

// Flush is Finish for rows of values.
func (f *Filter) Flush(y []float64) []float64 { return appendRows(y, f.Finish(nil)) }

func appendRows(y []float64, planes simd.Mat) []float64 {
	size := planes.Rows * planes.Cols
	y = slices.Grow(y, size)[:len(y)+size]
	simd.Transpose(simd.Dense(planes.Cols, planes.Rows, y[len(y)-size:]), planes)
	return y
}

// Respond returns the predictions for a whole record of raw planes, and how many samples were limited.
func Respond(m *predict.Predictor, pool *parallel.Pool, raw simd.Mat) (predictions simd.Mat, limited int) {
	const together = 1 << 14
	f, done := New(m), 0
	predictions = simd.NewMat(m.OutputWidth(), raw.Cols)
	keep := func(some simd.Mat) {
		if some.Cols > 0 {
			predictions.ColRange(done, some.Cols).Copy(some)
			done += some.Cols
		}
	}
	for from := 0; from < raw.Cols; from += together {
		f.Take(raw.ColRange(from, min(together, raw.Cols-from)))
		keep(f.Give(pool))
	}
	keep(f.Finish(pool))
	return predictions, f.limited
}

// window returns the history and the held samples.
func (f *Filter) window() simd.Mat { return f.buffer.ColRange(f.first, f.history+f.held) }

// hold adds room for count samples to the window, and returns it.
func (f *Filter) hold(count int) simd.Mat {
	if kept := f.window(); f.first+kept.Cols+count > f.buffer.Cols {
		// With room for twice the window, each sample is moved about once.
		if needed := 2*kept.Cols + count; needed > f.buffer.Cols {
			f.buffer = simd.NewMat(kept.Rows, needed+f.latency+f.startup)
		}
		f.first = 0
		if kept.Cols > 0 {
			f.window().Copy(kept)
		}
	}
	f.held += count
	return f.buffer.ColRange(f.first+f.history+f.held-count, count)
}

// Take adds raw samples to the record.
func (f *Filter) Take(raw simd.Mat) {
	if raw.Cols == 0 {
		return
	}
	samples := f.hold(raw.Cols)
	samples.Copy(raw)
	f.taken += raw.Cols
	f.limited += Prepare(samples, f.model.Coder.Inputs, f.model.Spec.Signal.Channels)
	if f.taken >= f.startup {
		f.start()
	}
}

// Prepare limits raw samples and adds their images, as a signal model's channels say. It returns how many it limited.
func Prepare(raw simd.Mat, inputs *encode.Side, channels []spec.Channel) (limited int) {
	for i, channel := range channels {
		planes := inputs.Planes(raw, i)
		limited += dsp.Limit(planes, channel.Limit)
		dsp.AddImage(planes, complex(channel.Image[0], channel.Image[1]))
	}
	return limited
}

func (f *Filter) start() {
	if !f.started {
		f.extend(dsp.Extender.Backwards, f.history)
		f.started = true
	}
}

func (f *Filter) extend(direction func(dsp.Extender, simd.Mat, int), count int) {
	for i, channel := range f.model.Spec.Signal.Channels {
		direction(dsp.Extender{Weights: channel.Extension, Peak: channel.Peak}, f.model.Coder.Inputs.Planes(f.window(), i), count)
	}
}

// Give returns the predictions that are ready, which are valid until its next call. The pool may be nil.
func (f *Filter) Give(pool *parallel.Pool) simd.Mat {
	count := f.held - f.latency
	if !f.started || count <= 0 {
		return simd.Mat{}
	}
	f.predictions = f.predictions.Reuse(f.model.OutputWidth(), count)
	if pool == nil {
		f.predictRange(0, count)
	} else {
		const piece = 4 * predict.ChunkRows
		pool.Pieces(count, piece, func(first, length int) { f.predictRange(first, first+length) })
	}
	for t := range f.model.Spec.Targets {
		f.limited += dsp.Limit(f.model.Coder.Targets.Planes(f.predictions, t), f.model.Spec.Signal.Limit)
	}
	f.first, f.held = f.first+count, f.held-count
	return f.predictions
}

func (f *Filter) predictRange(from, to int) {
	f.model.Planes(f.predictions.ColRange(from, to-from), f.window().ColRange(from, f.history+to-from+f.latency))
}

// Finish returns the last predictions of a record, and starts another.
func (f *Filter) Finish(pool *parallel.Pool) (predictions simd.Mat) {
	if f.taken > 0 {
		f.start()
		f.hold(f.latency)
		f.extend(dsp.Extender.Forwards, f.latency)
		predictions = f.Give(pool)
	}
	f.first, f.held, f.taken, f.started = 0, 0, 0, false
	return predictions
}

// LimitNotes tells the user of limited samples, if there were any.
func LimitNotes(limited int) []string {
	if limited == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d samples were limited to the amplitudes that the model was trained on", limited)}
}
