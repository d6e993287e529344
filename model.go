package newel

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/support/deepcopy"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// A Model is a staircase of networks, one of which is in use. It is immutable, and safe for concurrent use.
type Model struct {
	spec      *spec.Model
	predictor *predict.Predictor
	// filters let a signal's predictions run without allocating.
	filters sync.Pool
}

func newModel(predictor *predict.Predictor) *Model {
	return &Model{spec: predictor.Spec, predictor: predictor, filters: sync.Pool{New: func() any { return filter.New(predictor) }}}
}

// inverse is nil unless the model is a predistorter.
func (m *Model) inverse() *spec.Inverse {
	if m.spec.Signal == nil {
		return nil
	}
	return m.spec.Signal.Inverse
}

// Load reads a model that Save wrote.
func Load(r io.Reader) (*Model, error) {
	description, err := spec.Read(r)
	if err != nil {
		return nil, err
	}
	return newModel(predict.New(description, description.Chosen)), nil
}

// Save writes every stair as JSON. Load reads it back bit for bit.
func (m *Model) Save(w io.Writer) error { return m.spec.Write(w) }

// Spec returns a copy of all that the model holds. Its Chosen is the stair in use.
func (m *Model) Spec() *spec.Model { return deepcopy.Of(m.spec) }

// Units returns the size of the stair in use.
func (m *Model) Units() int { return m.predictor.Stair.Units }

// Stairs sums up every stair, smallest first.
func (m *Model) Stairs() []Stair {
	stairs := make([]Stair, len(m.spec.Stairs))
	for i, stair := range m.spec.Stairs {
		stairs[i] = summarise(stair, describe.FamilyOf(m.spec, &stair))
	}
	return stairs
}

// WithUnits returns the same staircase with another stair in use.
func (m *Model) WithUnits(units int) (*Model, error) {
	if m.spec.Stair(units) != nil {
		return newModel(predict.New(m.spec, units)), nil
	}
	var sizes []string
	for _, stair := range m.spec.Stairs {
		sizes = append(sizes, fmt.Sprint(stair.Units))
	}
	return nil, fmt.Errorf("the model has no stair of %d units; it has %s", units, strings.Join(sizes, ", "))
}

// scoreNotes warns of a classifier that has no softmax.
func (m *Model) scoreNotes() []string {
	if m.spec.Classes() == nil || m.spec.HasProbabilities() {
		return nil
	}
	return []string{"this classifier's scores are not probabilities, so they can pass 0 and 1, and its log loss means little; fit it again"}
}
