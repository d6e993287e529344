package signal

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// emphasised has the dot products of the terms and the output once they are weighted and filtered: on the training rows, and on all.
type emphasised struct{ train, all simd.Mat }

func (r *racer) emphasise(ctx context.Context) *emphasised {
	train := r.plan.Train(0)
	held := slices.DeleteFunc(network.Span(0, r.Rows.Len()), func(row int) bool {
		_, ok := slices.BinarySearch(train, row)
		return ok
	})
	e := &emphasised{train: r.emphasisedDots(ctx, train), all: r.emphasisedDots(ctx, held)}
	e.all.AddScaled(1, e.train)
	return e
}

// emphasisedDots filters each run of the given rows alone, so that no other row leaks in.
func (r *racer) emphasisedDots(ctx context.Context, rows []int) simd.Mat {
	const together = 256
	f, filter, samples := r.Rows.Field, r.Signal.Emphasis.Filter, r.Signal.Samples
	memory := len(filter.Taps) - 1
	var starts, counts []int
	for from, to := 0, 1; from < len(rows); to++ {
		if to < len(rows) && samples[rows[to]] == samples[rows[to-1]]+1 {
			continue
		}
		for ; to-from > memory; from += together {
			starts, counts = append(starts, rows[from]), append(counts, min(together, to-from-memory))
		}
		from = to
	}
	var bases []network.Basis
	for _, term := range r.Signal.Terms {
		bases = append(bases, term.Basis)
	}
	return dsp.SumDots(ctx, r.Pool, f.Len(len(bases)+1), counts, func() func(simd.Mat, int) {
		var values simd.Mat
		var scratch network.Scratch
		return func(planes simd.Mat, i int) {
			some := r.Rows.Slice(starts[i], counts[i]+memory)
			values = values.Reuse(planes.Rows, some.Len())
			network.EvaluateTerms(f, values.RowRange(0, f.Len(len(bases))), bases, some.X, &scratch)
			f.Planes(values, len(bases), 1).Copy(some.Y)
			network.Weigh(values, r.Signal.Emphasis.Weights[samples[starts[i]]:][:some.Len()])
			filter.Convolve(f, planes, values)
		}
	})
}

// emphasisedScores returns the loss on the rows at some places, which are nil for validation rows. Stairs are
// compared by it, since a larger one may take a little more error in the band for much less outside it.
func (r *racer) emphasisedScores(residuals simd.Mat, _ network.Rows, places []int) []float64 {
	e, weighted := r.Signal.Emphasis, residuals.Clone()
	for i, row := range places {
		weighted.ColRange(i, 1).Scale(e.Weights[r.Signal.Samples[row]])
	}
	filtered, scores := e.Filter.Apply(weighted), make([]float64, residuals.Cols)
	settled := len(e.Filter.Taps) - 1
	for i := range scores {
		if i > 0 && places != nil && places[i] != places[i-1]+1 {
			settled = i + len(e.Filter.Taps) - 1
		}
		if i >= settled {
			scores[i] = filtered.ColRange(i, 1).SumSquares()
		}
	}
	return scores
}

// addEmphasisedStair chooses terms alone, by their emphasised error.
func (r *racer) addEmphasisedStair(ctx context.Context, s *state, size int) {
	if r.emphasised == nil {
		e := r.emphasise(ctx)
		if ctx.Err() != nil {
			return
		}
		r.emphasised = e
	}
	decay := r.decay(s)
	subset := func(dots simd.Mat, terms []int) *varpro.Subset {
		subset := varpro.TermSubset(r.Rows.Field, r.Signal.Terms, dots, decay)
		if r.given() > 0 {
			subset.Keep(0)
		}
		for _, term := range terms {
			subset.Add(term)
		}
		return subset
	}
	terms := r.chooseAgain(ctx, size, s.Forms[0].Terms, func(terms []int) *varpro.Subset { return subset(r.emphasised.train, terms) })
	top := r.measure(size, func(rows network.Rows) []network.Block {
		if rows.Len() < r.Rows.Len() {
			return subset(r.emphasised.train, terms).Blocks()
		}
		return subset(r.emphasised.all, terms).Blocks()
	})
	s.Forms, s.Squares = []form{{Terms: terms}}, metric.Sum(top.Errors)*float64(r.train.Len())
	s.Stairs = append(s.Stairs, top)
	r.keepDescending(s.Stairs, len(s.Stairs)-1)
	r.Progress(1, 1)
}

// chooseAgain returns the best terms that many tries find. A drive has no noise, so good sets differ by decibels,
// and a try needs no pass over the rows. Each forgets some of the best set so far, and chooses anew.
func (r *racer) chooseAgain(ctx context.Context, size int, terms []int, subset func(terms []int) *varpro.Subset) []int {
	// A try costs as the square of the size.
	const rounds, together, work, forgotten = 24, 4, 10_000, 0.4
	best := subset(terms)
	r.resize(best, size+r.given(), 0)
	for round := 0; round < max(1, min(rounds, size, work/(size*size))) && ctx.Err() == nil; round++ {
		tries := parallel.Map(r.Pool, together, func(i int) *varpro.Subset {
			random := r.Random(size, round*together+i)
			try := subset(slices.DeleteFunc(best.Terms(), func(int) bool { return round > 0 && random.Float64() < forgotten }))
			r.resize(try, size+r.given(), 2<<i)
			return try
		})
		for _, try := range tries {
			if try.Loss() < best.Loss() {
				best = try
			}
		}
	}
	return best.Terms()
}
