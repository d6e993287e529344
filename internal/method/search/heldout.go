package search

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// HeldOut sums up the errors on rows that a fit did not see, in encoded units.
type HeldOut struct {
	Rows int
	// Errors is the mean squared error in each plane of Y.
	Errors []float64
	// Accuracy is the share of rows whose class scored highest.
	Accuracy float64
	// Radii[k][i] bounds the modulus of output k's error with probability Coverage[i].
	Coverage []float64
	Radii    [][]float64
}

var coverages = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.975, 0.98, 0.99, 0.995, 0.999}

// Summarise sums up the residuals f - y of held-out rows whose targets are y.
// It returns nil if there are none, or if some overflowed.
func (p *Problem) Summarise(residuals, y simd.Mat) *HeldOut {
	h := &HeldOut{Rows: residuals.Cols, Errors: network.MeanSquares(residuals)}
	if !network.Finite(h.Errors...) {
		return nil
	}
	f := p.Rows.Field
	if p.Classes != nil {
		h.Accuracy = p.accuracy(residuals, y)
		return h
	}
	// Conformal prediction: a new error is among the r smallest of n+1 with probability r/(n+1).
	var ranks []int
	for _, coverage := range coverages {
		if rank := int(math.Ceil(coverage*float64(h.Rows+1) - 1e-9)); rank <= h.Rows {
			h.Coverage, ranks = append(h.Coverage, coverage), append(ranks, rank)
		}
	}
	squares, scratch := make([]float64, h.Rows), make([]float64, h.Rows)
	for k := range f.Count(residuals.Rows) {
		f.SquaredModulus(squares, residuals, k)
		radii := ranked(squares, scratch, ranks)
		simd.Sqrt(radii)
		h.Radii = append(h.Radii, radii)
	}
	return h
}

// ranked returns the values that have the given ranks, from 1, among some that are not negative.
// It deals them into buckets by their leading bits, and sorts only the buckets that it needs.
func ranked(values, scratch []float64, ranks []int) []float64 {
	const buckets, shift = 1024, 47 // 32 buckets to a factor of 2
	lowest := int(math.Float64bits(slices.Max(values))>>shift) - (buckets - 1)
	bucket := func(x float64) int { return max(0, int(math.Float64bits(x)>>shift)-lowest) }
	var starts [buckets + 1]int
	for _, x := range values {
		starts[bucket(x)]++
	}
	for b := range buckets {
		starts[b+1] += starts[b]
	}
	for _, x := range values {
		starts[bucket(x)]--
		scratch[starts[bucket(x)]] = x
	}
	found := make([]float64, len(ranks))
	for i, rank := range ranks {
		b := bucket(scratch[rank-1])
		slices.Sort(scratch[starts[b]:starts[b+1]])
		found[i] = scratch[rank-1]
	}
	return found
}

// ValidationDescription is a Verdict's HeldOutBy for the validation rows.
func (p *Problem) ValidationDescription() string {
	return fmt.Sprintf("%d validation rows", p.Validation.Len())
}

func (p *Problem) accuracy(residuals, y simd.Mat) float64 {
	f, right := p.Rows.Field, 0
	for row := range y.Cols {
		var best, truth float64
		for k, share := range p.Classes {
			actual := y.At(f.Len(k), row) + share
			if score := actual + residuals.At(f.Len(k), row); k == 0 || score > best {
				best, truth = score, actual
			}
		}
		if truth > 0.5 {
			right++
		}
	}
	return float64(right) / float64(y.Cols)
}
