// Package latent is factor analysis of data with gaps: each variable is its mean, plus its loadings times a few latent values, plus noise.
// A gap is NaN.
package latent

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// steps is how many rounds of expectation and maximisation each number of latent values gets.
	steps = 20
	// priorRows weighs the belief that a variable is all noise. It bounds the loadings of one that few rows have, or that the others fix.
	priorRows = 1
	// patience is how many doublings of the latent values in a row may gain nothing.
	patience = 2
)

// A Model has a mean, a variance of the noise and a row of loadings for each variable.
type Model struct {
	Mean, Noise []float64
	Loadings    simd.Mat
	// Unexplained is each variable's mean squared error, when it is predicted from the rest of its row.
	Unexplained []float64
}

// Fit models standardised planes, with the number of latent values up to most that best predicts the wanted ones.
// That is judged by the Bayesian information criterion. It stops early if ctx ends.
func Fit(ctx context.Context, planes simd.Mat, wanted []int, most int) Model {
	d, random := newData(planes), rand.New(rand.NewPCG(1, 1))
	best, all := Model{Mean: make([]float64, planes.Rows)}, make([]int, planes.Rows)
	for j := range all {
		all[j] = j
		best.Noise = append(best.Noise, d.variance(j, simd.Dot(d.values.Row(j), d.values.Row(j))))
	}
	best.Unexplained = best.Noise
	m, failures := best, 0
	for m.Loadings.Cols < most && failures < patience && ctx.Err() == nil {
		m = m.widened(min(most, max(1, 2*m.Loadings.Cols)), random)
		p := d.newPosterior(m.Loadings.Cols)
		for range steps {
			p.expect(&m)
			p.maximise(&m)
		}
		m.Unexplained = p.leaveOneOut(&m)
		failures++
		// A latent value can fit a few variables by chance, so it must pay for itself among them all too.
		if d.criterion(&m, wanted) < d.criterion(&best, wanted) && d.criterion(&m, all) < d.criterion(&best, all) {
			best, failures = m, 0
		}
	}
	return best
}

// widened returns a copy with more latent values, whose loadings are small and random.
func (m Model) widened(latents int, random *rand.Rand) Model {
	wider := Model{Mean: slices.Clone(m.Mean), Noise: slices.Clone(m.Noise), Loadings: simd.NewMat(len(m.Mean), latents)}
	for j, noise := range m.Noise {
		for k := range latents {
			if k < m.Loadings.Cols {
				wider.Loadings.Set(j, k, m.Loadings.At(j, k))
			} else {
				wider.Loadings.Set(j, k, 0.3*math.Sqrt(noise)*random.NormFloat64())
			}
		}
	}
	return wider
}

// data is planes with 0 in each gap, and others that are 0 there and 1 elsewhere.
type data struct {
	values, present simd.Mat
	counts          []float64
	// firstAlike has, for each row, the first with the same gaps.
	firstAlike []int
}

func newData(planes simd.Mat) *data {
	d := &data{values: simd.NewMat(planes.Rows, planes.Cols), present: simd.NewMat(planes.Rows, planes.Cols), counts: make([]float64, planes.Rows)}
	for j := range planes.Rows {
		for row, x := range planes.Row(j) {
			if !math.IsNaN(x) {
				d.values.Set(j, row, x)
				d.present.Set(j, row, 1)
				d.counts[j]++
			}
		}
	}
	firsts := map[uint64]int{}
	for row, pattern := range hashing.Rows(d.present) {
		if _, seen := firsts[pattern]; !seen {
			firsts[pattern] = row
		}
		d.firstAlike = append(d.firstAlike, firsts[pattern])
	}
	return d
}

// variance returns that of a variable's errors, given the sum of their squares.
func (d *data) variance(j int, squares float64) float64 {
	return (squares + priorRows) / (d.counts[j] + priorRows)
}

// criterion treats each wanted variable as a regression on the latent values.
func (d *data) criterion(m *Model, wanted []int) (sum float64) {
	for _, j := range wanted {
		sum += d.counts[j]*math.Log(m.Unexplained[j]) + float64(m.Loadings.Cols)*math.Log(1+d.counts[j])
	}
	return sum
}

// A posterior is what the rows say of their latent values. Each row of its matrices belongs to a row of data or to a variable,
// and some hold a square matrix. A last latent value is 1, so that the means are loadings too.
type posterior struct {
	*data
	latents int
	// For each row of data: the mean, the covariance, and the mean of the outer product.
	means, covariances, products simd.Mat
	// For each variable: its loadings over its noise, and the outer product of that with its loadings.
	weights, outers simd.Mat
	residuals       simd.Mat
}

func (d *data) newPosterior(k int) *posterior {
	variables, rows := d.values.Rows, d.values.Cols
	return &posterior{
		data: d, latents: k,
		means: simd.NewMat(rows, k+1), covariances: simd.NewMat(rows, k*k), products: simd.NewMat(rows, (k+1)*(k+1)),
		weights: simd.NewMat(variables, k), outers: simd.NewMat(variables, k*k), residuals: simd.NewMat(variables, rows),
	}
}

func square(size int, values []float64) simd.Mat { return simd.Dense(size, size, values) }

func setOuter(to, x, y []float64) {
	for a := range x {
		simd.Scale(to[a*len(y):][:len(y)], x[a], y)
	}
}

// expect conditions each row's latent values on the variables that it has.
func (p *posterior) expect(m *Model) {
	k := p.latents
	p.residuals.Copy(p.values)
	for j, noise := range m.Noise {
		simd.Scale(p.weights.Row(j), 1/noise, m.Loadings.Row(j))
		setOuter(p.outers.Row(j), p.weights.Row(j), m.Loadings.Row(j))
		simd.Axpy(p.residuals.Row(j), -m.Mean[j], p.present.Row(j))
	}
	simd.TMul(p.covariances, p.present, p.outers)
	simd.TMul(p.means.ColRange(0, k), p.residuals, p.weights)
	factor, scratch, pulls := simd.NewMat(k, k), simd.NewMat(k, k), simd.NewMat(1, k)
	for row := range p.means.Rows {
		mean, covariance := p.means.Row(row), square(k, p.covariances.Row(row))
		if first := p.firstAlike[row]; first < row {
			copy(covariance.Data, p.covariances.Row(first))
		} else {
			factor.Copy(covariance)
			factorise(factor, 1)
			linalg.Inverse(nil, covariance, factor, scratch)
		}
		copy(pulls.Data, mean)
		simd.Mul(simd.Dense(1, k, mean), pulls, covariance)
		mean[k] = 1
		product := square(k+1, p.products.Row(row))
		simd.Mul(product, simd.Dense(k+1, 1, mean), simd.Dense(1, k+1, mean))
		product.View(0, 0, k, k).AddScaled(1, covariance)
	}
}

// factorise replaces a Gram matrix with the Cholesky factor of it plus a multiple of I, which is positive definite.
func factorise(gram simd.Mat, ridge float64) { //nolint:unparam // priorRows need not be 1
	for i := range gram.Rows {
		gram.Add(i, i, ridge)
	}
	linalg.Cholesky(gram)
}

// maximise regresses each variable on the latent values.
func (p *posterior) maximise(m *Model) {
	k := p.latents
	grams, sums := simd.NewMat(len(m.Mean), (k+1)*(k+1)), simd.NewMat(len(m.Mean), k+1)
	simd.Mul(grams, p.present, p.products)
	simd.Mul(sums, p.values, p.means)
	solution := make([]float64, k+1)
	for j := range m.Mean {
		gram := square(k+1, grams.Row(j))
		factorise(gram, priorRows)
		copy(solution, sums.Row(j))
		linalg.SolveCholesky(gram, solution)
		copy(m.Loadings.Row(j), solution[:k])
		m.Mean[j] = solution[k]
		left := simd.Dot(p.values.Row(j), p.values.Row(j)) - simd.Dot(solution, sums.Row(j))
		m.Noise[j] = p.variance(j, max(left, 0))
	}
	p.whiten(m)
}

// whiten gives the latent values a mean of 0 and a covariance of I again. Without this parameter
// expansion (Liu, Rubin and Wu, 1998), the steps crawl where the noise is small.
func (p *posterior) whiten(m *Model) {
	k, rows := p.latents, p.products.Rows
	moments := square(k+1, make([]float64, (k+1)*(k+1)))
	for row := range rows {
		simd.Axpy(moments.Data, 1/float64(rows), p.products.Row(row))
	}
	mean, root := moments.Row(k)[:k], moments.View(0, 0, k, k)
	for a := range k {
		simd.Axpy(root.Row(a), -mean[a], mean)
	}
	linalg.Cholesky(root)
	for j := range m.Mean {
		loadings := m.Loadings.Row(j)
		m.Mean[j] += simd.Dot(loadings, mean)
		for a := range k {
			loadings[a] = simd.Dot(root.Row(a)[a:], loadings[a:])
		}
	}
}

// leaveOneOut returns each variable's mean squared error, when its own value is taken out of each row's posterior.
func (p *posterior) leaveOneOut(m *Model) []float64 {
	p.expect(m)
	simd.MulSub(p.residuals, m.Loadings, p.means.ColRange(0, p.latents).Transposed())
	leverages := simd.NewMat(p.values.Rows, p.values.Cols)
	simd.MulAddT(leverages, p.outers, p.covariances)
	errors := make([]float64, len(m.Mean))
	for j := range errors {
		sum := 0.0
		for row, present := range p.present.Row(j) {
			if present == 1 {
				e := p.residuals.At(j, row) / (1 - leverages.At(j, row))
				sum += e * e
			}
		}
		errors[j] = p.variance(j, sum)
	}
	return errors
}
