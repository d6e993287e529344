package kernel

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// pieceRows is how many rows of data make a thread's task.
const pieceRows = 528

// An expansion fits the targets with a growing set of centres. It minimises
//
//	|y - Σ aⱼ k(x, cⱼ)|²  +  noise · aᵀ k(c, c) a
//
// The normal equations of that would lose twice the digits that the covariance does. So each kernel's units are kept
// in their Newton basis R⁻ᵀk(c, x), with RᵀR = k(c, c), in which the penalty is a plain ridge.
type expansion struct {
	pool  *parallel.Pool
	noise float64
	// The first group is the terms, and the others are the metric's parts.
	groups []*group
	// count is the number of columns. They are numbered in the order in which they came.
	count int
	// factor is the Cholesky factor U of the columns' Gram matrix with the ridge, and solved is U⁻ᵀ times their products with y.
	factor, solved simd.Mat
	y, residuals   simd.Mat
	// factors, unless nil, has the factor on each row's error.
	factors []float64
	// truth is nil unless the loss is the log loss. Y and the factors are then those of its linearisation.
	truth *design
	// optimum has the weights at which that was taken, which later columns lack.
	optimum simd.Mat
	// columns is storage for a round.
	columns simd.Mat
}

// A group is the columns of one kernel.
type group struct {
	Part
	// x has the part's features on the rows.
	x simd.Mat
	// centres has the row of each unit, and places its column's number. Spent marks the rows that can add no more.
	centres, places []int
	spent           []bool
	// newton has each column's values on the rows, and factor is R.
	newton, factor simd.Mat
}

// newExpansion fits the terms alone. It reports false if rounding leaves them dependent. Truth is nil under squared error.
func newExpansion(pool *parallel.Pool, m *Metric, rows network.Rows, truth *design) (*expansion, bool) {
	terms := &group{newton: m.terms(rows.X)}
	e := &expansion{pool: pool, noise: m.Noise, groups: []*group{terms}, count: terms.newton.Rows, y: rows.Y, factors: rows.Weights}
	terms.places = network.Span(0, e.count)
	for _, part := range m.Parts {
		g := &group{Part: part, x: derive(part.Features, rows.X), spent: make([]bool, rows.Len()), newton: simd.Mat{Cols: rows.Len()}}
		e.groups = append(e.groups, g)
	}
	if truth == nil {
		return e, e.factorise()
	}
	e.truth, truth.groups = truth, e.groups
	e.noise *= truth.Dispersion()
	return e, e.linearise(simd.NewMat(rows.Y.Rows, e.count))
}

// factorise solves afresh for all the columns. It reports false if rounding leaves them dependent.
func (e *expansion) factorise() bool {
	const chunk = 1024
	system := simd.NewMat(e.count, e.count+e.y.Rows)
	for from := 0; from < e.y.Cols; from += chunk {
		some := network.Rows{X: e.y, Y: e.y, Weights: e.factors}.Slice(from, chunk)
		e.columns = e.columns.Reuse(e.count, some.Len())
		for _, g := range e.groups {
			scatter(e.columns, g.newton.ColRange(from, some.Len()), g.places)
		}
		addProducts(e.pool, system, e.columns, some.Y, some.Weights)
	}
	for i := range e.count {
		system.Add(i, i, e.noise)
	}
	if !linalg.LargeCholesky(e.pool, system) {
		return false
	}
	e.factor, e.solved = system.ColRange(0, e.count).Clone(), system.ColRange(e.count, e.y.Rows).Clone()
	for i := range e.count {
		clear(e.factor.Row(i)[:i])
	}
	e.setResiduals()
	return true
}

// terms returns the columns of the constant and the linear terms, each times the deviation of its weight.
func (m *Metric) terms(x simd.Mat) simd.Mat {
	columns := simd.NewMat(1+len(m.Linear), x.Cols)
	network.SetConstant(network.Real, columns)
	linear := columns.RowRange(1, len(m.Linear))
	linear.Copy(derive(m.Linear, x))
	linear.Scale(math.Sqrt(m.LinearSize))
	return columns
}

// addProducts adds the columns' products with each other to the upper triangle of a system, and those with y to its right.
// Factors, unless nil, multiply the rows of both.
func addProducts(pool *parallel.Pool, system, columns, y simd.Mat, factors []float64) {
	columns, y = weighed(columns, factors), weighed(y, factors)
	addGram(pool, system, columns)
	simd.MulAddT(system.ColRange(columns.Rows, y.Rows), columns, y)
}

// addGram adds the columns' products with each other to an upper triangle.
func addGram(pool *parallel.Pool, gram, columns simd.Mat) {
	const strip = 48
	n := columns.Rows
	pool.Pieces(n, strip, func(first, count int) {
		own, end := columns.RowRange(first, count), first+count
		simd.GramAdd(gram.View(first, first, count, count), own)
		simd.MulAddT(gram.View(first, end, count, n-end), own, columns.RowRange(end, n-end))
	})
}

// weights returns the solution of a factorised system, with a row for each plane of y.
func weights(factor, solved simd.Mat) simd.Mat {
	w := solved.Transposed()
	linalg.SolveRows(factor, w)
	return w
}

// setResiduals sets them to y - f.
func (e *expansion) setResiduals() {
	w := weights(e.factor, e.solved)
	e.residuals = e.residuals.Reuse(e.y.Rows, e.y.Cols)
	e.residuals.Copy(e.y)
	for _, g := range e.groups {
		own := network.Gather(w, g.places)
		e.pool.Pieces(e.y.Cols, pieceRows, func(first, count int) {
			simd.MulSub(e.residuals.ColRange(first, count), own, g.newton.ColRange(first, count))
		})
	}
}

// covariances sets a row of values for each of some centres, which are among the group's rows, on the features x.
func (g *group) covariances(values simd.Mat, centres []int, x simd.Mat) {
	kernel := g.Kind.Kernel()
	var centre []float64
	for j, row := range centres {
		centre = column(centre, g.x, row)
		kernel.Distances(values.Row(j), centre, x)
		kernel.Profile(values.Row(j))
		simd.Scale(values.Row(j), g.Size, values.Row(j))
	}
}

// weightsWith returns the columns' weights in a fit to the expansion's rows and some more.
func (e *expansion) weightsWith(ctx context.Context, m *Metric, rows network.Rows) (_ simd.Mat, ok bool) {
	const chunk = 1024
	if rows.Len() == 0 {
		return weights(e.factor, e.solved), true
	}
	system := simd.NewMat(e.count, e.count+e.y.Rows)
	addProducts(e.pool, system, e.factor.Transposed(), e.solved.Transposed(), nil)
	var columns simd.Mat
	for from := 0; from < rows.Len() && ctx.Err() == nil; from += chunk {
		some := rows.Slice(from, chunk)
		columns = columns.Reuse(e.count, some.Len())
		e.evaluate(columns, m, some.X)
		addProducts(e.pool, system, columns, some.Y, some.Weights)
	}
	if !linalg.LargeCholesky(e.pool, system) {
		return simd.Mat{}, false
	}
	return weights(system.ColRange(0, e.count), system.ColRange(e.count, e.y.Rows)), true
}

// evaluate sets every column on the rows of data in x.
func (e *expansion) evaluate(columns simd.Mat, m *Metric, x simd.Mat) {
	const piece = 256
	e.pool.Pieces(x.Cols, piece, func(first, count int) {
		some, own := x.ColRange(first, count), columns.ColRange(first, count)
		scatter(own, m.terms(some), e.groups[0].places)
		for _, g := range e.groups[1:] {
			values := simd.NewMat(len(g.centres), count)
			g.covariances(values, g.centres, derive(g.Features, some))
			linalg.SolveTransposed(g.factor, values)
			scatter(own, values, g.places)
		}
	})
}

func scatter(to, from simd.Mat, places []int) {
	for j, place := range places {
		copy(to.Row(place), from.Row(j))
	}
}

// reserve makes room for so many more columns.
func (e *expansion) reserve(more int) {
	e.factor, e.solved = withRoom(e.factor, more, more), withRoom(e.solved, more, 0)
	for _, g := range e.groups[1:] {
		more := min(more, e.y.Cols-len(g.centres))
		g.newton, g.factor = withRoom(g.newton, more, 0), withRoom(g.factor, more, more)
	}
}

// withRoom returns the matrix in storage that has zeros for more rows and columns.
func withRoom(m simd.Mat, rows, cols int) simd.Mat {
	if m.Cols+cols <= m.Stride && (m.Rows+rows)*m.Stride <= len(m.Data) {
		return m
	}
	larger := simd.NewMat(m.Rows+rows, m.Cols+cols)
	larger.View(0, 0, m.Rows, m.Cols).Copy(m)
	larger.Rows, larger.Cols = m.Rows, m.Cols
	return larger
}

// blocks returns the fit that has some weights on the columns. Reads has the numbers of each part's features.
func (e *expansion) blocks(m *Metric, weights simd.Mat, terms []network.Basis, reads [][]int) (blocks []network.Block) {
	for i, g := range e.groups {
		out := network.Gather(weights, g.places)
		if i == 0 {
			out.ColRange(1, len(m.Linear)).Scale(math.Sqrt(m.LinearSize))
			for j, term := range terms {
				blocks = append(blocks, network.Block{Basis: term, Out: column(nil, out, j)})
			}
			continue
		}
		linalg.SolveRows(g.factor, out)
		out.Scale(g.Size)
		for j, row := range g.centres {
			unit := network.Basis{Kind: g.Kind, Reads: reads[i-1], Weights: column(nil, g.x, row)}
			blocks = append(blocks, network.Block{Basis: unit, Out: column(nil, out, j)})
		}
	}
	return blocks
}
