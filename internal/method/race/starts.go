package race

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// splitOffset is how far each half of a split unit moves.
const splitOffset = 0.2

// startsAbove returns at most count ways to add units to the solver's net, from
// both papers: split a unit along its most negative curvature, or expand the
// rank with the best of a pool of random units.
func startsAbove(ctx context.Context, s *varpro.Solver, on *sample, added, count int, random *rand.Rand) []halving.Start {
	below, splits := s.Net(), s.Splits()
	slices.SortStableFunc(splits, func(a, b varpro.Split) int { return cmp.Compare(a.Curvature, b.Curvature) })
	var starts []halving.Start
	for i := 0; added == 1 && i < min(count/2, len(splits)); i++ {
		parted := applySplits(below.Layer, splits[i:i+1], splitOffset)
		starts = append(starts, halving.Start{Name: fmt.Sprintf("split unit %d", splits[i].Unit+1), Net: below.With(parted)})
	}

	// Of several new units, half come from splits.
	var together []varpro.Split
	for _, split := range splits {
		if len(together) < added/2 && !slices.ContainsFunc(together, func(other varpro.Split) bool { return other.Unit == split.Unit }) {
			together = append(together, split)
		}
	}
	expansions, each := min(count-len(starts), int(tuning.mostStarts)), added-len(together)
	fresh := bestUnits(s, on, below, expansions*each, random)
	parted := splitGently(ctx, s, on, below, together)
	for e := range expansions {
		starts = append(starts, halving.Start{Name: fmt.Sprintf("expansion %d", e+1), Net: below.With(parted.Join(fresh.Slice(e*each, each)))})
	}
	return starts
}

// radialStarts returns count ways to add radial units to the solver's net of holomorphic ones.
func radialStarts(s *varpro.Solver, on *sample, added, count int, random *rand.Rand) (starts []halving.Start) {
	below := s.Net()
	fresh := bestUnits(s, on, varpro.Net{Layer: on.Data.Layer(network.Radial, below.Weights)}, count*added, random)
	for e := range count {
		starts = append(starts, halving.Start{Name: fmt.Sprintf("radial expansion %d", e+1), Net: below.With(fresh.Slice(e*added, added).Join(below.Layer))})
	}
	return starts
}

// bestUnits returns count units of net's kind that would add most to the solver's.
// Each is the best of its own part of a pool, since the best few of the whole are often alike.
func bestUnits(s *varpro.Solver, on *sample, net varpro.Net, count int, random *rand.Rand) network.Layer {
	pool := on.Data.Layer(net.Kind(), drawUnits(on, net, s.SquaredErrors(), count, random))
	gains, chosen := s.Gains(pool), []float64(nil)
	for i := range count {
		first, end := i*len(gains)/count, (i+1)*len(gains)/count
		best := first + slices.Index(gains[first:end], slices.Max(gains[first:end]))
		chosen = append(chosen, pool.Slice(best, 1).Weights...)
	}
	return pool.WithWeights(chosen)
}

// splitGently applies splits with an offset small enough to lose nothing, which in a close fit is very small.
func splitGently(ctx context.Context, s *varpro.Solver, on *sample, net varpro.Net, splits []varpro.Split) network.Layer {
	for offset := splitOffset; ; offset /= 4 {
		hidden := applySplits(net.Layer, splits, offset)
		if len(splits) == 0 || offset < splitOffset/100 || s.Load(ctx, on.Data, net.With(hidden)) && s.Squares() <= net.Squares {
			return hidden
		}
	}
}

func applySplits(layer network.Layer, splits []varpro.Split, offset float64) network.Layer {
	hidden := slices.Clone(layer.Weights)
	for _, split := range splits {
		width := len(split.Direction)
		hidden = append(hidden, hidden[split.Unit*width:][:width]...)
		simd.Axpy(hidden[split.Unit*width:][:width], -offset, split.Direction)
		simd.Axpy(hidden[len(hidden)-width:], offset, split.Direction)
	}
	return layer.WithWeights(hidden)
}

// startsBelow returns the solver's net without each of the count units that it would miss least.
func startsBelow(s *varpro.Solver, count int) []halving.Start {
	above, order := s.Net(), validate.OrderOf(s.Costs())
	var starts []halving.Start
	for _, j := range order[:min(count, len(order))] {
		starts = append(starts, halving.Start{Name: fmt.Sprintf("drop unit %d", j+1), Net: above.With(above.Without(j))})
	}
	if above.HasPoles() && len(above.Groups) == 1 {
		starts = append(starts, merged(above)...)
	}
	return starts
}

// merged returns the net with its two most nearly parallel units added together,
// if there are two. A search often finds a steep unit as two of half its
// steepness, since σ(z + iπ/2) + σ(z - iπ/2) = 2σ(2z), and neither can be dropped.
func merged(net varpro.Net) []halving.Start {
	units := slices.Collect(slices.Chunk(net.Weights, net.Width()))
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
	rest := net.Without(second)
	simd.Axpy(rest.Slice(first, 1).Weights, math.Copysign(1, closest), units[second])
	return []halving.Start{{Name: fmt.Sprintf("merge units %d and %d", first+1, second+1), Net: net.With(rest)}}
}
