package newel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Filter runs a signal model on a stream. Its predictions, taken together, are
// those of [Model.Predict] on the whole record, bit for bit, however the stream
// is cut. It serves one stream at a time, and does not allocate once it is running.
type Filter struct {
	model                     *Model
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

// Filter returns a filter at the start of a record.
func (m *Model) Filter() (*Filter, error) {
	if m.spec.Signal == nil {
		return nil, errors.New("the model was not fitted to a signal, so its rows have no order; use Predict")
	}
	return m.newFilter(), nil
}

func (m *Model) newFilter() *Filter {
	f := &Filter{model: m, history: m.spec.History(), latency: m.spec.Latency(), startup: m.spec.Startup()}
	f.buffer = simd.NewMat(m.InputWidth(), f.history)
	return f
}

// Latency returns how many samples the predictions trail the input by. They begin once
// Spec().Startup() samples have come, from which the time before the record is made up.
func (f *Filter) Latency() int { return f.latency }

// Process takes the next samples, laid out as for [Model.Predict], and appends
// to y the predictions that they complete. After an error it has taken none of them.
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
	const together = 8 * chunkRows
	for piece := range slices.Chunk(x, together*in) {
		f.raw = f.raw.Reuse(in, len(piece)/in)
		simd.Transpose(f.raw, simd.Dense(f.raw.Cols, in, piece))
		f.take(f.raw)
		y = appendRows(y, f.give(nil))
	}
	return y, nil
}

// Flush ends the record, and appends to y the predictions that are still owed. The filter can then start another.
func (f *Filter) Flush(y []float64) []float64 { return appendRows(y, f.finish(nil)) }

// ProcessComplex is Process for a model whose inputs and targets are all complex.
func (f *Filter) ProcessComplex(y, x []complex128) ([]complex128, error) {
	if err := f.model.checkComplex(); err != nil {
		return y, err
	}
	y = f.makeRoom(y, len(x)/len(f.model.spec.Inputs))
	added, err := f.Process(parts(y[len(y):cap(y)])[:0], parts(x))
	return y[:len(y)+len(added)/2], err
}

// FlushComplex is Flush to go with ProcessComplex.
func (f *Filter) FlushComplex(y []complex128) []complex128 {
	y = f.makeRoom(y, 0)
	return y[:len(y)+len(f.Flush(parts(y[len(y):cap(y)])[:0]))/2]
}

func (f *Filter) makeRoom(y []complex128, samples int) []complex128 {
	return slices.Grow(y, (f.held+samples)*len(f.model.spec.Targets))
}

func appendRows(y []float64, planes simd.Mat) []float64 {
	size := planes.Rows * planes.Cols
	y = slices.Grow(y, size)[:len(y)+size]
	simd.Transpose(simd.Dense(planes.Cols, planes.Rows, y[len(y)-size:]), planes)
	return y
}

// predictRecord is Predict for a signal model.
func (m *Model) predictRecord(y, x []float64) error {
	in, out := m.InputWidth(), m.OutputWidth()
	if len(x)%in != 0 || len(y) != len(x)/in*out {
		return fmt.Errorf("the model takes samples of %d values and gives samples of %d, but was passed %d and room for %d", in, out, len(x), len(y))
	}
	f := m.filters.Get().(*Filter)
	defer m.filters.Put(f)
	y, err := f.Process(y[:0], x)
	f.Flush(y)
	return err
}

// respond returns the predictions for a whole record of raw planes, and how many samples were limited.
func (m *Model) respond(pool *parallel.Pool, raw simd.Mat) (predictions simd.Mat, limited int) {
	const together = 1 << 14
	f, done := m.newFilter(), 0
	predictions = simd.NewMat(m.OutputWidth(), raw.Cols)
	keep := func(some simd.Mat) {
		if some.Cols > 0 {
			predictions.ColRange(done, some.Cols).Copy(some)
			done += some.Cols
		}
	}
	for from := 0; from < raw.Cols; from += together {
		f.take(raw.ColRange(from, min(together, raw.Cols-from)))
		keep(f.give(pool))
	}
	keep(f.finish(pool))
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
		if f.first = 0; kept.Cols > 0 {
			f.window().Copy(kept)
		}
	}
	f.held += count
	return f.buffer.ColRange(f.first+f.history+f.held-count, count)
}

// take adds raw samples to the record.
func (f *Filter) take(raw simd.Mat) {
	if raw.Cols == 0 {
		return
	}
	samples := f.hold(raw.Cols)
	samples.Copy(raw)
	f.taken += raw.Cols
	f.limited += f.model.coder.Prepare(samples)
	if f.taken >= f.startup {
		f.start()
	}
}

func (f *Filter) start() {
	if !f.started {
		f.extend(dsp.Extender.Backwards, f.history)
		f.started = true
	}
}

func (f *Filter) extend(direction func(dsp.Extender, simd.Mat, int), count int) {
	for i, channel := range f.model.spec.Signal.Channels {
		direction(dsp.Extender{Weights: channel.Extension, Peak: channel.Peak}, f.model.coder.Inputs.Planes(f.window(), i), count)
	}
}

// give returns the predictions that are ready, which are valid until its next call. The pool may be nil.
func (f *Filter) give(pool *parallel.Pool) simd.Mat {
	count := f.held - f.latency
	if !f.started || count <= 0 {
		return simd.Mat{}
	}
	f.predictions = f.predictions.Reuse(f.model.OutputWidth(), count)
	if pool == nil {
		f.predict(0, count)
	} else {
		const piece = 4 * chunkRows
		pool.For((count+piece-1)/piece, func(i int) { f.predict(i*piece, min(count, (i+1)*piece)) })
	}
	for t := range f.model.spec.Targets {
		f.limited += dsp.Limit(f.model.coder.Targets.Planes(f.predictions, t), f.model.spec.Signal.Limit)
	}
	f.first, f.held = f.first+count, f.held-count
	return f.predictions
}

func (f *Filter) predict(from, to int) {
	m := f.model
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	for ; from < to; from += chunkRows {
		count := min(chunkRows, to-from)
		m.predictChunk(w, f.predictions.ColRange(from, count), f.window().ColRange(from, f.history+count+f.latency))
	}
}

// finish returns the last predictions of a record, and starts another.
func (f *Filter) finish(pool *parallel.Pool) (predictions simd.Mat) {
	if f.taken > 0 {
		f.start()
		f.hold(f.latency)
		f.extend(dsp.Extender.Forwards, f.latency)
		predictions = f.give(pool)
	}
	f.first, f.held, f.taken, f.started = 0, 0, 0, false
	return predictions
}

func limitNotes(limited int) []string {
	if limited == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d samples were limited to the amplitudes that the model was trained on", limited)}
}
