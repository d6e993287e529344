package instant

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A notch is a ridge's place on the grid that is searched, which has two to a factor of ten.
type notch int

func (n notch) ridge() float64 { return math.Pow(10, float64(n)/2) }

// notchAbove returns the lowest notch of at least the given ridge.
func notchAbove(ridge float64) notch { return notch(math.Ceil(2 * math.Log10(ridge))) }

// Ridges for each row: the least with which sums that are not factored give
// a usable fit, and a final one; and the least and the most that are ever tried.
const (
	roughRidge, safeRidge = 1e-13, 1e-11
	leastRidge, mostRidge = 1e-18, 100
)

// A trial is a layer, its sums on a fold's training rows, and its planes on the held-out ones.
type trial struct {
	layer Layer
	sums  Sums
	held  simd.Mat
}

// planesOf returns the layer's planes on the rows, in the storage of reuse where that is large enough.
func (e evaluator) planesOf(pool *parallel.Pool, rows network.Rows, reuse simd.Mat) simd.Mat {
	planes := reuse.Reuse(e.Width(), rows.Len())
	pool.Pieces(rows.Len(), chunkRows, func(first, count int) {
		chunk := rows.Slice(first, count)
		w := e.store.spaces.Take()
		defer e.store.spaces.Return(w)
		e.expand(planes.ColRange(first, count), chunk, &w.activity)
	})
	return planes
}

// A panel is one trial for each fold, to be judged together at some sizes.
type panel struct {
	pool   *parallel.Pool
	store  *store
	trials []trial
	sizes  []size
	// fixed is the user's ridge, or nil. Otherwise floor is the least for each row.
	fixed *float64
	floor float64
}

// residuals returns f - y on the held-out rows of all the folds, at each size, or nil if a fit failed.
func (p panel) residuals(ridge float64) []simd.Mat {
	starts := []int{0}
	for i, t := range p.trials {
		starts = append(starts, starts[i]+t.held.Cols)
	}
	l := p.trials[0].layer
	targets := l.Field.Len(l.Outputs)
	residuals := make([]simd.Mat, len(p.sizes))
	for i := range residuals {
		residuals[i] = simd.NewMat(targets, starts[len(p.trials)])
	}
	solved := parallel.Map(p.pool, len(p.trials), func(fold int) bool {
		t := p.trials[fold]
		s, ok := t.sums.solve(p.pool, t.layer, ridge, p.store.square(l.Width()))
		defer p.store.squares.Return(s.r)
		if !ok {
			return false
		}
		p.pool.For(len(p.sizes), func(i int) {
			out, part := s.out(p.sizes[i].planes(l)), residuals[i].ColRange(starts[fold], t.held.Cols)
			simd.Mul(part, out, t.held.RowRange(0, out.Cols))
			part.AddScaled(-1, t.held.RowRange(t.held.Rows-targets, targets))
		})
		return true
	})
	if slices.Contains(solved, false) {
		return nil
	}
	return residuals
}

// meanSquare returns the mean over rows of the squared residuals, or infinity if that is not a number.
func meanSquare(residuals simd.Mat) float64 {
	if squares := residuals.SumSquares(); !math.IsNaN(squares) {
		return squares / float64(residuals.Cols)
	}
	return math.Inf(1)
}

// standardError returns that of the mean of the values, which it overwrites.
func standardError(values []float64) float64 {
	count := float64(len(values))
	simd.Affine(values, values, -metric.Sum(values)/count, 1, 0)
	return math.Sqrt(simd.Dot(values, values)) / count
}

// A score is the ridge with which some size did best on held-out rows, and its loss there.
type score struct {
	Notch       notch
	Ridge, Loss float64
	// Doubt is the standard error of the loss.
	Doubt float64
}

func (p panel) score(n notch, ridge float64) score {
	s := score{Notch: n, Ridge: ridge, Loss: math.Inf(1)}
	for _, residuals := range p.residuals(ridge) {
		if l := meanSquare(residuals); l < s.Loss {
			s.Loss, s.Doubt = l, standardError(loss.SquaredErrors(nil, residuals))
		}
	}
	return s
}

// stiffen returns the largest ridge whose loss is within one standard error of the best.
//
// A classifier's scores are calibrated afterwards, so this costs it next to nothing, and it then holds up better on rows of a style that it has
// not seen. Where a class is rare, one standard error is all that the fit has gained on the constant's loss, so it gives up only a little of that.
func (p panel) stiffen(ctx context.Context, best score, constantLoss float64) score {
	const spareShare = 0.02
	limit := best.Loss + min(best.Doubt, spareShare*max(0, constantLoss-best.Loss))
	high := notchAbove(mostRidge * float64(p.trials[0].sums.Rows))
	for p.fixed == nil && best.Notch < high && ctx.Err() == nil {
		next := p.score(best.Notch+1, (best.Notch + 1).ridge())
		if !(next.Loss <= limit) {
			break
		}
		best = next
	}
	return best
}

// tune tries the given notches, and then walks downhill from the best of them.
func (p panel) tune(ctx context.Context, first ...notch) score {
	if p.fixed != nil {
		return p.score(0, *p.fixed)
	}
	rows := float64(p.trials[0].sums.Rows)
	low, high := notchAbove(p.floor*rows), notchAbove(mostRidge*rows)
	tried := map[notch]score{}
	var best score
	try := func(notches ...notch) (moved bool) {
		var fresh []notch
		for _, n := range notches {
			n = min(max(n, low), high)
			if _, done := tried[n]; !done && !slices.Contains(fresh, n) && ctx.Err() == nil {
				fresh = append(fresh, n)
			}
		}
		for _, s := range parallel.Map(p.pool, len(fresh), func(i int) score { return p.score(fresh[i], fresh[i].ridge()) }) {
			tried[s.Notch] = s
		}
		before := best
		best = score{Notch: high, Loss: math.Inf(1)}
		// A smaller ridge is a risk on rows unlike any seen, so it must earn its place.
		for _, n := range slices.Backward(slices.Sorted(maps.Keys(tried))) {
			if tried[n].Loss < best.Loss*(1-1e-3) {
				best = tried[n]
			}
		}
		return best != before
	}
	for moved := try(first...); moved; {
		moved = try(best.Notch-2, best.Notch+2)
	}
	try(best.Notch-1, best.Notch+1)
	return best
}
