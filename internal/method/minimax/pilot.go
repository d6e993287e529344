package minimax

import (
	"cmp"
	"context"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/validate"
)

// BestForm returns which of some problems comes within its limit with the fewest parameters, or else nearest to it.
// They are one table with its columns read in different forms. Each gets a short climb with one fold.
func BestForm(ctx context.Context, problems []search.Problem) (best int) {
	if len(problems) == 1 || kindsFor(&problems[0]) == nil || problems[0].Rows.Features() > tuning.pilotFeatures {
		return 0
	}
	var leader *standing
	for i, p := range problems {
		p.Progress, p.Trace = func(int, int) {}, nil
		most := tuning.pilotUnits * unitCost(p.Rows)
		if leader != nil && leader.worst <= p.MaxError.Limit {
			most = leader.params
		}
		p.MaxParams = min(most, cmp.Or(p.MaxParams, most))
		s, err := newSearcher(p, validate.Limits{Folds: 1})
		for err == nil && !s.state.Climbed && !s.isMet(&s.state) {
			err = s.climb(ctx, &s.state)
		}
		if err != nil {
			continue
		}
		if reached := s.standingOf(s.choose(s.state.Stairs)); leader == nil || s.compare(reached, *leader) < 0 {
			best, leader = i, &reached
		}
	}
	return best
}
