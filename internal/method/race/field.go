package race

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// climbAll adds a rung to every track that has room for one, and drops those that have fallen behind.
func (r *racer) climbAll(ctx context.Context, s *state) (attempts []search.Attempt) {
	var climbs []*climb
	size := r.nextSize(&s.Tracks[0])
	for i := range s.Tracks {
		t := &s.Tracks[i]
		if limit, _ := r.limit(t.Family); t.top().Units < min(size, limit) {
			t.Rungs = append(t.Rungs, rung{Units: min(size, limit)})
			climbs = append(climbs, r.climb(ctx, t))
		}
	}
	if climbs == nil {
		return nil
	}
	// The best track is likely to stay so. Its followers grow meanwhile, which keeps the threads busy.
	var grown, below []varpro.Net
	best := climbs[0]
	if best.track == &s.Tracks[0] {
		below = best.track.Rungs[len(best.track.Rungs)-2].Followers
		grown = make([]varpro.Net, len(below))
	}
	family, units, tasks := best.track.Family, best.track.top().Units, len(climbs)+len(grown)
	var done atomic.Int64
	r.problem.Pool.For(tasks, func(i int) {
		if follower := i - len(climbs); follower < 0 {
			climbs[i].up()
		} else {
			grown[follower] = best.growFollower(below[follower], units, follower)
		}
		r.problem.Progress(int(done.Add(1)), tasks)
	})
	if ctx.Err() != nil {
		return nil
	}
	for _, c := range climbs {
		attempts = append(attempts, c.attempts...)
	}
	s.Tracks = r.thinField(s.Tracks, size)
	leader := &s.Tracks[0]
	if leader.Family != family {
		grown = nil
	}
	if r.climb(ctx, leader).check(grown); ctx.Err() == nil {
		limit, asked := r.limit(leader.Family)
		worth := r.worthClimbing(s.Tracks)
		s.Climbed = !worth || leader.top().Units == limit
		s.Capped = s.Climbed && worth && !asked
	}
	return attempts
}

// thinField ranks the tracks. After the first few sizes it drops those well
// behind the best, and all the others once they are costly to keep.
func (r *racer) thinField(tracks []track, size int) []track {
	const trialUnits, behind, costlyStep = 3, 2.5, 1.5e7
	data := r.courses[tracks[0].Family].lanes[0].data
	merit := func(t track) float64 { return t.merit(data.Values()) + t.Family.handicap() }
	slices.SortStableFunc(tracks, func(a, b track) int { return cmp.Compare(merit(a), merit(b)) })
	if size < trialUnits {
		return tracks
	}
	best := tracks[0]
	return slices.DeleteFunc(tracks, func(t track) bool {
		costly := size >= singleUnits || r.courses[t.Family].lanes[0].data.StepCost(t.top().Lead.Net, size) > costlyStep
		return t.Family != best.Family && (costly || merit(t) > merit(best)+math.Log(behind))
	})
}
