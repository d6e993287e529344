// Package varpro fits one network by variable projection: Levenberg-Marquardt
// steps move the hidden weights, and the output weights are solved for exactly
// at every point (Golub and Pereyra, 1973, in Kaufman's 1975 form).
package varpro

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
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
	// shares returns each row's share of a sample.
	shares func() []float64
	// weights, unless nil, has the factor on each row's error, by which fixed and y have been multiplied.
	weights []float64
	// fixedDots has the dot products of fixed's planes with their own and then y's.
	fixedDots simd.Mat
	// truth is nil unless the loss is the log loss. It then has the rows' weights.
	truth      *loss.Labelled
	dispersion float64
}

// NewData prepares rows for networks of the given terms, and of units that read count columns from first on.
func NewData(rows network.Rows, terms []network.Basis, first, count int) *Data {
	f := rows.Field
	d := &Data{field: f, terms: terms, reads: network.Span(first, count), x: f.Planes(rows.X, first, count), y: rows.Y}
	d.shares = sharesOf(d.x)
	d.fixed = simd.NewMat(f.Len(len(terms)), rows.Len())
	network.EvaluateTerms(f, d.fixed, terms, rows.X, new(network.Scratch))
	d.sumFixed()
	if rows.Weights != nil {
		return new(Data).reweigh(d, rows.Weights)
	}
	return d
}

// reweigh makes d, in its own storage, other data with a further factor on each row's error.
func (d *Data) reweigh(other *Data, factors []float64) *Data {
	weighted := func(reuse, planes simd.Mat) simd.Mat {
		m := reuse.Reuse(planes.Rows, planes.Cols)
		m.Copy(planes)
		network.Weigh(m, factors)
		return m
	}
	old := *d
	*d = *other
	d.fixed, d.y, d.fixedDots = weighted(old.fixed, other.fixed), weighted(old.y, other.y), old.fixedDots
	d.weights = resize(old.weights, len(factors))
	copy(d.weights, factors)
	if other.weights != nil {
		simd.Times(d.weights, factors, other.weights)
	}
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
	other.shares = sharesOf(x)
	return &other
}

// Rows returns the number of rows.
func (d *Data) Rows() int { return d.y.Cols }

// Values returns how many real numbers there are to fit.
func (d *Data) Values() int { return d.y.Cols * d.y.Rows }

// Inputs returns the columns that the units read.
func (d *Data) Inputs() simd.Mat { return d.x }

// Layer returns units of one kind that read the data's columns.
func (d *Data) Layer(kind network.Kind, weights []float64) network.Layer {
	return network.NewLayer(d.field, kind, d.reads, weights)
}

// StepCost returns about how many floating-point operations a step takes, for a net whose last group has grown or shrunk to a given total.
func (d *Data) StepCost(like Net, units int) float64 {
	columns := float64(d.columns(like, units))
	return columns*columns*(float64(d.Rows())+columns) + 2*d.passCost(units)
}

// columns returns the planes in such a net's Jacobian.
func (d *Data) columns(like Net, units int) int {
	slopes := (units - like.Units()) * like.Kind().Unit().CountSlopes(d.field)
	for _, g := range like.Groups {
		slopes += g.Units * g.Kind.Unit().CountSlopes(d.field)
	}
	return d.fixed.Rows + d.field.Len(units) + slopes*d.x.Rows
}

// passCost is the same for solving for the output weights and finding the gradient.
func (d *Data) passCost(units int) float64 {
	const activation = 100 // with its slope, in a product's operations
	planes, passes := d.field.Len(units), 1.0
	if d.truth != nil {
		passes = 3
	}
	return passes * float64(d.Rows()) * float64(planes*(activation+planes+2*d.fixed.Rows+4*d.x.Rows+6*d.y.Rows)+2*d.fixed.Rows*d.y.Rows)
}

// A Net is a network with its penalties. Its slices are never changed in place.
type Net struct {
	network.Layer
	Decay Decay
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

// With returns an unsolved net that has another layer.
func (n Net) With(layer network.Layer) Net {
	return Net{Layer: layer, Decay: n.Decay, Damping: min(firstDamping, 1e3*n.Damping)}
}

// Blocks returns a solved net as blocks.
func (d *Data) Blocks(n Net) []network.Block {
	f, bases := d.field, slices.Concat(d.terms, n.Bases())
	return network.NewBlocks(f, bases, f.Count(d.y.Rows), func(k, j int) complex128 { return f.Entry(n.Out, k, j) })
}
