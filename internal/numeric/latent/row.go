package latent

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Row predicts the gaps in one row of variables that have a mean of 0 and noise of variance 1. It does not allocate.
type Row struct {
	// loadings has a row for each latent value, and present is the same with 0 for each gap.
	loadings, present simd.Mat
	factor            simd.Mat
	mask, latents     []float64
}

// NewRow takes loadings with a column for each variable.
func NewRow(loadings simd.Mat) *Row {
	k, variables := loadings.Rows, loadings.Cols
	return &Row{loadings, simd.NewMat(k, variables), simd.NewMat(k, k), make([]float64, variables), make([]float64, k)}
}

// Predict replaces each of u, which has NaN for a gap, with its loadings times the expected latent values.
func (r *Row) Predict(u []float64) {
	for j, x := range u {
		r.mask[j] = 1
		if math.IsNaN(x) {
			r.mask[j], u[j] = 0, 0
		}
	}
	for a := range r.latents {
		simd.Times(r.present.Row(a), r.loadings.Row(a), r.mask)
		for b := a; b < len(r.latents); b++ {
			r.factor.Set(a, b, simd.Dot(r.present.Row(a), r.loadings.Row(b)))
		}
	}
	factorise(r.factor, 1)
	r.Project(u)
}

// Project replaces u with L(I + LₚᵀLₚ)⁻¹Lᵀu, where Lₚ is the loadings of the variables that were present in the last Predict.
// That matrix is symmetric, so it also takes a gradient by the predicted gaps to one by the variables that are present.
func (r *Row) Project(u []float64) {
	for a := range r.latents {
		r.latents[a] = simd.Dot(r.loadings.Row(a), u)
	}
	linalg.SolveCholesky(r.factor, r.latents)
	clear(u)
	for a, t := range r.latents {
		simd.Axpy(u, t, r.loadings.Row(a))
	}
}
