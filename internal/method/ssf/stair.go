package ssf

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/method/plain"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// pruned is the reason for stopping a search that merged with an earlier one.
const pruned optimize.Stop = "pruned"

// These two bound the memory that routes take.
const (
	batchSearches = 256     // that run before any is settled
	routeBudget   = 1 << 25 // weights in settled routes, past which no more are kept
)

// A sweep runs the searches of one stair.
//
// In the paper they run in turn, and each is pruned against all before it. A
// sweep gets just that result on any number of threads. Pruning only ends a
// search and never steers it, so a batch can run at once, each search pruned
// against whatever its elders have stored so far. They are then settled in order
// against the elders' final routes: cut back where they should have ended
// sooner, and run again in the rare case that they ended too soon.
type sweep struct {
	*climber
	units   int
	settled []*route
	weights int // in the settled routes
}

// run returns the outcome of each start. It means nothing once ctx has ended.
func (s *sweep) run(ctx context.Context, starts []start) []plain.Outcome {
	var all []plain.Outcome
	count := s.task.Counter(len(starts))
	for batch := range slices.Chunk(starts, batchSearches) {
		elders, routes := len(s.settled), slices.Clone(s.settled)
		for range batch {
			routes = append(routes, new(route))
		}
		outcomes := make([]plain.Outcome, len(batch))
		s.task.Pool.For(len(batch), func(i int) {
			if ctx.Err() == nil {
				outcomes[i] = s.descend(ctx, batch[i], routes[elders+i], routes[:elders+i])
				count()
			}
		})
		for i, o := range outcomes {
			all = append(all, s.settle(ctx, batch[i], routes[elders+i], o))
		}
	}
	return all
}

// descend runs one search, and stores its route as it goes.
func (s *sweep) descend(ctx context.Context, from start, own *route, elders []*route) plain.Outcome {
	objective := s.task.Objective(ctx, s.units)
	theta, direction := slices.Clone(from.theta), make([]float64, len(from.theta))
	simd.Scale(direction, from.sign, from.Vector)
	optimize.GoldenSection(ctx, objective, theta, direction, s.bracket)

	d := optimize.NewBFGS(len(theta), s.task.Limits)
	d.Start(objective, theta)
	if s.epsilon == 0 {
		return plain.Snapshot(d, d.Finish(ctx))
	}
	var points []plain.Outcome
	for {
		if stop := d.Advance(ctx, s.interval); stop != optimize.Running {
			return plain.Snapshot(d, stop)
		}
		// Each point is the outcome that the search has if it is pruned there.
		points = append(points, plain.Snapshot(d, pruned))
		own.set(points)
		if merges(points, elders, s.epsilon) {
			return points[len(points)-1]
		}
	}
}

// settle returns the outcome that a search would have had by waiting for its elders.
func (s *sweep) settle(ctx context.Context, from start, own *route, o plain.Outcome) plain.Outcome {
	points, end := own.points(), 0
	for end < len(points) && ctx.Err() == nil && !merges(points[:end+1], s.settled, s.epsilon) {
		end++
	}
	switch {
	case end < len(points):
		o = points[end]
		own.set(points[:end+1])
	case o.Stop == pruned:
		o = s.descend(ctx, from, own, s.settled)
	}
	if s.weights < routeBudget {
		s.settled = append(s.settled, own)
		s.weights += len(own.points()) * len(o.Theta)
	}
	return o
}
