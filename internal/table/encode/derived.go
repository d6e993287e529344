package encode

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
)

// A Derived is a real feature that a search makes from one plane u of the rows.
// It is (u - Shift) / Width, and then any Knots of that, or else u's entry in Values.
type Derived struct {
	Plane        int
	Shift, Width float64
	Values       []float64
	Knots        *spec.Knots
}

// Set sets the feature from the planes of some rows.
func (d *Derived) Set(feature []float64, x simd.Mat) {
	if d.Values != nil {
		lookUp(feature, x.Row(d.Plane), d.Values)
		return
	}
	simd.Affine(feature, x.Row(d.Plane), -d.Shift, 1/d.Width, 0)
	if d.Knots != nil {
		Bend(feature, d.Knots)
	}
}

// Params returns how many real numbers the feature needs. A shift and a width fold into the weights
// that read it, except for the width that a kernel's centres share.
func (d *Derived) Params(byKernel bool) int {
	switch {
	case d.Values != nil:
		return len(d.Values)
	case d.Knots != nil:
		return 2 * len(d.Knots.From)
	case byKernel:
		return 1
	}
	return 0
}

// Feature describes it as a function of a column, given the model whose features the rows have.
func (d *Derived) Feature(m *spec.Model) spec.Feature {
	f := m.Features[d.Plane/m.NumberLen()-1]
	if !m.IsReal(f) {
		part := d.Plane % 2
		f.Part, f.Center = [2]spec.Part{spec.Re, spec.Im}[part], [2]float64{f.Center[part]}
	}
	f.Values, f.Knots = d.Values, d.Knots
	switch {
	case d.Values != nil:
	case f.Warp != nil:
		f.Warp = &spec.Warp{Center: f.Warp.Center + d.Shift*f.Warp.Scale, Scale: f.Warp.Scale * d.Width, Power: f.Warp.Power}
	default:
		f.Center[0] += d.Shift * f.Scale
		f.Scale *= d.Width
	}
	return f
}

// Extend returns the rows with some derived features after their own.
func Extend(rows network.Rows, derived []Derived) network.Rows {
	if len(derived) == 0 {
		return rows
	}
	x := simd.NewMat(rows.X.Rows+rows.Field.Len(len(derived)), rows.Len())
	x.RowRange(0, rows.X.Rows).Copy(rows.X)
	for i := range derived {
		derived[i].Set(x.Row(rows.X.Rows+rows.Field.Len(i)), rows.X)
	}
	rows.X = x
	return rows
}

// A Net is blocks that may read derived features. Those are numbered after the rows' own.
type Net struct {
	Derived []Derived
	Blocks  []network.Block
}

// Residuals returns the sum of the blocks less the rows' Y.
func (n Net) Residuals(rows network.Rows) simd.Mat { return n.ResidualsOn(nil, rows) }

// ResidualsOn is Residuals on a pool's threads.
func (n Net) ResidualsOn(pool *parallel.Pool, rows network.Rows) simd.Mat {
	const chunk = 480
	sum, residuals := network.Compile(rows.Field, rows.Outputs(), n.Blocks), simd.NewMat(rows.Y.Rows, rows.Len())
	scratches := parallel.Stock[*network.Scratch]{New: func() *network.Scratch { return new(network.Scratch) }}
	pool.Pieces(rows.Len(), chunk, func(first, count int) {
		scratch := scratches.Take()
		defer scratches.Return(scratch)
		sum.Evaluate(residuals.ColRange(first, count), Extend(rows.Slice(first, count), n.Derived).X, scratch)
	})
	residuals.AddScaled(-1, rows.Y)
	return residuals
}

// Params returns how many real numbers it takes to predict from rows of so many features.
func (n Net) Params(f network.Field, features int) int {
	count := network.CountParams(f, n.Blocks)
	read, byKernel := make([]bool, len(n.Derived)), make([]bool, len(n.Derived))
	for i := 0; i < len(n.Blocks) && len(n.Derived) > 0; i++ {
		isKernel := n.Blocks[i].Kind.Kernel() != nil
		for _, feature := range n.Blocks[i].Reads {
			if place := feature - features - 1; place >= 0 {
				read[place], byKernel[place] = true, byKernel[place] || isKernel
			}
		}
	}
	for place := range n.Derived {
		if read[place] {
			count += n.Derived[place].Params(byKernel[place])
		}
	}
	return count
}

// Renumber returns a copy of the blocks that reads feature number(i) for each feature i.
func Renumber(blocks []network.Block, number func(feature int) int) []network.Block {
	blocks = slices.Clone(blocks)
	var before, after []int
	for i := range blocks {
		if !slices.Equal(blocks[i].Reads, before) { // runs of units read the same features, and go on sharing the list
			before, after = blocks[i].Reads, nil
			for _, feature := range before {
				after = append(after, number(feature))
			}
		}
		blocks[i].Reads = after
	}
	return blocks
}

// Blend returns share times the net plus the rest times another, for rows of so many features.
func (n Net) Blend(share float64, other Net, features int) Net {
	moved := Renumber(other.Blocks, func(feature int) int {
		if feature > features {
			return feature + len(n.Derived)
		}
		return feature
	})
	blocks := network.Mix([][]network.Block{n.Blocks, moved}, []float64{share, 1 - share})
	return Net{Derived: slices.Concat(n.Derived, other.Derived), Blocks: blocks}
}
