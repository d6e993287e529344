package kernel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// A classifier's metric is tuned on pairs of classes, since a row then has a single logit. Each class is paired
// with those nearest to it, since the edges between those are what a fit must get right.

// A pair is two classes.
type pair struct{ first, second int }

// membersOf returns the rows of each class.
func membersOf(l loss.Loss, rows network.Rows) [][]int {
	labels := loss.EveryClass(l.Labels(rows.Y))
	members := make([][]int, labels.Rows)
	for row := range labels.Cols {
		class := metric.Winner(labels, row)
		members[class] = append(members[class], row)
	}
	return members
}

// evenSample returns the places of at most so many rows. It takes no more from one class than it must, since a rare class's rows tell most.
func evenSample(members [][]int, count int) (kept []int) {
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b []int) int { return len(a) - len(b) })
	for i, own := range members {
		kept = append(kept, validate.Thin(own, (count-len(kept))/(len(members)-i))...)
	}
	slices.Sort(kept)
	return kept
}

// nearPairs returns the shortest tree that joins the means in x of the classes that have rows, by Prim's method.
func nearPairs(members [][]int, x simd.Mat) (pairs []pair) {
	var outside []int
	means := make([][]float64, len(members))
	for class, rows := range members {
		if len(rows) > 0 {
			outside, means[class] = append(outside, class), network.Mean(network.Gather(x, rows))
		}
	}
	nearest, distances := make([]int, len(members)), slices.Repeat([]float64{math.Inf(1)}, len(members))
	for joined := outside[0]; len(outside) > 1; {
		outside = slices.DeleteFunc(outside, func(class int) bool { return class == joined })
		next := outside[0]
		for _, class := range outside {
			gap := slices.Clone(means[class])
			simd.Axpy(gap, -1, means[joined])
			if distance := simd.Dot(gap, gap); distance < distances[class] {
				nearest[class], distances[class] = joined, distance
			}
			if distances[class] < distances[next] {
				next = class
			}
		}
		pairs, joined = append(pairs, pair{min(nearest[next], next), max(nearest[next], next)}), next
	}
	return pairs
}

// sitesOf returns the truth of some rows of a pair. Their offsets are the log odds of its classes, and the effects of their levels.
func (u *tuner) sitesOf(p pair, rows []int) *sites {
	s, odds := new(sites), math.Log(float64(len(u.members[p.second]))/float64(len(u.members[p.first])))
	for _, row := range rows {
		sign, effect := -1.0, u.effects.At(0, row)
		if _, isSecond := slices.BinarySearch(u.members[p.second], row); isSecond {
			sign = 1
		}
		if u.effects.Rows > 1 {
			effect = u.effects.At(p.second, row) - u.effects.At(p.first, row)
		}
		s.signs, s.offsets = append(s.signs, sign), append(s.offsets, odds+effect)
	}
	return s
}
