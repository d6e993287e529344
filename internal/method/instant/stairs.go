package instant

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A size is a fit's number of units. The constant alone is the lowest.
type size int

const constant size = -1

func (r size) units() int { return max(0, int(r)) }

func (r size) planes(l Layer) int {
	if r == constant {
		return l.Field.Len(1)
	}
	return l.planes(int(r))
}

// ladder returns the sizes of the stairs up to top. They thin out, since each stair keeps its own output weights.
func ladder(top int) []int {
	var sizes []int
	for size := 0; size < top; size = max(4, 2*size) {
		sizes = append(sizes, size)
		if between := size * 3 / 2; size >= 32 && between < top {
			sizes = append(sizes, between)
		}
	}
	return append(sizes, top)
}

// sizes returns the constant and then the ladder up to top.
func sizes(top int) []size {
	all := []size{constant}
	for _, units := range ladder(top) {
		all = append(all, size(units))
	}
	return all
}

// stairs returns the fit at each size, with its error on the rows of the sums.
func (s solution) stairs(pool *parallel.Pool, sums Sums, sizes []size) []search.Stair {
	return parallel.Map(pool, len(sizes), func(i int) search.Stair {
		out := s.out(sizes[i].planes(s.layer))
		return search.Stair{Units: sizes[i].units(), Blocks: s.layer.blocks(out), Errors: sums.errors(out)}
	})
}

// descending returns the stairs of the sizes as a staircase through the chosen one. It has one stair
// of no units, and leaves out any that the ridge has left with more training error than a smaller one.
func descending(stairs []search.Stair, chosen int) []search.Stair {
	if chosen == 0 {
		stairs = append(stairs[:1:1], stairs[2:]...)
	} else {
		stairs, chosen = stairs[1:], chosen-1
	}
	var kept []search.Stair
	for i, stair := range stairs {
		loss := metric.Sum(stair.Errors)
		if i == 0 || i == chosen || loss <= metric.Sum(kept[len(kept)-1].Errors) && (i > chosen || loss >= metric.Sum(stairs[chosen].Errors)) {
			kept = append(kept, stair)
		}
	}
	return kept
}
