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
	// prior is the covariance that is left among the candidates, and cross is U⁻ᵀ times their products with the columns so far.
	prior, cross simd.Mat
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

func (r *round) project() {
	const piece = 48
	count := len(r.candidates)
	r.columns, r.prior, r.cross = r.columns.Reuse(count, r.y.Cols), simd.NewMat(count, count), simd.NewMat(r.count, count)
	r.pool.For((count+piece-1)/piece, func(i int) {
		from := i * piece
		some := r.candidates[from:min(from+piece, count)]
		columns, cross := r.columns.RowRange(from, len(some)), r.cross.ColRange(from, len(some))
		for _, g := range r.groups[1:] {
			rows, first := rowsOf(some, g)
			if own := columns.RowRange(first, len(rows)); len(rows) > 0 {
				g.covariances(own, rows, g.x)
				simd.TMulSub(own, network.Gather(g.newton, rows), g.newton)
			}
		}
		columns = weighed(weighed(columns, r.factors), r.factors)
		for _, g := range r.groups {
			products := simd.NewMat(len(g.places), len(some))
			simd.MulAddT(products, g.newton, columns)
			scatter(cross, products, g.places)
		}
		linalg.SolveTransposed(r.factor, cross)
	})
	for i, c := range r.candidates {
		for j, other := range r.candidates {
			if other.group == c.group {
				r.prior.Set(i, j, r.columns.At(i, other.row))
			}
		}
		if jitter := tuning.jitter * c.Size; r.prior.At(i, i) > jitter {
			r.prior.Add(i, i, jitter)
		} else {
			c.spent[c.row] = true
		}
	}
}

// choose picks, one by one, the candidate that removes most penalised error for each of its parameters.
func (r *round) choose(count int, spare *int) (chosen []int) {
	n := len(r.candidates)
	system := simd.NewMat(n, n+r.y.Rows)
	addProducts(r.pool, system, r.columns, r.residuals, r.factors)
	gram, products := system.ColRange(0, n), system.ColRange(n, r.y.Rows)
	gram.Mirror()
	gram.AddScaled(r.noise, r.prior)
	floors := make([]float64, n) // below which what is left of a column is rounding
	for i := range floors {
		floors[i] = 1e-14 * gram.At(i, i)
	}
	simd.TMulSub(gram, r.cross, r.cross)
	prior := r.prior.Clone()
	for len(chosen) < count {
		best, most := -1, 0.0
		for i, c := range r.candidates {
			params := len(c.Features) + r.y.Rows
			if c.spent[c.row] || params > *spare || !(gram.At(i, i) > floors[i]) || !(prior.At(i, i) > tuning.jitter*c.Size) {
				continue
			}
			if gain := simd.Dot(products.Row(i), products.Row(i)) / gram.At(i, i) / float64(params); gain > most {
				best, most = i, gain
			}
		}
		if best < 0 {
			break
		}
		c := r.candidates[best]
		chosen, c.spent[c.row] = append(chosen, best), true
		*spare -= len(c.Features) + r.y.Rows
		eliminate(system, best)
		eliminate(prior, best)
	}
	return chosen
}

// eliminate takes one unknown out of a symmetric system.
func eliminate(system simd.Mat, pivot int) {
	row := system.Row(pivot)
	for i := range system.Rows {
		if i != pivot && row[i] != 0 {
			simd.Axpy(system.Row(i), -row[i]/row[pivot], row)
		}
	}
}

// add makes columns of some candidates. It changes nothing, and reports false, if rounding leaves them dependent.
func (r *round) add(chosen []int) bool {
	n, old := len(chosen), r.count
	prior := network.Gather(pick(r.prior, chosen), chosen)
	if !linalg.Cholesky(prior) {
		return false
	}
	columns, cross := pick(r.columns, chosen), network.Gather(r.cross, chosen).Transposed()
	linalg.SolveTransposed(prior, columns)
	linalg.SolveTransposed(prior, cross)

	system, known := simd.NewMat(n, n+r.y.Rows), simd.NewMat(n, n)
	addProducts(r.pool, system, columns, r.residuals, r.factors)
	simd.MulAddT(known, cross, cross)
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
	return true
}

// append adds the candidate to its group. Above the diagonal, its column of R is the earlier columns' values at its centre.
func (c candidate) append(values []float64, pivot float64, place int) {
	j := len(c.centres)
	c.centres, c.places = append(c.centres, c.row), append(c.places, place)
	c.newton.Rows, c.factor.Rows, c.factor.Cols = j+1, j+1, j+1
	copy(c.newton.Row(j), values)
	for i := range j {
		c.factor.Set(i, j, c.newton.At(i, c.row))
	}
	c.factor.Set(j, j, pivot)
}
