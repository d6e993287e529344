package race

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/internal/varpro"
)

// A start is a net to search from.
type start struct {
	name string
	net  varpro.Net
}

// startsAbove returns at most count ways to add units to the solver's net, from
// both papers: split a unit along its most negative curvature, or expand the
// rank with the best of a pool of random units.
func startsAbove(s *varpro.Solver, l *lane, added, count int, random *rand.Rand) []start {
	below := s.Net()
	width := l.data.Width(below.Unit)
	splits := s.Splits()
	slices.SortStableFunc(splits, func(a, b varpro.Split) int { return cmp.Compare(a.Curvature, b.Curvature) })

	var starts []start
	splitStarts := min(count/2, len(splits))
	if added > 1 {
		splitStarts = 0
	}
	for _, split := range splits[:splitStarts] {
		starts = append(starts, start{fmt.Sprintf("split unit %d", split.Unit+1), below.With(applySplit(below.Hidden, split))})
	}
	expansions := min(count-splitStarts, maxEntrants)
	pool := drawUnits(l, below.Unit, s.SquaredErrors(), expansions*added, random)
	gains := s.Gains(pool)
	// Each part of the pool gives its best unit, since the best few of the whole are often alike.
	part := len(gains) / (expansions * added)
	for e := range expansions {
		// Of several new units, half come from splits.
		hidden := slices.Clone(below.Hidden)
		var parted []int
		for _, split := range splits {
			if len(parted) < added/2 && !slices.Contains(parted, split.Unit) {
				hidden, parted = applySplit(hidden, split), append(parted, split.Unit)
			}
		}
		for a := len(parted); a < added; a++ {
			first := (e*added + a) * part
			best := first + slices.Index(gains[first:first+part], slices.Max(gains[first:first+part]))
			hidden = append(hidden, pool[best*width:][:width]...)
		}
		starts = append(starts, start{fmt.Sprintf("expansion %d", e+1), below.With(hidden)})
	}
	return starts
}

func applySplit(hidden []float64, split varpro.Split) []float64 {
	const offset = 0.2
	width := len(split.Direction)
	hidden = slices.Concat(hidden, hidden[split.Unit*width:][:width])
	simd.Axpy(hidden[split.Unit*width:][:width], -offset, split.Direction)
	simd.Axpy(hidden[len(hidden)-width:], offset, split.Direction)
	return hidden
}

// startsBelow returns the solver's net without each of the count units that it would miss least.
func startsBelow(s *varpro.Solver, l *lane, count int) []start {
	above, costs := s.Net(), s.Costs()
	width, order := l.data.Width(above.Unit), network.Span(0, len(costs))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	var starts []start
	for _, j := range order[:min(count, len(order))] {
		hidden := slices.Concat(above.Hidden[:j*width], above.Hidden[(j+1)*width:])
		starts = append(starts, start{fmt.Sprintf("drop unit %d", j+1), above.With(hidden)})
	}
	if hasPoles(l, above.Unit) {
		starts = append(starts, merged(l, above)...)
	}
	return starts
}

func hasPoles(l *lane, unit network.Kind) bool {
	return l.train.Field == network.Complex && unit.Unit().Poles
}

// merged returns the net with its two most nearly parallel units added together,
// if there are two. A search often finds a steep unit as two of half its
// steepness, since σ(z + iπ/2) + σ(z - iπ/2) = 2σ(2z), and neither can be dropped.
func merged(l *lane, net varpro.Net) []start {
	units := slices.Collect(slices.Chunk(net.Hidden, l.data.Width(net.Unit)))
	var first, second int
	closest := 0.8
	for j, a := range units {
		for k, b := range units[:j] {
			a, b := a[network.Complex:], b[network.Complex:] // without the biases
			if alike := 2 * simd.Dot(a, b) / (simd.Dot(a, a) + simd.Dot(b, b)); math.Abs(alike) > math.Abs(closest) {
				first, second, closest = k, j, alike
			}
		}
	}
	if second == 0 {
		return nil
	}
	units[first] = slices.Clone(units[first])
	simd.Axpy(units[first], math.Copysign(1, closest), units[second])
	hidden := slices.Concat(slices.Delete(units, second, second+1)...)
	return []start{{fmt.Sprintf("merge units %d and %d", first+1, second+1), net.With(hidden)}}
}
