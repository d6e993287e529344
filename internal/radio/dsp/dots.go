package dsp

import (
	"context"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// SumDots returns the dot products of some planes, which come in pieces of the given lengths.
// A fill sets the planes of one piece, and newFill makes one for each goroutine.
func SumDots(ctx context.Context, pool *parallel.Pool, planes int, lengths []int, newFill func() func(piece simd.Mat, i int)) simd.Mat {
	const shares = 4
	sums := parallel.Map(pool, max(1, min(shares, len(lengths)/shares)), func(int) simd.Mat { return simd.NewMat(planes, planes) })
	pool.For(len(sums), func(share int) {
		var piece simd.Mat
		fill := newFill()
		for i := share; i < len(lengths) && ctx.Err() == nil; i += len(sums) {
			piece = piece.Reuse(planes, lengths[i])
			fill(piece, i)
			simd.GramAdd(sums[share], piece)
		}
	})
	for _, sum := range sums[1:] {
		sums[0].AddScaled(1, sum)
	}
	sums[0].Mirror()
	return sums[0]
}
