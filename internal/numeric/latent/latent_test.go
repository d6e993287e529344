package latent

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func normal(random *rand.Rand, rows, cols int) simd.Mat {
	m := simd.Dense(rows, cols, make([]float64, rows*cols))
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

func TestARowGetsTheConditionalMeanOfItsGaussian(t *testing.T) {
	const variables = 7
	loadings := normal(rand.New(rand.NewPCG(1, 1)), 3, variables)
	var covariance mat.Dense
	l := mat.NewDense(3, variables, loadings.Data)
	covariance.Mul(l.T(), l)
	for j := range variables {
		covariance.Set(j, j, covariance.At(j, j)+1)
	}
	row := NewRow(loadings)
	for _, present := range []int{4, 6, 1, 5} { // as many gaps as latent values, fewer and more
		u := []float64{0.3, -2, 1, 4, -0.5, 2, 0}
		var weights, want mat.VecDense
		if err := weights.SolveVec(covariance.Slice(0, present, 0, present), mat.NewVecDense(present, u[:present])); err != nil {
			t.Fatal(err)
		}
		want.MulVec(covariance.Slice(present, variables, 0, present), &weights)
		for j := present; j < variables; j++ {
			u[j] = math.NaN()
		}
		row.Predict(u)
		for j, got := range u[present:] {
			if !(math.Abs(got-want.AtVec(j)) < 1e-12) {
				t.Errorf("with %d present, gap %d is %v, want %v", present, j, got, want.AtVec(j))
			}
		}
	}
}

// drawn has planes of unit variance that some latent values explain but for noise, with a fifth of them missing.
func drawn(variables, latents, rows int, noise float64) simd.Mat {
	random := rand.New(rand.NewPCG(2, 2))
	planes, loadings := normal(random, variables, rows), normal(random, variables, latents)
	planes.Scale(math.Sqrt(noise))
	for j := range variables {
		row := loadings.Row(j)
		simd.Scale(row, math.Sqrt((1-noise)/simd.Dot(row, row)), row)
	}
	simd.MulAdd(planes, loadings, normal(random, latents, rows))
	for i := range planes.Data {
		if random.IntN(5) == 0 {
			planes.Data[i] = math.NaN()
		}
	}
	return planes
}

func TestFitFindsTheLatentValuesAndTheNoise(t *testing.T) {
	for _, c := range []struct {
		latents, want int
		noise         float64
	}{{1, 0, 1}, {1, 1, 0.3}, {4, 4, 0.02}} {
		m := Fit(t.Context(), drawn(20, c.latents, 600, c.noise), []int{0, 1, 2}, 8)
		if m.Loadings.Cols != c.want {
			t.Errorf("%v: found %d latent values", c, m.Loadings.Cols)
		}
		for j, noise := range m.Noise {
			if !(math.Abs(noise/c.noise-1) < 0.45 && m.Unexplained[j] >= 0.9*noise && m.Unexplained[j] < 3*c.noise) {
				t.Errorf("%v: variable %d has noise %g, and leaves %g unexplained", c, j, noise, m.Unexplained[j])
			}
		}
	}
}

func TestAVariableThatFewRowsHaveGetsSmallLoadings(t *testing.T) {
	planes := drawn(12, 4, 300, 0.02)
	for row := range planes.Cols {
		planes.Set(0, row, math.NaN())
		planes.Set(1, row, math.NaN())
	}
	copy(planes.Row(1), []float64{1, -1})
	m := Fit(t.Context(), planes, []int{0, 1, 2, 3}, 8)
	for j := range 2 {
		if size := simd.Dot(m.Loadings.Row(j), m.Loadings.Row(j)); !(size < 1 && m.Noise[j] > 0.3) {
			t.Errorf("variable %d has loadings of size %g, and noise %g", j, size, m.Noise[j])
		}
	}
}
