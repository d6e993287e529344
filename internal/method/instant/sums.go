package instant

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// Sums is all that least squares needs to know of some rows. Its size does not depend on how many.
type Sums struct {
	Rows int
	// Matrix is AᵀA, where A has a column for each plane of a layer's values and
	// of the targets. If Factored, it is instead the upper triangle R with RᵀR = AᵀA,
	// which takes twice the work and keeps twice the digits.
	Matrix   simd.Mat
	Factored bool
}

// Check reports sums that are of no use, or could not be joined with others.
func (s Sums) Check() error {
	switch {
	case s.Rows < 0 || s.Rows > math.MaxInt/4:
		return fmt.Errorf("it counts %d rows", s.Rows)
	case !network.Finite(s.Matrix.SumSquares()):
		return errors.New("its sums overflow, as they do when rows lie far from the first ones")
	}
	return nil
}

// Blocks is rows of data, a block at a time.
type Blocks = iter.Seq2[network.Rows, error]

func oneBlock(rows network.Rows) Blocks {
	return func(yield func(network.Rows, error) bool) { yield(rows, nil) }
}

const chunkRows = 512

// sum reads the blocks once. Chunks of rows are dealt in turn to a fixed number
// of parts, so the result is the same on any number of threads.
func (e evaluator) sum(ctx context.Context, pool *parallel.Pool, blocks Blocks, factored bool) (Sums, error) {
	const mostLanes, partValues = 8, 1 << 24
	width := e.Width()
	count := mostLanes
	for count > 2 && count*width*width > partValues {
		count /= 2
	}
	parts, total := make([]simd.Mat, count), Sums{Factored: factored}
	for rows, err := range blocks {
		if err != nil {
			return Sums{}, err
		}
		pool.For(min(count, (rows.Len()+chunkRows-1)/chunkRows), func(part int) {
			w := e.store.spaces.Take()
			defer e.store.spaces.Return(w)
			if parts[part].Rows == 0 {
				parts[part] = e.store.square(width)
				parts[part].Clear()
			}
			for from := part * chunkRows; from < rows.Len() && ctx.Err() == nil; from += count * chunkRows {
				chunk := rows.Slice(from, chunkRows)
				w.planes = w.planes.Reuse(width, chunk.Len())
				e.expand(w.planes, chunk, &w.activity)
				if factored {
					linalg.Absorb(parts[part], w.planes, &w.scratch)
				} else {
					gramAddPast(parts[part], w.planes, e.known.Rows)
				}
			}
		})
		if err := ctx.Err(); err != nil {
			return Sums{}, err
		}
		total.Rows += rows.Len()
	}
	total.Matrix = joinLanes(pool, parts, factored)
	total.Matrix.View(0, 0, e.known.Rows, e.known.Rows).Copy(e.known)
	for i, part := range parts[1:] {
		// Of wide parts, only as many are kept as the solves that follow will use.
		if part.Rows > 0 && (width <= 640 || i < 2) {
			e.store.squares.Return(part)
		}
	}
	return total, nil
}

// gramAddPast is simd.GramAdd, but for the products of the first few planes with each other.
func gramAddPast(gram, planes simd.Mat, few int) {
	rest := planes.RowRange(few, planes.Rows-few)
	simd.MulAddT(gram.View(0, few, few, rest.Rows), planes.RowRange(0, few), rest)
	simd.GramAdd(gram.View(few, few, rest.Rows, rest.Rows), rest)
}

// joinLanes adds up a power of two of matrices in pairs. The last ones may be empty.
func joinLanes(pool *parallel.Pool, parts []simd.Mat, factored bool) simd.Mat {
	for half := len(parts) / 2; half > 0; half /= 2 {
		pool.For(half, func(i int) {
			if other := parts[half+i]; other.Rows > 0 && factored {
				linalg.Join(parts[i], other)
			} else if other.Rows > 0 {
				parts[i].AddScaled(1, other)
			}
		})
	}
	if !factored {
		parts[0].Mirror()
	}
	return parts[0]
}

// join returns the factored sums of both sets of rows.
func (s Sums) join(other Sums) Sums {
	switch {
	case other.Rows == 0:
		return s
	case s.Rows == 0:
		return other
	}
	s.Rows, s.Matrix = s.Rows+other.Rows, s.Matrix.Clone()
	linalg.Join(s.Matrix, other.Matrix)
	return s
}

// gram returns a copy that is not factored.
func (s Sums) gram(from *store) Sums {
	product := from.square(s.Matrix.Rows)
	if !s.Factored {
		product.Copy(s.Matrix)
		return Sums{Rows: s.Rows, Matrix: product}
	}
	planes := from.square(s.Matrix.Rows)
	defer from.squares.Return(planes)
	simd.Transpose(planes, s.Matrix)
	product.Clear()
	simd.GramAdd(product, planes)
	product.Mirror()
	return Sums{Rows: s.Rows, Matrix: product}
}

// without returns the sums, not factored, of all but the rows whose planes are given.
func (s Sums) without(pool *parallel.Pool, planes simd.Mat, from *store) Sums {
	rest := s.gram(from)
	rest.Rows -= planes.Cols
	rest.Matrix.Scale(-1)
	const band = 60
	pool.Pieces(planes.Rows, band, func(done, count int) {
		end := planes.Rows - done // the longest bands first
		simd.MulAddT(rest.Matrix.View(0, end-count, end, count), planes.RowRange(0, end), planes.RowRange(end-count, count))
	})
	rest.Matrix.Scale(-1)
	rest.Matrix.Mirror()
	return rest
}

// errors returns the mean squared error in each plane of the targets, given output weights in real form.
func (s Sums) errors(out simd.Mat) []float64 {
	width := s.Matrix.Rows
	targets := width - out.Rows
	// Each row of the product is Matrix times a vector of weights that has -1 for its own target.
	product := simd.NewMat(out.Rows, width)
	simd.Transpose(product, s.Matrix.ColRange(targets, out.Rows))
	product.Scale(-1)
	simd.MulAddT(product, out, s.Matrix.ColRange(0, out.Cols))
	means := make([]float64, out.Rows)
	for k := range means {
		row := product.Row(k)
		squares := simd.Dot(row, row)
		if !s.Factored {
			squares = max(0, simd.Dot(out.Row(k), row)-row[targets+k])
		}
		means[k] = squares / s.weight()
	}
	return means
}

// weight returns the sum of the rows' weights, which is the constant's product with itself.
func (s Sums) weight() float64 {
	if s.Factored {
		return s.Matrix.At(0, 0) * s.Matrix.At(0, 0)
	}
	return s.Matrix.At(0, 0)
}
