package kernel

import (
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// The columns of a round have each candidate's values on the rows, less what its kernel's centres span already.

// A round is a pool of candidate units, from which an expansion takes the best few. Its work is all products of matrices.
type round struct {
	*expansion
	candidates []candidate
	// cross is U⁻ᵀ times the candidates' products with the columns so far.
	cross simd.Mat
}

type candidate struct {
	*group
	row int
}

// expand adds at most count units, and returns how many. Their parameters are taken from spare.
func (e *expansion) expand(count int, spare *int, random *rand.Rand) int {
	r := &round{expansion: e}
	r.draw(random)
	if len(r.candidates) == 0 {
		return 0
	}
	r.project()
	chosen := r.choose(count, spare)
	if len(chosen) == 0 || !r.add(chosen) {
		return 0
	}
	e.setResiduals()
	return len(chosen)
}

// draw favours the rows with large errors, and the kernel that has been chosen more often.
func (r *round) draw(random *rand.Rand) {
	errors := loss.SquaredErrors(nil, weighed(r.residuals, r.factors))
	mean, parts := metric.Mean(errors)+1e-300, r.groups[1:]
	units := r.count - len(r.groups[0].places)
	size := tuning.poolSize
	if units >= tuning.manyUnits {
		size = tuning.laterPoolSize
	}
	for _, g := range parts {
		const evenUnits = 32
		share := float64(len(g.centres)+evenUnits) / float64(units+evenUnits*len(parts))
		var rows []int
		var weights []float64
		for row, spent := range g.spent {
			if !spent {
				rows, weights = append(rows, row), append(weights, errors[row]+mean/4)
			}
		}
		wanted := int(share * float64(size))
		spacing := metric.Sum(weights) / float64(max(wanted, 1))
		next := random.Float64() * spacing
		for i, row := range rows {
			next -= min(weights[i], spacing)
			if next <= 0 || len(rows) <= wanted {
				r.candidates, next = append(r.candidates, candidate{g, row}), next+spacing
			}
		}
	}
}

// rowsOf returns the rows of a group's candidates, which are side by side, and the place of the first.
func rowsOf(candidates []candidate, g *group) (rows []int, first int) {
	for i, c := range slices.Backward(candidates) {
		if c.group == g {
			rows, first = append(rows, c.row), i
		}
	}
	slices.Reverse(rows)
	return rows, first
}

// project sets the columns and cross.
func (r *round) project() {
	const pieceUnits, pieceCandidates = 72, 48
	count := len(r.candidates)
	r.columns, r.cross = r.columns.Reuse(count, r.y.Cols), simd.NewMat(r.count, count)
	for _, g := range r.groups[1:] {
		rows, first := rowsOf(r.candidates, g)
		if len(rows) == 0 {
			continue
		}
		known := network.Gather(g.newton, rows)
		r.pool.Pieces(r.y.Cols, pieceRows, func(from, length int) {
			own := r.columns.View(first, from, len(rows), length)
			g.covariances(own, rows, g.x.ColRange(from, length))
			simd.TMulSub(own, known, g.newton.ColRange(from, length))
		})
	}
	columns := weighed(weighed(r.columns, r.factors), r.factors)
	for _, g := range r.groups {
		r.pool.Pieces(len(g.places), pieceUnits, func(first, units int) {
			products := simd.NewMat(units, count)
			simd.MulAddT(products, g.newton.RowRange(first, units), columns)
			scatter(r.cross, products, g.places[first:][:units])
		})
	}
	r.pool.Pieces(count, pieceCandidates, func(first, some int) { linalg.SolveTransposed(r.factor, r.cross.ColRange(first, some)) })
	for i, c := range r.candidates {
		if !(r.columns.At(i, c.row) > c.jitter()) {
			c.spent[c.row] = true
		}
	}
}

func (g *group) jitter() float64 { return tuning.jitter * g.Size }

// prior returns the covariance that is left between two candidates.
func (r *round) prior(i, j int) float64 {
	a, b := r.candidates[i], r.candidates[j]
	switch {
	case a.group != b.group:
		return 0
	case i == j:
		return r.columns.At(i, a.row) + a.jitter()
	}
	return r.columns.At(i, b.row)
}

// add makes columns of some candidates. It changes nothing, and reports false, if rounding leaves them dependent.
func (r *round) add(chosen []int) bool {
	n, old := len(chosen), r.count
	prior := simd.NewMat(n, n)
	for a, i := range chosen {
		for b, j := range chosen {
			prior.Set(a, b, r.prior(i, j))
		}
	}
	if !linalg.Cholesky(prior) {
		return false
	}
	columns, cross := pick(r.columns, chosen), network.Gather(r.cross, chosen).Transposed()
	r.pool.Pieces(columns.Cols, pieceRows, func(first, count int) { linalg.SolveTransposed(prior, columns.ColRange(first, count)) })
	linalg.SolveTransposed(prior, cross)

	system, known := simd.NewMat(n, n+r.y.Rows), simd.NewMat(n, n)
	addProducts(r.pool, system, columns, r.residuals, r.factors)
	simd.GramAdd(known, cross)
	system.ColRange(0, n).AddScaled(-1, known)
	for i := range n {
		system.Add(i, i, r.noise)
	}
	if !linalg.Cholesky(system) {
		return false
	}
	r.count += n
	r.factor.Rows, r.factor.Cols, r.solved.Rows = r.count, r.count, r.count
	simd.Transpose(r.factor.View(0, old, old, n), cross)
	for i := range n {
		copy(r.factor.Row(old + i)[old+i:], system.Row(i)[i:n])
	}
	r.solved.RowRange(old, n).Copy(system.ColRange(n, r.y.Rows))
	for j, i := range chosen {
		r.candidates[i].append(columns.Row(j), prior.At(j, j), old+j)
	}
	for _, g := range r.groups[1:] {
		g.completeFactor(old)
	}
	return true
}

// append adds the candidate to its group, with its element of R's diagonal.
func (c candidate) append(values []float64, pivot float64, place int) {
	j := len(c.centres)
	c.centres, c.places = append(c.centres, c.row), append(c.places, place)
	c.newton.Rows, c.factor.Rows, c.factor.Cols = j+1, j+1, j+1
	copy(c.newton.Row(j), values)
	c.factor.Set(j, j, pivot)
}

// completeFactor fills R above the diagonal, for the columns from some place on. It has the earlier columns' values at their centres.
func (g *group) completeFactor(place int) {
	first, _ := slices.BinarySearch(g.places, place)
	for i := range g.centres {
		values, row := g.newton.Row(i), g.factor.Row(i)
		for j := max(first, i+1); j < len(row); j++ {
			row[j] = values[g.centres[j]]
		}
	}
}
