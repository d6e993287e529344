package race

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
)

// climb adds a stair of nets if one is worth it.
func (r *racer) climb(ctx context.Context, s *state) (attempts []search.Attempt) {
	rival := lowestLoss(r.affordable(s.Kernels.Stairs))
	if r.worthClimbing(&s.Staircases[0], rival) {
		s.Staircases[0].Overfits = r.overfits(&s.Staircases[0], rival)
		if s.Staircases[0].Overfits {
			s.Staircases = s.Staircases[:1]
		}
		attempts = r.addStairs(ctx, s)
	}
	if ctx.Err() != nil {
		return nil
	}
	best := &s.Staircases[0]
	limit, asked := r.limit(best.Family)
	s.Climb = search.Stop(r.worthClimbing(best, rival), best.size() >= limit, asked)
	return attempts
}

// overfits reports whether the nets have begun to fit noise, with no clear lead over the kernel units' lowest held-out loss.
func (r *racer) overfits(s *staircase, rival float64) bool {
	top, lowest := &s.Stairs[len(s.Stairs)-1], lowestLoss(s.Stairs[:len(s.Stairs)-1])
	gains := top.HeldOutLoss() < tuning.betterShare*lowest
	canTell := !r.Exactly && r.MaxParams == 0 && r.plan.Held.Len() >= tuning.tellingRows
	return canTell && r.fitsNoise(top) && !gains && lowest > tuning.leadShare*rival
}

// addStairs adds a stair to every staircase that has room for one, and drops those that have fallen behind.
func (r *racer) addStairs(ctx context.Context, s *state) (attempts []search.Attempt) {
	var climbers []*climber
	size := r.nextSize(&s.Staircases[0])
	for i := range s.Staircases {
		c := &s.Staircases[i]
		if limit, _ := r.limit(c.Family); c.size() < min(size, limit) {
			c.Sizes, c.Stairs = append(c.Sizes, min(size, limit)), append(c.Stairs, entry{})
			climbers = append(climbers, r.climber(ctx, c, 0))
		}
	}
	// The best family is likely to stay so. Its folds climb meanwhile, which keeps the threads busy.
	for l := 1; l < r.ladders() && !r.carries(l); l++ {
		climbers = append(climbers, r.climber(ctx, &s.Staircases[0], l))
	}
	done := r.counter(len(climbers))
	r.Pool.For(len(climbers), func(i int) {
		climbers[i].extend()
		done()
	})
	if ctx.Err() != nil {
		return nil
	}
	for _, c := range climbers {
		if c.index == 0 {
			attempts = append(attempts, c.attempts...)
		}
	}
	s.Staircases = r.rank(ctx, s.Staircases, size)
	r.measure(ctx, &s.Staircases[0])
	return attempts
}

// rank sorts the staircases. After the first few sizes it drops those well
// behind the best, and all the others once they are costly to keep.
func (r *racer) rank(ctx context.Context, staircases []staircase, size int) []staircase {
	merits := map[family]float64{}
	for i := range staircases {
		merits[staircases[i].Family] = r.merit(ctx, &staircases[i])
	}
	slices.SortStableFunc(staircases, func(a, b staircase) int { return cmp.Compare(merits[a.Family], merits[b.Family]) })
	if size < tuning.trialUnits {
		return staircases
	}
	best := staircases[0].Family
	return slices.DeleteFunc(staircases, func(s staircase) bool {
		costly := size >= tuning.singleUnits || r.stepCost(&s, size) > tuning.costlyStep
		return s.Family != best && (costly || merits[s.Family] > merits[best]*tuning.behindFactor)
	})
}

// merit compares families by their best stairs. Between the values of a
// sweep or a response only held-out rows can show it. Otherwise it is a typical training error, with Schwarz's price for parameters.
func (r *racer) merit(ctx context.Context, s *staircase) float64 {
	if r.Specimens.Swept != nil || r.Specimens.Ranks != nil {
		r.measure(ctx, s)
		return lowestLoss(s.Stairs)
	}
	best := math.Inf(1)
	rule := r.rule()
	values := r.samples[s.Family][0].Data.Values()
	rule.Values = values
	for _, optimum := range s.Ladders[0].Optima {
		best = min(best, rule.Penalised(optimum.Typical, math.Log(float64(values)), optimum.Net.Effective))
	}
	return best
}
