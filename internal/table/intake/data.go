package intake

import (
	"errors"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/spec"
)

// Data is the public type of that name, which converts to it.
type Data struct {
	Source, Targets dataset.Source
	DropMissing     bool
	NotMissing      []float64
	Weights         string
}

var errNoSource = errors.New("the data has no Source")

// Name returns what messages call the data.
func (d Data) Name() string {
	if d.Targets != nil {
		return d.Source.Name() + " and " + d.Targets.Name()
	}
	return d.Source.Name()
}

// Assign gives the data's columns their roles.
func (d Data) Assign(roles dataset.Roles) (*Examples, error) {
	if d.Source == nil {
		return nil, errNoSource
	}
	roles.DropMissing, roles.Weights = d.DropMissing, d.Weights
	return Assign(d.Source, d.Targets, roles)
}

// Match finds a model's inputs in the data, and if asked its targets.
func (d Data) Match(m *spec.Model, targets bool) (*Examples, error) {
	if d.Source == nil {
		return nil, errNoSource
	}
	options := MatchOptions{Targets: targets, DropMissing: d.DropMissing, Weights: d.Weights, Levels: m.Levels()}
	for i, input := range m.Inputs {
		if input.Gaps {
			options.Gaps = append(options.Gaps, i)
		}
	}
	return Match(d.Source, d.Targets, m.Schema, options)
}
