// Package varpro fits one network by variable projection: Levenberg-Marquardt
// steps move the hidden weights, and the output weights are solved for exactly
// at every point (Golub and Pereyra, 1973, in Kaufman's 1975 form).
package varpro

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Data is rows prepared for networks that have a given set of terms. It is immutable.
type Data struct {
	field network.Field
	// terms are the network's blocks without hidden weights, and fixed their values.
	terms []network.Basis
	fixed simd.Mat
	// stiffness, unless nil, multiplies each term's decay.
	stiffness []float64
	// x holds the columns that the units read, whose numbers are reads.
	reads []int
	x, y  simd.Mat
	// fixedDots has the dot products of fixed's planes with their own and then y's.
	fixedDots simd.Mat
}

// NewData prepares rows for networks of the given terms, and of units that read count columns from first on.
func NewData(rows network.Rows, terms []network.Basis, first, count int) *Data {
	f := rows.Field
	d := &Data{field: f, terms: terms, reads: network.Span(first, count), x: f.Planes(rows.X, first, count), y: rows.Y}
	d.fixed = simd.NewMat(f.Len(len(terms)), rows.Len())
	network.EvaluateTerms(f, d.fixed, terms, rows.X, new(network.Scratch))
	d.sumFixed()
	return d
}

func (d *Data) sumFixed() {
	n := d.fixed.Rows
	d.fixedDots = d.fixedDots.Reuse(n, n+d.y.Rows)
	d.fixedDots.Clear()
	simd.GramAdd(d.fixedDots.ColRange(0, n), d.fixed)
	d.fixedDots.ColRange(0, n).Mirror()
	simd.MulAddT(d.fixedDots.ColRange(n, d.y.Rows), d.fixed, d.y)
}

// Reading returns the same data for units that read other columns. Its nets' blocks are of no use.
func (d *Data) Reading(x simd.Mat) *Data {
	other := *d
	other.x, other.reads = x, network.Span(0, d.field.Count(x.Rows))
	return &other
}

// Rows returns the number of rows.
func (d *Data) Rows() int { return d.y.Cols }

// Values returns how many real numbers there are to fit.
func (d *Data) Values() int { return d.y.Cols * d.y.Rows }

// Inputs returns the columns that the units read.
func (d *Data) Inputs() simd.Mat { return d.x }

// Width returns the length of one unit's hidden weights.
func (d *Data) Width(unit network.Kind) int { return unit.Unit().Projections * d.x.Rows }

// StepCost returns about how many floating-point operations a step takes, for a net like the given one but of any size.
func (d *Data) StepCost(like Net, units int) float64 {
	columns := float64(d.columns(like, units))
	return columns*columns*(float64(d.Rows())+columns) + 2*d.passCost(units)
}

// columns returns the planes in a net's Jacobian.
func (d *Data) columns(like Net, units int) int {
	return d.fixed.Rows + d.field.Len(units) + d.slopes(like, units)*d.x.Rows
}

// slopes counts a net's slopes, less those of holomorphic units by a conjugate, which are 0 and come last.
func (d *Data) slopes(like Net, units int) int {
	return units*len(like.Unit.Unit().Slopes(d.field)) + like.Radials
}

// passCost is the same for solving for the output weights and finding the gradient.
func (d *Data) passCost(units int) float64 {
	const activation = 100 // with its slope, in a product's operations
	planes := d.field.Len(units)
	return float64(d.Rows()) * float64(planes*(activation+planes+2*d.fixed.Rows+4*d.x.Rows+6*d.y.Rows)+2*d.fixed.Rows*d.y.Rows)
}

// A Net is a network with its penalties. Its slices are never changed in place.
type Net struct {
	Unit network.Kind
	// Radials is how many of the first units are radial instead. Only a complex net of a holomorphic kind may have any.
	Radials int
	// Hidden has each unit's weights in turn.
	Hidden []float64
	Decay  Decay
	// Damping is where Levenberg-Marquardt left off, or 0 at the start.
	Damping float64

	// A Solver sets the rest. Out, in real form, has a row for each output and a
	// column for each term and then each unit.
	Out simd.Mat
	// Squares is the sum of |error|², and Loss adds the penalties to it.
	Squares, Loss float64
	// Effective is how many real parameters the data determines, as of the last Reestimate.
	Effective float64
}

// Decay is the penalty on each squared weight.
type Decay struct {
	// Inputs is for the hidden weights, by the column that they read.
	Inputs []float64
	// Terms and Units are for the output weights. The constant has none.
	Terms, Units float64
}

// Uniform returns the same decay for every weight.
func (d *Data) Uniform(decay float64) Decay {
	return Decay{Inputs: slices.Repeat([]float64{decay}, len(d.reads)), Terms: decay, Units: decay}
}

// With returns an unsolved net that has other hidden weights.
func (n Net) With(hidden []float64) Net {
	return Net{Unit: n.Unit, Radials: n.Radials, Hidden: hidden, Decay: n.Decay, Damping: min(firstDamping, 1e3*n.Damping)}
}

// Units returns a net's number of units.
func (d *Data) Units(n Net) int { return len(n.Hidden) / d.Width(n.Unit) }

// Blocks returns a solved net as blocks.
func (d *Data) Blocks(n Net) []network.Block {
	f, bases := d.field, slices.Clone(d.terms)
	for weights := range slices.Chunk(n.Hidden, d.Width(n.Unit)) {
		bases = append(bases, network.Basis{Kind: n.Unit, Reads: d.reads, Weights: weights})
	}
	for j := range n.Radials {
		bases[len(d.terms)+j].Kind = network.Radial
	}
	blocks := make([]network.Block, len(bases))
	for j, basis := range bases {
		blocks[j] = network.Block{Basis: basis, Out: make([]float64, d.y.Rows)}
		for k := range f.Count(d.y.Rows) {
			f.Set(blocks[j].Out, k, f.Entry(n.Out, k, j))
		}
	}
	return blocks
}
