package linalg

import (
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// LargeCholesky is Cholesky for matrices that do not fit in the cache. It reads the
// finished rows once for each wide strip, and shares that work among the pool's threads.
func LargeCholesky(pool *parallel.Pool, a simd.Mat) bool {
	const strip, piece = 96, 264
	// Room for the last strip serves them all. Growing it would touch fresh memory for each.
	above := simd.NewMat(max(0, a.Rows-1)/strip*strip, strip)
	for first := 0; first < a.Rows; first += strip {
		rows, width := min(strip, a.Rows-first), a.Cols-first
		above = above.Reuse(first, rows)
		above.Copy(a.View(0, first, first, rows))
		pool.Pieces(width, piece, func(skipped, cols int) {
			from := first + skipped
			simd.TMulSub(a.View(first, from, rows, cols), above, a.View(0, from, first, cols))
		})
		if !Cholesky(a.View(first, first, rows, width)) {
			return false
		}
	}
	return true
}
