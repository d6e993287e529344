package kernel

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
)

// An Effect is what each level of a factor adds to one plane of the outputs.
type Effect struct {
	encode.Derived
	Output int
}

// tuneWithEffects backfits: the effects explain what the kernels leave, and the kernels what the effects leave.
// So the work grows only as the levels do. The metric is tuned again once the effects have settled.
func (t *Task) tuneWithEffects(ctx context.Context, shape network.Kind) Metric {
	const tunings, passes, units = 2, 3, 96
	effects := t.noEffects()
	t.refit(effects, t.Rows.Y.Clone())
	var m Metric
	for range tunings {
		m = t.tune(ctx, shape, t.lessEffects(effects))
		m.Effects = effects
		for pass := 0; pass < passes && ctx.Err() == nil; pass++ {
			ladder := t.NewLadder(&m, math.MaxInt, rand.New(rand.NewPCG(0, 0)))
			ladder.Grow(ctx, units)
			left := ladder.Net.Residuals(t.Rows)
			left.Scale(-1)
			t.refit(effects, left)
		}
	}
	return m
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

// refit fits each effect in turn to itself and what is left of the targets, which it keeps up to date.
func (t *Task) refit(effects []Effect, left simd.Mat) {
	values := make([]float64, left.Cols)
	for _, effect := range effects {
		effect.Set(values, t.Rows.X)
		simd.Axpy(left.Row(effect.Output), 1, values)
		shrunkMeans(effect.Values, t.Rows.X.Row(effect.Plane), left.Row(effect.Output))
		effect.Set(values, t.Rows.X)
		simd.Axpy(left.Row(effect.Output), -1, values)
	}
}

// shrunkMeans sets each level's best linear unbiased predictor, with the variances from a one-way analysis of variance.
// A level that has no rows gets 0, as do all unless they differ by more than their rows' scatter explains.
func shrunkMeans(effects, levels, y []float64) {
	sums, counts := make([]float64, len(effects)), make([]float64, len(effects))
	rows, mean, total := float64(len(y)), network.Mean(simd.Dense(1, len(y), y))[0], 0.0
	for row, level := range levels {
		sums[int(level)] += y[row] - mean
		counts[int(level)]++
		total += (y[row] - mean) * (y[row] - mean)
	}
	var between, seen float64
	for level, count := range counts {
		if count > 0 {
			between += sums[level] * sums[level] / count
			seen++
		}
	}
	noise := max(total-between, 0) / (rows - seen)
	spread := (between - (seen-1)*noise) / (rows - simd.Dot(counts, counts)/rows)
	clear(effects)
	for level, count := range counts {
		if count > 0 && spread > 0 && seen < rows && seen > 1 {
			effects[level] = sums[level] / (count + noise/spread)
		}
	}
}

// lessEffects returns the rows with some effects taken from their targets.
func (t *Task) lessEffects(effects []Effect) network.Rows {
	rows := t.Rows
	if len(effects) == 0 {
		return rows
	}
	rows.Y = rows.Y.Clone()
	values := make([]float64, rows.Len())
	for _, effect := range effects {
		effect.Set(values, rows.X)
		simd.Axpy(rows.Y.Row(effect.Output), -1, values)
	}
	return rows
}
