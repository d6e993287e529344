package instant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Layer is the functions that the outputs are sums of: the constant, linear terms, and units.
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

func (l Layer) check() error {
	if l.Kind.Unit() == nil {
		return fmt.Errorf("its kind of unit %q is unknown", l.Kind)
	}
	reads := network.Span(0, 1+l.Features)
	for j, weights := range l.Weights {
		if err := (network.Basis{Kind: l.Kind, Reads: reads, Weights: weights}).Check(l.Field, l.Features); err != nil {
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
	f, reads := l.Field, network.Span(0, 1+l.Features)
	blocks := make([]network.Block, f.Count(out.Cols))
	for j := range blocks {
		b := &blocks[j]
		switch {
		case j == 0:
			b.Kind = network.Constant
		case j < l.terms():
			b.Basis = network.Basis{Kind: network.Linear, Reads: []int{j}}
		default:
			b.Basis = network.Basis{Kind: l.Kind, Reads: reads, Weights: l.Weights[j-l.terms()]}
		}
		b.Out = make([]float64, out.Rows)
		for k := range l.Outputs {
			f.Set(b.Out, k, f.Entry(out, k, j))
		}
	}
	return blocks
}

// groupUnits is few enough for a group's values on a chunk of rows to stay in the cache.
const groupUnits = 32

// An evaluator is a layer with its weights arranged for network.Unit.Activate, a group of units at a time.
type evaluator struct {
	Layer
	groups []simd.Mat
	store  *store
}

func (l Layer) evaluator(s *store) evaluator {
	e, f := evaluator{Layer: l, store: s}, l.Field
	size, projections := f.Len(1+l.Features), l.Kind.Unit().Projections
	for units := range slices.Chunk(l.Weights, groupUnits) {
		group := simd.NewMat(f.Len(projections*len(units)), size)
		for j, weights := range units {
			for p := range projections {
				f.SetRow(group, p*len(units)+j, 0, weights[p*size:][:size])
			}
		}
		e.groups = append(e.groups, group)
	}
	return e
}

// activate computes one group of units on x.
func (e evaluator) activate(a *network.Activity, group int, x simd.Mat) {
	unit := e.Kind.Unit()
	*a = a.Reuse(e.Field, unit, min(groupUnits, e.Units()-group*groupUnits), x.Cols)
	unit.Activate(e.Field, *a, e.groups[group], x)
}

// expand sets planes to the functions' values on the rows, and then the targets.
func (e evaluator) expand(planes simd.Mat, rows network.Rows, a *network.Activity) {
	planes.RowRange(0, e.planes(0)).Copy(rows.X)
	for g := range e.groups {
		e.activate(a, g, rows.X)
		e.Field.Planes(planes, e.terms()+g*groupUnits, a.Units).Copy(a.Z)
	}
	planes.RowRange(e.planes(e.Units()), rows.Y.Rows).Copy(rows.Y)
}
