package validate

import (
	"cmp"

	"github.com/newel-ml/newel/internal/model/network"
)

// Along returns the specimens of a curve that was measured at some values of one input, and will be asked about between them.
// Groups, times and clusters stay as they are.
func (s Specimens) Along(values []float64) Specimens {
	if s.Count < 3 || s.Count != len(levelsOf(values)) || s.Time != nil {
		return s
	}
	firsts := network.Pick(values, s.oneEach())
	if len(levelsOf(firsts)) != s.Count {
		return s
	}
	s.Ranks = make([]int, s.Count)
	for rank, specimen := range OrderOf(firsts) {
		s.Ranks[specimen] = rank
	}
	return s
}

// alternateFolds holds out every so many of a curve's inner points, so that each keeps both of its neighbours.
func (s Specimens) alternateFolds(limits Limits) (folds []Fold) {
	rows := len(s.Of)
	parts := min(s.Count-2, max(cmp.Or(limits.Parts, usualParts), rows/cmp.Or(limits.HeldRows, rows)))
	count := min((enoughRows*parts+rows-1)/rows, parts, cmp.Or(limits.Folds, usualParts))
	for i := range count {
		folds = append(folds, s.fold(func(row int) bool {
			rank := s.Ranks[s.Of[row]]
			return rank > 0 && rank < s.Count-1 && (rank-1)%parts == i*parts/count
		}))
	}
	return folds
}
