package latent

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Row predicts the gaps in one row of variables that have a mean of 0 and noise of variance 1. It does not allocate.
//
// Let L be the loadings, with a row for each variable, and Lₚ those of the variables that are present. Let W be L in
// coordinates where I + LᵀL is I, and G the rows of W for the gaps. Then I + LₚᵀLₚ is I - GᵀG, whose inverse is
// also I + Gᵀ(I - GGᵀ)⁻¹G. So a row needs a factor only as large as the fewer of its gaps and the latent values.
type Row struct {
	// whitened is Wᵀ, byVariable W and gaps G.
	whitened, byVariable, gaps simd.Mat
	factor                     simd.Mat
	latents, pulls             []float64
	places                     []int
}

// NewRow takes loadings with a column for each variable.
func NewRow(loadings simd.Mat) *Row {
	k, variables := loadings.Rows, loadings.Cols
	r := &Row{whitened: loadings.Clone(), gaps: simd.NewMat(variables, k), factor: simd.NewMat(k, k), places: make([]int, variables)}
	simd.GramAdd(r.factor, loadings)
	factorise(r.factor, 1)
	linalg.SolveTransposed(r.factor, r.whitened)
	r.byVariable, r.latents, r.pulls = r.whitened.Transposed(), make([]float64, k), make([]float64, k)
	return r
}

// Predict replaces each of u, which has NaN for a gap, with its loadings times the expected latent values.
func (r *Row) Predict(u []float64) {
	k, count := len(r.latents), 0
	for j, x := range u { // gaps come in no order, so this has no branch
		r.places[count] = j
		if math.IsNaN(x) {
			count++
		}
	}
	r.gaps = r.gaps.Reuse(count, k)
	for i, j := range r.Gaps() {
		copy(r.gaps.Row(i), r.byVariable.Row(j))
		u[j] = 0
	}
	r.factor = r.factor.Reuse(min(count, k), min(count, k))
	clear(r.factor.Data)
	if count < k {
		for i := range count {
			for j := i; j < count; j++ {
				r.factor.Set(i, j, -simd.Dot(r.gaps.Row(i), r.gaps.Row(j)))
			}
		}
	} else {
		simd.TMulSub(r.factor, r.gaps, r.gaps)
	}
	factorise(r.factor, 1)
	r.Project(u)
}

// Gaps returns the places of those in the last Predict.
func (r *Row) Gaps() []int { return r.places[:r.gaps.Rows] }

// Project replaces u with L(I + LₚᵀLₚ)⁻¹Lᵀu, for the variables that were present in the last Predict.
// That matrix is symmetric, so it also takes a gradient by the predicted gaps to one by the variables that are present.
func (r *Row) Project(u []float64) {
	latents, variables := simd.Dense(1, len(r.latents), r.latents), simd.Dense(1, len(u), u)
	simd.Mul(latents, variables, r.byVariable)
	if count := r.gaps.Rows; count < len(r.latents) {
		pulls := r.pulls[:count]
		for i := range pulls {
			pulls[i] = simd.Dot(r.gaps.Row(i), r.latents)
		}
		linalg.SolveCholesky(r.factor, pulls)
		for i, pull := range pulls {
			simd.Axpy(r.latents, pull, r.gaps.Row(i))
		}
	} else {
		linalg.SolveCholesky(r.factor, r.latents)
	}
	simd.Mul(variables, latents, r.whitened)
}
