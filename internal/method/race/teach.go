package race

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/method/kernel"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A small net learns more from a better model than from the rows, since that can label many more points, and without noise.
// Each fold's net is taught by that fold's model, at points near that fold's rows.

// teach returns stairs of nets that have been fitted to the best entry, if that is clearly better than any net so far.
func (r *racer) teach(ctx context.Context, own *staircase, teacher *entry) (stairs []entry) {
	limit, _ := r.limit(own.Family)
	width := own.Family.layer(r.quantities).Width()
	if r.MaxParams == 0 {
		limit = min(limit, tuning.taughtWeights/width)
	}
	limit = min(limit, tuning.usualWeights/width)
	if limit == 0 || r.Unit != "" || r.Factors != nil || !(teacher.HeldOutLoss() < tuning.teacherShare*lowestLoss(own.Stairs)) {
		return nil
	}
	s := &staircase{Family: own.Family, Sizes: []int{0}, Ladders: make([]ladder, r.ladders())}
	for s.size() < limit {
		s.Sizes = append(s.Sizes, min(kernel.NextSize(s.size()), limit))
	}
	points := max(tuning.fewestPoints, tuning.pointsPerWeight*limit*width)
	sets := r.trainingSets()
	samples := parallel.Map(r.Pool, len(sets), func(i int) *sample {
		rows := r.label(teacher.Fits[i], pointsNear(r.Rows.Select(validate.Thin(sets[i], points)), points, r.Random(-2, i)))
		c := r.climber(ctx, s, i)
		c.sample = r.newSample(s.Family, rows)
		c.learn(own.Ladders[i].Optima)
		return c.sample
	})
	for at := 1; at < len(s.Sizes) && ctx.Err() == nil; at++ {
		stair := r.measureNets(samples, func(ladder int) varpro.Net { return s.Ladders[ladder].Optima[at].Net })
		stair.Searches, stair.Pruned = s.Ladders[0].Optima[at].Searches, s.Ladders[0].Optima[at].Pruned
		stairs = append(stairs, stair)
	}
	return stairs
}

// learn climbs a whole ladder. The net of each size that was fitted to the rows is one more start.
func (c *climber) learn(untaught []halving.Optimum) {
	c.Optima = []halving.Optimum{c.fitTerms(c.ctx, c.staircase.Family, c.sample)}
	for _, units := range c.staircase.Sizes[1:] {
		below := c.Optima[len(c.Optima)-1]
		from := c.relax(c.sample, below.Seed, tuning.growthDecay)
		starts := c.sample.startsFrom(c.ctx, from, func(s *varpro.Solver) []halving.Start {
			return startsAbove(c.ctx, s, c.sample, units-from.Units(), 1, c.random(units))
		})
		if at := slices.IndexFunc(untaught, func(o halving.Optimum) bool { return o.Net.Units() == units }); at >= 0 {
			starts = append(starts, halving.Start{Name: "the untaught net", Net: from.With(untaught[at].Net.Layer)})
		}
		best, _ := c.sample.Run(c.ctx, starts, tuning.taughtSteps)
		if !best.Found() {
			best = below
		}
		c.Optima = append(c.Optima, c.slowest(best))
	}
}

// label returns the points with a net's predictions as their targets, scaled as the nets' targets are.
func (r *racer) label(teacher encode.Net, points network.Rows) network.Rows {
	points.Y.Clear()
	points.Weights = nil // the teacher has heeded them
	points.Y = teacher.Residuals(points)
	if r.Loss.Logits {
		loss.Softmax(points.Y)
		for k, share := range r.Loss.Shares {
			simd.Affine(points.Y.Row(k), points.Y.Row(k), -share, 1, 0)
		}
	}
	for p, scale := range r.target.scales {
		simd.Affine(points.Y.Row(p), points.Y.Row(p), -r.target.centres[p], 1/scale, 0)
	}
	return points
}

// pointsNear returns the rows, and after them so many more points. Each input
// of those moves from a row towards, or a little away from, one that is fairly near it.
// An input that takes only a few values keeps to those.
func pointsNear(rows network.Rows, count int, random *rand.Rand) network.Rows {
	const fewValues = 10
	n := rows.Len()
	own, others := network.Span(0, n), network.Span(0, n)
	for len(own) < n+count {
		row := len(own) % n
		own, others = append(own, row), append(others, nearby(rows.X, row, random))
	}
	points, toward := rows.Select(own), network.Gather(rows.X, others)
	for p := range points.X.Rows {
		discrete := len(metric.Distinct(rows.X.Row(p))) <= fewValues
		for i, other := range toward.Row(p) {
			share := 1.5*random.Float64() - 0.5
			if discrete {
				share = float64(random.IntN(2))
			}
			points.X.Add(p, i, share*(other-points.X.At(p, i)))
		}
	}
	return points
}

// nearby returns the nearest to a row of a few others.
func nearby(x simd.Mat, row int, random *rand.Rand) int {
	const tried = 30
	nearest, least := row, math.Inf(1)
	for range tried {
		other, distance := random.IntN(x.Cols), 0.0
		for p := range x.Rows {
			gap := x.At(p, other) - x.At(p, row)
			distance += gap * gap
		}
		if 0 < distance && distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}
