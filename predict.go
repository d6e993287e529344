package newel

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/newel-ml/newel/internal/radio/filter"
)

// InputWidth returns the float64s in a row of inputs: one for a real input, two
// for a complex one, and for a category one, its level's place in Spec().Inputs,
// or [spec.UnseenLevel] for any other level. A time is in seconds since 1970-01-01 UTC.
func (m *Model) InputWidth() int { return m.predictor.InputWidth() }

// OutputWidth returns the float64s in a row of predictions: one for a real
// target, two for a complex one, or for a classifier each class's probability.
func (m *Model) OutputWidth() int { return m.predictor.OutputWidth() }

// Predict sets y from x. Each holds any number of rows, one after another, of
// [Model.OutputWidth] and [Model.InputWidth] values. For a signal model x is
// one whole record; [Model.Filter] takes one in pieces. It does not allocate.
//
// NaN is a missing value. It is an error in an input that had no gaps in training.
func (m *Model) Predict(y, x []float64) error {
	if m.spec.Signal != nil {
		return m.predictRecord(y, x)
	}
	return m.predictor.Rows(y, x)
}

// predictRecord is Predict for a signal model.
func (m *Model) predictRecord(y, x []float64) error {
	in, out := m.InputWidth(), m.OutputWidth()
	if len(x)%in != 0 || len(y) != len(x)/in*out {
		return fmt.Errorf("the model takes samples of %d values and gives samples of %d, but was passed %d and room for %d",
			in, out, len(x), len(y))
	}
	f := m.filters.Get().(*filter.Filter)
	defer m.filters.Put(f)
	y, err := f.Process(y[:0], x)
	f.Flush(y)
	return err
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

func (m *Model) checkComplex() error {
	if m.InputWidth() != 2*len(m.spec.Inputs) || m.predictor.Coder.Targets.Width() != 2*len(m.spec.Targets) {
		return errors.New("the model has columns that are not complex; pass float64s, two for each complex value")
	}
	return nil
}

// Derivative sets dy to the derivative of the predictions by the inputs, at each
// row of x. For each row that is [Model.OutputWidth] gradients of [Model.InputWidth]
// values, so the parts of a complex number count as two real ones. The derivative
// by a category, or by an input that is missing, is 0. It does not allocate.
func (m *Model) Derivative(dy, x []float64) error { return m.predictor.Derivative(dy, x) }

// Intervals sets bounds that hold the true values with the given probability, for each row of x. They are wider where the noise is
// louder, where the training rows are far, and for an unseen level. Each row has two for each target: the low and the high end
// of a real one, and for a complex one 0 and the radius of a disc about the prediction. It does not allocate.
func (m *Model) Intervals(bounds, x []float64, probability float64) error {
	if m.spec.Signal != nil {
		return errors.New("a signal model has one interval for all samples; call Interval")
	}
	coverage, err := m.predictor.Coverage(probability)
	if err != nil {
		return err
	}
	return m.predictor.Intervals(bounds, x, coverage)
}

// Interval returns, for each target, one distance from the predictions within which the true values lie with the given probability.
// It comes from the errors on rows that the fit did not see, and holds on average over new rows that are like those.
// [Model.Intervals] gives each row its own.
func (m *Model) Interval(probability float64) ([]float64, error) {
	coverage, err := m.predictor.Coverage(probability)
	if err != nil {
		return nil, err
	}
	return m.predictor.Radii(coverage), nil
}
