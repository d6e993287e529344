package network

import (
	"context"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// passRows is how many rows go forward and backward together, while they are in cache.
const passRows = 512

// An Objective is the sum of |f - y|² over rows and outputs, as a function of a
// Layout's parameters. It owns working memory: make one for each thread. Loss
// and Gradient do not allocate. A network that overflows has a loss of +Inf or NaN.
type Objective struct {
	ctx    context.Context
	layout Layout
	rows   Rows

	// x is the rows' planes, less the imaginary part of the constant, which is 0.
	x simd.Mat
	// hidden's weights are those for x: a view of weights, with the bias moved up beside the others.
	hidden  Packed
	weights simd.Mat
	// out is the output weights in real form. Its first column is the constant.
	out simd.Mat
	// Dot products of planes, from which the gradients by hidden and out are read.
	hiddenDots, outDots simd.Mat
	// For one pass: the constant and the units' values, f - y, and the residual carried back to each unit.
	values, residuals, blame simd.Mat
}

// NewObjective returns the objective of a layout, whose unit is holomorphic, on some rows.
// Once ctx ends, its results are cut short and mean nothing.
func NewObjective(ctx context.Context, l Layout, rows Rows) *Objective {
	f, pass := l.Field, min(passRows, rows.Len())
	units, outputs, width := f.Len(l.Units), f.Len(l.Outputs), f.Len(1+l.Inputs)
	o := &Objective{
		ctx: ctx, layout: l, rows: rows, hidden: l.layer().Pack(Packed{}), hiddenDots: simd.NewMat(units, width),
		out: simd.NewMat(outputs, int(f)+units), outDots: simd.NewMat(int(f)+units, outputs),
		values: simd.NewMat(int(f)+units, pass), residuals: simd.NewMat(outputs, pass),
		blame: simd.NewMat(units, pass),
	}
	SetConstant(f, o.values)
	o.x, o.weights = rows.X, o.hidden.Matrix
	o.hidden.Matrix = o.withoutZero(o.weights)
	if f == Complex {
		o.x = rows.X.RowRange(1, width-1).Clone()
		copy(o.x.Row(0), rows.X.Row(0))
	}
	return o
}

// withoutZero returns the columns of a matrix that go with the planes of o.x.
func (o *Objective) withoutZero(m simd.Mat) simd.Mat {
	spare := int(o.layout.Field - Real)
	return m.ColRange(spare, m.Cols-spare)
}

// Loss returns the objective at theta.
func (o *Objective) Loss(theta []float64) float64 {
	o.load(theta)
	loss := 0.0
	for from := 0; o.reaches(from); from += passRows {
		loss += o.forward(from).residuals.SumSquares()
	}
	return loss
}

// Gradient sets gradient to the objective's derivatives at theta, and returns the objective.
func (o *Objective) Gradient(theta, gradient []float64) float64 {
	l, f := o.layout, o.layout.Field
	o.load(theta)
	o.hiddenDots.Clear()
	o.outDots.Clear()
	loss := 0.0
	for from := 0; o.reaches(from); from += passRows {
		p := o.forward(from)
		loss += p.residuals.SumSquares()
		simd.MulAddT(o.outDots, p.values, p.residuals)
		blame := p.residuals // A lone output's weights are factors of whole sums, and so can wait.
		if l.Outputs > 1 {
			blame = o.carryBack(&p)
		}
		chained := p.activity.Z
		o.hidden.groups[0].chain(f, chained, chained, blame)
		simd.MulAddT(o.withoutZero(o.hiddenDots), chained, o.x.ColRange(from, p.x.Cols))
	}
	if f == Complex { // the bias's sums go back to their column
		for i := range o.hiddenDots.Rows {
			row := o.hiddenDots.Row(i)
			row[0], row[1] = row[1], 0
		}
	}
	for k := range l.Outputs {
		f.Set(gradient, k, f.Inner(o.outDots, 0, k))
	}
	for j := range l.Units {
		out, hidden := l.Out(gradient, j), l.Hidden(gradient, j)
		for k := range l.Outputs {
			f.Set(out, k, f.Inner(o.outDots, 1+j, k))
		}
		factor := 1 + 0i
		if l.Outputs == 1 {
			factor = f.At(l.Out(theta, j), 0)
		}
		for i := range 1 + l.Inputs {
			f.Set(hidden, i, cmplx.Conj(factor*f.Inner(o.hiddenDots, j, i)))
		}
	}
	simd.Scale(gradient, 2, gradient)
	return loss
}

func (o *Objective) reaches(row int) bool { return row < o.rows.Len() && o.ctx.Err() == nil }

func (o *Objective) load(theta []float64) {
	l, f := o.layout, o.layout.Field
	f.setColumn(o.out, 0, l.Constant(theta))
	for j := range l.Units {
		f.setColumn(o.out, 1+j, l.Out(theta, j))
		f.SetRow(o.weights, j, 0, l.Hidden(theta, j))
	}
	for i := range o.weights.Rows { // the bias moves up
		o.hidden.Matrix.Set(i, 0, o.weights.At(i, 0))
	}
}

// A pass is the network's state on one run of rows.
type pass struct {
	x, values, residuals simd.Mat
	activity             Activity
}

func (o *Objective) forward(from int) pass {
	f, units, rows := o.layout.Field, o.layout.Units, o.rows.Slice(from, passRows)
	p := pass{x: rows.X, values: o.values.ColRange(0, rows.Len()), residuals: o.residuals.ColRange(0, rows.Len())}
	p.activity = Activity{Z: f.Planes(p.values, 1, units)}
	o.hidden.Activate(&p.activity, o.x.ColRange(from, rows.Len()))
	simd.Mul(p.residuals, o.out, p.values)
	p.residuals.AddScaled(-1, rows.Y)
	return p
}

// carryBack returns, for each unit, the sum over outputs of conj(v)·(f - y).
func (o *Objective) carryBack(p *pass) simd.Mat {
	blame := o.blame.ColRange(0, p.x.Cols)
	simd.TMul(blame, o.out.ColRange(int(o.layout.Field), blame.Rows), p.residuals)
	return blame
}
