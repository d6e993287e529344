package newel

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// A Model is a staircase of networks, one of which is in use. It is immutable, and safe for concurrent use.
type Model struct {
	spec  *spec.Model
	stair *spec.Stair
	coder *encode.Coder
	// sum compiles the blocks on first use, which a model that is only shown or saved never has.
	sum func() *network.Sum
	// workspaces and filters let predictions run without allocating.
	workspaces, filters sync.Pool
}

// newModel uses a stair, which must exist, of a checked description.
func newModel(description *spec.Model, units int) *Model {
	shared := *description
	if units != shared.Chosen {
		shared.Chosen, shared.Reason = units, "that size was asked for"
	}
	m := &Model{spec: &shared, stair: shared.Stair(units), coder: encode.NewCoder(&shared)}
	blocks := m.blocks()
	if shared.Signal != nil {
		m.coder = m.coder.Narrow(blocks)
		m.filters.New = func() any { return m.newFilter() }
	}
	m.sum = sync.OnceValue(func() *network.Sum { return network.Compile(m.coder.Field, len(shared.Outputs), blocks) })
	m.workspaces.New = func() any { return new(workspace) }
	return m
}

func (m *Model) blocks() []network.Block {
	blocks := make([]network.Block, len(m.stair.Bases))
	for i, place := range m.stair.Bases {
		b := m.spec.Bases[place]
		blocks[i].Basis = network.Basis{Kind: network.Kind(b.Kind), Reads: b.Reads, Power: b.Power, Weights: b.Weights}
		blocks[i].Out = m.spec.Out(m.stair, i)
	}
	return blocks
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
	return newModel(description, description.Chosen), nil
}

// Save writes every stair as JSON. Load reads it back bit for bit.
func (m *Model) Save(w io.Writer) error { return m.spec.Write(w) }

// Spec returns a copy of all that the model holds. Its Chosen is the stair in use.
func (m *Model) Spec() *spec.Model {
	clone := m.spec
	unshare(reflect.ValueOf(&clone).Elem())
	return clone
}

// Units returns the size of the stair in use.
func (m *Model) Units() int { return m.stair.Units }

// Stairs sums up every stair, smallest first.
func (m *Model) Stairs() []Stair {
	stairs := make([]Stair, len(m.spec.Stairs))
	for i, stair := range m.spec.Stairs {
		stairs[i] = summary(stair)
	}
	return stairs
}

// WithUnits returns the same staircase with another stair in use.
func (m *Model) WithUnits(units int) (*Model, error) {
	if m.spec.Stair(units) != nil {
		return newModel(m.spec, units), nil
	}
	var sizes []string
	for _, stair := range m.spec.Stairs {
		sizes = append(sizes, fmt.Sprint(stair.Units))
	}
	return nil, fmt.Errorf("the model has no stair of %d units; it has %s", units, strings.Join(sizes, ", "))
}
