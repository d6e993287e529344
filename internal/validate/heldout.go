package validate

import (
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
	// OutOfFold is nil unless the errors are kept. A classifier's has only the places.
	OutOfFold *OutOfFold
}

// OutOfFold is a stair's errors on each held-out row, before any link.
type OutOfFold struct {
	// Residuals are the folds', and Own, unless it has no rows, the model's.
	Residuals, Own simd.Mat
	// Places are the rows' among the training ones, or nil for validation rows. Rows whose errors go together share one of Clusters.
	Places, Clusters []int
}

// Summarise sums up the residuals f - y of held-out rows. It returns nil if there are none, or if some overflowed.
// For a classifier it returns each row's deviance too, and needs the plan that held the rows out, unless they are validation rows.
//
// Own, unless it has no rows, is the residuals on the same rows of the model itself, where those above are of the folds' fits.
func Summarise(l loss.Loss, plan *Plan, held network.Rows, residuals, own simd.Mat) (_ *HeldOut, deviances []float64) {
	if held.Len() == 0 || !network.Finite(residuals.SumSquares()) {
		return nil, nil
	}
	h := &HeldOut{Rows: held.Len(), Errors: held.MeanSquares(l.Errors(residuals, held.Y))}
	if l.Shares != nil {
		h.Classified, deviances = classify(l, plan, held, residuals)
		return h, deviances
	}
	h.Coverage, _ = supported(h.Rows)
	for k := range held.Outputs() {
		h.Radii = append(h.Radii, Radii(Sizes(held.Field, residuals, k), Sizes(held.Field, own, k)))
	}
	return h, nil
}
