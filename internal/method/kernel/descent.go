package kernel

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A point is a setting of some shape, and its cost with the prior's.
type point struct {
	shape   *network.Kernel
	setting setting
	cost    float64
}

func (e *evidence) at(shape *network.Kernel, s setting) point {
	e.shape = shape
	return point{shape, s, e.cost(s) + e.prior(s, nil, simd.Mat{})}
}

func (e *evidence) meetsGoal(p point) bool { return p.cost <= e.goal }

// descend takes damped Newton steps, until they gain little.
func (e *evidence) descend(ctx context.Context, from point, steps int) point {
	here, damping, slow := e.settle(e.at(from.shape, from.setting), 3), 1.0, 0
	enough := tuning.enoughGain + tuning.enoughGainPerValue*e.values()
	for ; steps > 0 && slow < 2 && !math.IsInf(here.cost, 1) && !e.meetsGoal(here) && ctx.Err() == nil; steps-- {
		gradient, information := e.derivatives(here.setting)
		e.prior(here.setting, gradient, information)
		next := point{cost: math.Inf(1)}
		for tries := 0; !(next.cost < here.cost); tries++ {
			if tries == tuning.tries {
				return here
			}
			if tries > 0 {
				damping = max(4*damping, 1)
			}
			next = e.at(here.shape, step(here.setting, gradient, information, damping))
		}
		next = e.settle(next, 1)
		slow++
		if here.cost-next.cost > enough {
			slow = 0
		}
		here, damping = next, max(damping/2, tuning.leastDamping)
	}
	return here
}

// step damps each logarithm by its own gradient, so that one which hardly matters yet moves by about 1/damping, and holds no other back.
func step(from setting, gradient []float64, information simd.Mat, damping float64) setting {
	system, move := information.Clone(), slices.Clone(gradient)
	for i, slope := range gradient {
		system.Add(i, i, damping*(math.Abs(slope)+tuning.flatDamping)+1e-9*math.Abs(system.At(i, i)))
	}
	to := slices.Clone(from)
	if linalg.Cholesky(system) {
		linalg.SolveCholesky(system, move)
		simd.Axpy(to, -1, move)
	}
	return to
}

// pulls are the prior's curvatures on each kernel's logarithms. Keep is that on the rough kernel's size and mean rate, about those of equal kernels.
type pulls struct{ smooth, rough, keep float64 }

// pullMean is a normal prior on the mean of so many places of a setting, from the first on.
func pullMean(s setting, first, count int, usual, pull float64, gradient []float64, information simd.Mat) (cost float64) {
	gap, share := metric.Mean(s[first:][:count])-usual, 1/float64(count)
	for i := first; i < first+count && gradient != nil; i++ {
		gradient[i] += pull * gap * share
		row := information.Row(i)[first:][:count]
		simd.Affine(row, row, pull*share*share, 1, 0)
	}
	return pull * gap * gap / 2
}

// prior returns the cost of a setting before any row is seen, and adds its derivatives to those given, unless they are nil.
// It draws each kernel's logarithms towards their mean, or few rows would tune many lengths to their noise.
// The pull levels off, so that an idle input can still be shut.
func (p pulls) prior(s setting, gradient []float64, information simd.Mat) (cost float64) {
	d := s.inputs()
	if p.keep > 0 {
		cost += pullMean(s, 2*d+roughSize, 1, 0, p.keep, gradient, information)
		cost += pullMean(s, d, d, math.Log(tuning.firstRate/float64(d)), p.keep, gradient, information)
	}
	for group, pull := range []float64{p.smooth, p.rough} {
		first := group * d
		logs := s[first:][:d]
		mean, slopes, bends := metric.Mean(logs), make([]float64, d), make([]float64, d)
		for i, x := range logs {
			root := math.Hypot(1, (x-mean)/tuning.pullReach)
			cost += pull * tuning.pullReach * tuning.pullReach * (root - 1)
			slopes[i], bends[i] = pull*(x-mean)/root, pull/root
		}
		if gradient == nil {
			continue
		}
		meanSlope, meanBend := metric.Mean(slopes), metric.Mean(bends)
		for i := range logs {
			gradient[first+i] += slopes[i] - meanSlope
			row := information.Row(first + i)[first:][:d]
			simd.Axpy(row, -1/float64(d), bends)
			simd.Affine(row, row, (meanBend-bends[i])/float64(d), 1, 0)
			row[i] += bends[i]
		}
	}
	return cost
}
