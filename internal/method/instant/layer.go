package instant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Layer is the functions that the outputs are sums of: the constant, linear terms, and units.
// It has the form that a state file keeps.
type Layer struct {
	Field    network.Field `json:"field"`
	Features int           `json:"features"`
	Outputs  int           `json:"outputs"`
	Linear   bool          `json:"linear"`
	Kind     network.Kind  `json:"kind"`
	// Weights has each unit's, as in a network.Basis that reads the constant and every feature.
	Weights [][]float64 `json:"weights"`
}

// Units returns the number of units.
func (l Layer) Units() int { return len(l.Weights) }

// Width returns the number of planes in the functions' values and the targets together.
func (l Layer) Width() int { return l.planes(l.Units()) + l.Field.Len(l.Outputs) }

// terms returns the number of functions that are not units.
func (l Layer) terms() int {
	if l.Linear {
		return 1 + l.Features
	}
	return 1
}

// planes returns how many the functions of a stair take.
func (l Layer) planes(units int) int { return l.Field.Len(l.terms() + units) }

// hidden returns units of the layer's kind with the given weights.
func (l Layer) hidden(weights ...[]float64) network.Layer {
	return network.NewLayer(l.Field, l.Kind, network.Span(0, 1+l.Features), slices.Concat(weights...))
}

// bases returns the functions. They share the layer's weights, so that many stairs take little memory.
func (l Layer) bases() []network.Basis {
	bases, reads := network.Affine(l.terms()-1), network.Span(0, 1+l.Features)
	for _, weights := range l.Weights {
		bases = append(bases, network.Basis{Kind: l.Kind, Reads: reads, Weights: weights})
	}
	return bases
}

func (l Layer) check() error {
	if l.Kind.Unit() == nil {
		return fmt.Errorf("its kind of unit %q is unknown", l.Kind)
	}
	for j, unit := range l.bases()[l.terms():] {
		if err := unit.Check(l.Field, l.Features); err != nil {
			return fmt.Errorf("unit %d: %w", j+1, err)
		}
	}
	if l.Width() > maxWidth {
		return errors.New("its hidden layer is too large")
	}
	return nil
}

// blocks returns the network whose output weights, in real form, are out.
func (l Layer) blocks(out simd.Mat) []network.Block {
	f := l.Field
	return network.NewBlocks(f, l.bases()[:f.Count(out.Cols)], l.Outputs, func(k, j int) complex128 { return f.Entry(out, k, j) })
}

// batchUnits is few enough for a batch's values on a chunk of rows to stay in the cache.
const batchUnits = 32

// An evaluator is a layer with its units packed, a batch at a time.
type evaluator struct {
	Layer
	batches []network.Packed
	store   *store
	// known, unless it is empty, has the products of the terms on the rows to be summed, without factoring.
	known simd.Mat
}

func (l Layer) evaluator(s *store) evaluator {
	e := evaluator{Layer: l, store: s}
	for units := range slices.Chunk(l.Weights, batchUnits) {
		e.batches = append(e.batches, l.hidden(units...).Pack(network.Packed{}))
	}
	return e
}

// expand sets planes to the functions' values on the rows, and then the targets.
func (e evaluator) expand(planes simd.Mat, rows network.Rows, a *network.Activity) {
	planes.RowRange(0, e.planes(0)).Copy(rows.X)
	for i, batch := range e.batches {
		values := e.Field.Planes(planes, e.terms()+i*batchUnits, batch.Units)
		if batch.Matrix.Rows > values.Rows {
			values.Copy(batch.Activate(a, rows.X))
			continue
		}
		// Units of one projection each need no room but their own.
		inPlace := network.Activity{Z: values, Gates: a.Gates}
		batch.Activate(&inPlace, rows.X)
		a.Gates = inPlace.Gates
	}
	planes.RowRange(e.planes(e.Units()), rows.Y.Rows).Copy(rows.Y)
	if rows.Weights != nil {
		network.Weigh(planes, rows.Weights)
	}
}
