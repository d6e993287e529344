package validate

import (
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
	// Relative is nil unless some outputs are judged by their logarithms. It then has the RMS error in those, and 0 for the others.
	Relative []float64
	// Accuracy is the share of rows whose class scored highest.
	Accuracy float64
	// Radii[k][i] bounds the modulus of output k's error with probability Coverage[i].
	Coverage []float64
	Radii    [][]float64
}

var coverages = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.975, 0.98, 0.99, 0.995, 0.999}

// Summarise sums up the residuals f - y of held-out rows. It returns nil if there are none, or if some overflowed.
//
// Classes is nil unless the outputs are scores, which are 1 for a row's class once it is added. Own, unless it has
// no rows, is the residuals on the same rows of the model itself, where those above are of the folds' fits.
func Summarise(held network.Rows, residuals, own simd.Mat, classes []float64) *HeldOut {
	h := &HeldOut{Rows: residuals.Cols, Errors: network.MeanSquares(residuals)}
	if h.Rows == 0 || !network.Finite(h.Errors...) {
		return nil
	}
	f := held.Field
	if classes != nil {
		h.Accuracy = accuracy(held, residuals, classes)
		return h
	}
	// Conformal prediction: a new error is among the r smallest of n+1 with probability r/(n+1).
	var ranks []int
	for _, coverage := range coverages {
		if rank := int(math.Ceil(coverage*float64(h.Rows+1) - 1e-9)); rank <= h.Rows {
			h.Coverage, ranks = append(h.Coverage, coverage), append(ranks, rank)
		}
	}
	squares := make([]float64, h.Rows)
	for k := range held.Outputs() {
		radii := make([]float64, len(ranks))
		// An interval is centred on the model, and not on a fold's fit. Where many rows have one and the same
		// error, the least difference between the two would leave them all outside.
		for _, errors := range []simd.Mat{residuals, own} {
			if errors.Cols == 0 {
				continue
			}
			f.SquaredModulus(squares, errors, k)
			slices.Sort(squares)
			for i, rank := range ranks {
				const rounding = 1 + 1e-9
				radii[i] = max(radii[i], rounding*math.Sqrt(squares[rank-1]))
			}
		}
		h.Radii = append(h.Radii, radii)
	}
	return h
}

func accuracy(held network.Rows, residuals simd.Mat, classes []float64) float64 {
	f, right := held.Field, 0
	for row := range held.Len() {
		var best, truth float64
		for k, share := range classes {
			actual := held.Y.At(f.Len(k), row) + share
			if score := actual + residuals.At(f.Len(k), row); k == 0 || score > best {
				best, truth = score, actual
			}
		}
		if truth > 0.5 {
			right++
		}
	}
	return float64(right) / float64(held.Len())
}
