package kernel

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
)

// An Effect is what each level of a factor adds to one plane of the outputs.
type Effect struct {
	encode.Derived
	Output int
}

// tuneWithEffects backfits: the effects explain what the kernels leave, and the kernels what the effects leave.
// So the work grows only as the levels do. The metric takes a few more steps once the effects have settled.
func (t *Task) tuneWithEffects(ctx context.Context, guide Guide) (Metric, Guide) {
	effects := t.noEffects()
	if !t.Loss.Logits {
		t.refit(effects, t.Rows.Y.Clone(), t.Rows.Weights)
	}
	tuneAndBackfit := func(guide Guide) (Metric, Guide) {
		m, reached := t.tune(ctx, guide, effects)
		m.Effects = effects
		t.backfit(ctx, &m)
		return m, reached
	}
	_, reached := tuneAndBackfit(guide)
	m, _ := tuneAndBackfit(Guide{Shape: reached.Shape, Start: reached.Goal})
	return m, reached
}

// backfit refits a metric's effects to what a small ladder leaves, a few times over.
func (t *Task) backfit(ctx context.Context, m *Metric) {
	const passes, units = 3, 96
	for pass := 0; pass < passes && ctx.Err() == nil; pass++ {
		ladder := t.NewLadder(m, math.MaxInt, rand.New(rand.NewPCG(0, 0)))
		ladder.Grow(ctx, units)
		left, factors := ladder.Net.Residuals(t.Rows), t.Rows.Weights
		if t.Loss.Logits {
			var targets simd.Mat
			left = loss.Sums(left, t.Rows.Y)
			targets, factors = t.Loss.Labelled(t.Rows).Linearise(left)
			left.AddScaled(-1, targets)
		}
		left.Scale(-1)
		t.refit(m.Effects, left, factors)
	}
}

func (t *Task) noEffects() (effects []Effect) {
	f := t.Rows.Field
	for i, levels := range t.Factors {
		for output := range t.Rows.Y.Rows {
			plane := t.Rows.X.Rows - f.Len(len(t.Factors)-i)
			effects = append(effects, Effect{encode.Derived{Plane: plane, Values: make([]float64, levels)}, output})
		}
	}
	return effects
}

// refit fits each effect in turn to itself and what is left of the targets, which it keeps up to date. Factors are on the rows' errors, or nil.
func (t *Task) refit(effects []Effect, left simd.Mat, factors []float64) {
	rows := network.Rows{X: t.Rows.X, Weights: factors}
	for i, effect := range effects {
		addEffects(left, 1, effects[i:i+1], rows.X)
		rows.Y = left.RowRange(effect.Output, 1)
		shrunkMeans(effect.Values, rows.X.Row(effect.Plane), rows)
		addEffects(left, -1, effects[i:i+1], rows.X)
	}
}

// shrunkMeans sets each level's best linear unbiased predictor of the rows' Y, with the variances from a one-way analysis of variance.
// A level that has no rows gets 0, as do all unless they differ by more than their rows' scatter explains.
func shrunkMeans(effects, levels []float64, rows network.Rows) {
	sums, masses := make([]float64, len(effects)), make([]float64, len(effects))
	y, weights, mean, total := rows.Y.Row(0), rows.RowWeights(), rows.Mean(rows.Y)[0], 0.0
	for row, level := range levels {
		weight := metric.WeightOf(weights, row)
		sums[int(level)] += weight * (y[row] - mean)
		masses[int(level)] += weight
		total += weight * (y[row] - mean) * (y[row] - mean)
	}
	var between, seen float64
	for level, mass := range masses {
		if mass > 0 {
			between += sums[level] * sums[level] / mass
			seen++
		}
	}
	count := float64(len(y))
	noise := max(total-between, 0) / (count - seen)
	spread := (between - (seen-1)*noise) / (rows.Weight() - simd.Dot(masses, masses)/rows.Weight())
	clear(effects)
	for level, mass := range masses {
		if mass > 0 && spread > 0 && seen < count && seen > 1 {
			effects[level] = sums[level] / (mass + noise/spread)
		}
	}
}

// addEffects adds a multiple of some effects to the planes of the outputs, on the rows of data in x.
func addEffects(planes simd.Mat, multiple float64, effects []Effect, x simd.Mat) {
	values := make([]float64, x.Cols)
	for _, effect := range effects {
		effect.Set(values, x)
		simd.Axpy(planes.Row(effect.Output), multiple, values)
	}
}

// lessEffects returns the rows with some effects taken from their targets.
func lessEffects(rows network.Rows, effects []Effect) network.Rows {
	if len(effects) > 0 {
		rows.Y = rows.Y.Clone()
		addEffects(rows.Y, -1, effects, rows.X)
	}
	return rows
}
