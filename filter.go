package newel

import (
	"errors"
	"slices"

	"github.com/newel-ml/newel/internal/radio/filter"
)

// A Filter runs a signal model on a stream. Its predictions, taken together, are
// those of [Model.Predict] on the whole record, bit for bit, however the stream
// is cut. It serves one stream at a time, and does not allocate once it is running.
type Filter struct {
	model  *Model
	engine *filter.Filter
}

// Filter returns a filter at the start of a record.
func (m *Model) Filter() (*Filter, error) {
	if m.spec.Signal == nil {
		return nil, errors.New("the model was not fitted to a signal, so its rows have no order; use Predict")
	}
	return &Filter{m, filter.New(m.predictor)}, nil
}

// Latency returns how many samples the predictions trail the input by. They begin once
// Spec().Startup() samples have come, from which the time before the record is made up.
func (f *Filter) Latency() int { return f.model.spec.Latency() }

// Process takes the next samples, laid out as for [Model.Predict], and appends
// to y the predictions that they complete. After an error it has taken none of them.
func (f *Filter) Process(y, x []float64) ([]float64, error) { return f.engine.Process(y, x) }

// Flush ends the record, and appends to y the predictions that are still owed. The filter can then start another.
func (f *Filter) Flush(y []float64) []float64 { return f.engine.Flush(y) }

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
	return slices.Grow(y, (f.engine.Owed()+samples)*len(f.model.spec.Targets))
}
