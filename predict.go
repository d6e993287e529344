package newel

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// chunkRows is how many rows are encoded, summed and decoded together, while they are in cache.
const chunkRows = 240

// A workspace is the memory for predicting one chunk.
type workspace struct {
	raw, features, sums, results simd.Mat
	scratch                      network.Scratch
	// Only derivatives need these.
	predictions, gradients simd.Mat
}

// InputWidth returns the float64s in a row of inputs: one for a real input, two
// for a complex one, and for a category one, its level's place in Spec().Inputs.
func (m *Model) InputWidth() int { return m.coder.Inputs.Width() }

// OutputWidth returns the float64s in a row of predictions: one for a real
// target, two for a complex one, or for a classifier each class's score.
func (m *Model) OutputWidth() int { return m.coder.OutputWidth() }

// Predict sets y from x. Each holds any number of rows, one after another, of
// [Model.OutputWidth] and [Model.InputWidth] values. For a signal model x is
// one whole record; [Model.Filter] takes one in pieces. It does not allocate.
func (m *Model) Predict(y, x []float64) error {
	if m.spec.Signal != nil {
		return m.predictRecord(y, x)
	}
	// The cache has room for more rows of a narrow model, whose time goes largely on calls.
	const narrow = 8
	chunk := chunkRows
	if max(m.coder.Features(), m.OutputWidth()) <= narrow {
		chunk *= 3
	}
	return m.mapRows(y, x, m.OutputWidth(), chunk, (*Model).predictChunk)
}

// mapRows checks rows of inputs, and has compute turn their planes into those of rows of results, a chunk at a time.
func (m *Model) mapRows(y, x []float64, out, chunk int, compute func(m *Model, w *workspace, results, raw simd.Mat)) error {
	in := m.InputWidth()
	rows := len(x) / in
	if len(x) != rows*in || len(y) != rows*out {
		return fmt.Errorf("the model takes rows of %d values and gives rows of %d, but was passed %d and room for %d", in, out, len(x), len(y))
	}
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	for from := 0; from < rows; from += chunk {
		count := min(chunk, rows-from)
		w.raw, w.results = w.raw.Reuse(in, count), w.results.Reuse(out, count)
		simd.Transpose(w.raw, simd.Dense(count, in, x[from*in:]))
		if row, err := m.coder.Inputs.Check(w.raw); err != nil {
			return fmt.Errorf("row %d: %w", from+row+1, err)
		}
		compute(m, w, w.results, w.raw)
		simd.Transpose(simd.Dense(count, out, y[from*out:]), w.results)
	}
	return nil
}

// PredictComplex is Predict for a model whose inputs and targets are all complex.
func (m *Model) PredictComplex(y, x []complex128) error {
	if err := m.checkComplex(); err != nil {
		return err
	}
	return m.Predict(parts(y), parts(x))
}

// parts views complex numbers as their real and imaginary parts.
func parts(z []complex128) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(z))), 2*len(z))
}

// predictPlanes sets predictions from raw planes of any length.
func (m *Model) predictPlanes(predictions, raw simd.Mat) {
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	for from := 0; from < raw.Cols; from += chunkRows {
		count := min(chunkRows, raw.Cols-from)
		m.predictChunk(w, predictions.ColRange(from, count), raw.ColRange(from, count))
	}
}

func (m *Model) predictChunk(w *workspace, predictions, raw simd.Mat) {
	f := m.coder.Field
	w.features = w.features.Reuse(f.Len(1+m.coder.Features()), predictions.Cols)
	w.sums = w.sums.Reuse(f.Len(len(m.spec.Outputs)), predictions.Cols)
	m.coder.Encode(w.features, raw)
	m.sum().Evaluate(w.sums, w.features, &w.scratch)
	m.coder.Decode(predictions, w.sums)
}

func (m *Model) checkComplex() error {
	if m.InputWidth() != 2*len(m.spec.Inputs) || m.coder.Targets.Width() != 2*len(m.spec.Targets) {
		return errors.New("the model has columns that are not complex; pass float64s, two for each complex value")
	}
	return nil
}
