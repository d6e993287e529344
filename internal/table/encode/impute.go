package encode

import (
	"math"
	"slices"
	"sync"

	"github.com/newel-ml/newel/internal/numeric/latent"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// An imputer applies a model's imputation to raw planes, where a gap is NaN. A nil one has none.
type imputer struct {
	variables spec.Imputation
	// planes has each variable's, and gappy lists those that may have gaps.
	planes, gappy []int
	workspaces    sync.Pool
}

// An imputing is the memory for one goroutine's use of an imputer.
type imputing struct {
	*imputer
	row         *latent.Row
	filled      simd.Mat
	u, gradient []float64
}

func newImputer(variables spec.Imputation, side *Side) *imputer {
	if len(variables) == 0 {
		return nil
	}
	im, loadings := &imputer{variables: variables}, simd.NewMat(variables.Latents(), len(variables))
	for j, v := range variables {
		im.planes = append(im.planes, side.plane(v.Column, v.Part))
		if side.domains[v.Column].Gaps {
			im.gappy = append(im.gappy, im.planes[j])
		}
		for a, loading := range v.Loadings {
			loadings.Set(a, j, loading)
		}
	}
	im.workspaces.New = func() any {
		count := len(variables)
		return &imputing{imputer: im, row: latent.NewRow(loadings), u: make([]float64, count), gradient: make([]float64, count)}
	}
	return im
}

// fill returns the planes without gaps. They are valid until the workspace is released.
func (im *imputer) fill(raw simd.Mat) (simd.Mat, *imputing) {
	if im == nil {
		return raw, nil
	}
	w := im.workspaces.Get().(*imputing)
	w.filled = w.filled.Reuse(raw.Rows, raw.Cols)
	w.filled.Copy(raw)
	for row := range raw.Cols {
		if !w.predict(raw, row) {
			continue
		}
		for _, j := range w.row.Gaps() {
			v := &w.variables[j]
			w.filled.Set(w.planes[j], row, clamp(v, valueOf(v, w.u[j])))
		}
	}
	return w.filled, w
}

func (w *imputing) release() {
	if w != nil {
		w.workspaces.Put(w)
	}
}

// predict reports whether a row has a gap, and if so sets u to what the row suggests for each variable.
func (w *imputing) predict(raw simd.Mat, row int) bool {
	if !slices.ContainsFunc(w.gappy, func(p int) bool { return math.IsNaN(raw.At(p, row)) }) {
		return false
	}
	for j, p := range w.planes {
		w.u[j] = standardised(&w.variables[j], raw.At(p, row))
	}
	w.row.Predict(w.u)
	return true
}

// clamp keeps NaN.
func clamp(v *spec.Variable, x float64) float64 { return max(v.Low, min(x, v.High)) }

func standardised(v *spec.Variable, x float64) float64 {
	x = clamp(v, x)
	if v.Log {
		x = math.Log(x)
	}
	return (x - v.Center) / v.Scale
}

func valueOf(v *spec.Variable, u float64) float64 {
	if v.Log {
		return math.Exp(v.Center + v.Scale*u)
	}
	return v.Center + v.Scale*u
}

// slopeAt returns the slope of valueOf where that is x.
func slopeAt(v *spec.Variable, x float64) float64 {
	if v.Log {
		return v.Scale * x
	}
	return v.Scale
}

// ThroughGaps turns gradients by the filled inputs, one below another, into gradients by the inputs that were given.
// Those move the values that fill the gaps too. The slope by a missing input is 0.
func (c *Coder) ThroughGaps(gradients, raw simd.Mat) {
	if c.imputer == nil {
		return
	}
	w := c.imputer.workspaces.Get().(*imputing)
	defer w.release()
	for row := range raw.Cols {
		if !w.predict(raw, row) {
			continue
		}
		for first := 0; first < gradients.Rows; first += raw.Rows {
			w.pullBack(gradients.RowRange(first, raw.Rows), raw, row)
		}
	}
}

// pullBack does so for the row that was last predicted.
func (w *imputing) pullBack(gradient, raw simd.Mat, row int) {
	clear(w.gradient)
	for j, p := range w.planes {
		if v := &w.variables[j]; math.IsNaN(raw.At(p, row)) {
			if x := valueOf(v, w.u[j]); x == clamp(v, x) {
				w.gradient[j] = gradient.At(p, row) * slopeAt(v, x)
			}
			gradient.Set(p, row, 0)
		}
	}
	w.row.Project(w.gradient)
	for j, p := range w.planes {
		if v, x := &w.variables[j], raw.At(p, row); x == clamp(v, x) {
			gradient.Add(p, row, w.gradient[j]/slopeAt(v, x))
		}
	}
}
