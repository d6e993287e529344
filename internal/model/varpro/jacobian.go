package varpro

import (
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// jacobianProducts returns ΦᴴD and the upper triangle of DᴴD, in linearise's terms.
func (s *Solver) jacobianProducts() (cross, gram simd.Mat) {
	f, linear := s.data.field, s.linear.Rows
	slopes, width := len(s.hidden.Slopes), len(s.data.reads)
	columns := f.Len(slopes * width)
	if f == network.Real && pairsPay(slopes, width) {
		return s.productsByPairs()
	}
	dots := s.sum(linear+columns, columns, func(sum simd.Mat, b *block, scratch *share) {
		s.addCross(sum.RowRange(0, linear), b, scratch)
		simd.GramAdd(sum.RowRange(linear, columns), scratch.products)
	})
	cross, gram = dots.RowRange(0, linear), dots.RowRange(linear, columns)
	if f == network.Complex {
		gram.Mirror()
		f.ToInner(dots)
	}
	return cross, gram
}

// addCross adds a block's dot products of Φ with D. It leaves the slopes and D in the scratch.
func (s *Solver) addCross(cross simd.Mat, b *block, scratch *share) {
	d, f := s.data, s.data.field
	terms, width, slopes := d.fixed.Rows, len(d.reads), s.slopes(b, scratch)
	scratch.products = scratch.products.Reuse(cross.Cols, b.rows)
	for c, slope := range s.hidden.Slopes {
		times := f.Times
		if slope.Conjugate {
			times = f.ConjugateTimes
		}
		times(f.Planes(scratch.products, c*width, width), b.of(d.x), f.Planes(slopes, c, 1))
	}
	simd.MulAddT(cross.RowRange(0, terms), b.of(d.fixed), scratch.products)
	simd.MulAddT(cross.RowRange(terms, cross.Rows-terms), b.values, scratch.products)
}

// In a real network an element of DᵀD is Σ slopeₐ·slopeᵦ·xᵢ·xⱼ, which stays the same if either pair is swapped.
// So the pairs of slopes times the pairs of inputs give them all, with about half the work of a triangle.

func countPairs(n int) int { return n * (n + 1) / 2 }

// pairsPay reports whether that saves more than it takes to multiply out the pairs.
func pairsPay(slopes, width int) bool {
	const planeCost = 5 // in dot products
	a, b := countPairs(slopes), countPairs(width)
	return a*b+planeCost*(a+b) < countPairs(slopes*width)
}

// A pair is two planes, of which the second is not before the first.
type pair struct{ first, second int }

// multiply sets each plane of to to the product of a pair of planes, from this pair on, and returns the next.
func (p pair) multiply(to, planes simd.Mat) pair {
	for i := range to.Rows {
		simd.Times(to.Row(i), planes.Row(p.first), planes.Row(p.second))
		p.second++
		if p.second == planes.Rows {
			p = pair{p.first + 1, p.first + 1}
		}
	}
	return p
}

func (s *Solver) productsByPairs() (cross, gram simd.Mat) {
	const strip = 72
	linear, slopes, width := s.linear.Rows, len(s.hidden.Slopes), len(s.data.reads)
	columns, slopePairs, inputPairs := slopes*width, countPairs(slopes), countPairs(width)
	parts := func(sum simd.Mat) (cross, byPairs simd.Mat) {
		return simd.Dense(linear, columns, sum.Data), simd.Dense(slopePairs, inputPairs, sum.Data[linear*columns:])
	}
	cross, byPairs := parts(s.sum(1, linear*columns+slopePairs*inputPairs, func(sum simd.Mat, b *block, scratch *share) {
		cross, byPairs := parts(sum)
		s.addCross(cross, b, scratch)
		scratch.pairs = scratch.pairs.Reuse(slopePairs, b.rows)
		pair{}.multiply(scratch.pairs, scratch.slopes)
		for first, next := 0, (pair{}); first < inputPairs; first += strip {
			scratch.products = scratch.products.Reuse(min(strip, inputPairs-first), b.rows)
			next = next.multiply(scratch.products, b.of(s.data.x))
			simd.MulAddT(byPairs.ColRange(first, scratch.products.Rows), scratch.pairs, scratch.products)
		}
	}))
	s.gram = s.gram.Reuse(columns, columns)
	spreadPairs(s.gram, byPairs, width)
	return cross, s.gram
}

// spreadPairs sets the squares on and above a Gram matrix's diagonal, each from a row that has its upper triangle.
func spreadPairs(gram, byPairs simd.Mat, width int) {
	row := 0
	for top := 0; top < gram.Rows; top += width {
		gram.View(top, 0, width, top).Clear()
		for left := top; left < gram.Cols; left += width {
			square, triangle := gram.View(top, left, width, width), byPairs.Row(row)
			for i := range width {
				triangle = triangle[copy(square.Row(i)[i:], triangle):]
			}
			square.Mirror()
			row++
		}
	}
}
