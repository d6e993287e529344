package validate

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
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
	// Classified is set if the outputs stand for classes.
	Classified Classified
	// Radii[k][i] bounds the modulus of output k's error with probability Coverage[i].
	Coverage []float64
	Radii    [][]float64
}

var coverages = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.975, 0.98, 0.99, 0.995, 0.999}

// Summarise sums up the residuals f - y of held-out rows. It returns nil if there are none, or if some overflowed.
// For a classifier it returns each row's deviance too.
//
// Own, unless it has no rows, is the residuals on the same rows of the model itself, where those above are of the folds' fits.
func Summarise(l loss.Loss, held network.Rows, residuals, own simd.Mat) (_ *HeldOut, deviances []float64) {
	if held.Len() == 0 || !network.Finite(residuals.SumSquares()) {
		return nil, nil
	}
	h := &HeldOut{Rows: held.Len(), Errors: held.MeanSquares(l.Errors(residuals, held.Y))}
	f := held.Field
	if l.Shares != nil {
		h.Classified, deviances = classify(l, held, residuals)
		return h, deviances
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
	return h, nil
}
