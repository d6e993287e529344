package poles

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A candidate is a pole of a pool, and the squares that it removes for each order that it adds.
type candidate struct {
	pole complex128
	gain float64
	// Candidates of one site would remove the same error.
	site int
}

// additions returns the poles from a pool whose columns remove most of a fit's error. Their order is at least 1, and at most room.
func (s *solver) additions(from *fit, room int) (added poleSet) {
	pool := s.pool(from, room)
	var poles poleSet
	for _, c := range pool {
		poles = append(poles, c.pole)
	}
	p := s.trial
	s.project(p, from.Poles, poles, from.Squares)
	columns, at := p.others(), 0
	pulls := p.products(columns, p.misses())
	for i, c := range pool {
		order := orderOf(c.pole)
		own := columns.slice(at, order)
		pool[i].gain = explained(p.products(own, own), s.ridges(poleSet{c.pole}, from.Squares)[1], pulls.RowRange(at, order)) / float64(order)
		at += order
	}
	slices.SortStableFunc(pool, func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) })
	taken := map[int]bool{}
	for _, c := range pool {
		if orderOf(c.pole) <= room && !taken[c.site] && (added == nil || c.gain >= tuning.companionShare*pool[0].gain && room > 1) {
			added, taken[c.site], room = append(added, c.pole), true, room-orderOf(c.pole)
		}
	}
	return added
}

// explained returns the sum over the columns v of some vectors of vᵀ(A + ridge)⁻¹v. It overwrites both matrices.
func explained(a simd.Mat, ridge float64, vectors simd.Mat) float64 {
	for i := range a.Rows {
		a.Add(i, i, ridge+1e-12*a.At(i, i))
	}
	if !linalg.Cholesky(a) {
		return 0
	}
	linalg.SolveTransposed(a, vectors)
	return vectors.SumSquares()
}

// pool has real poles over the band, a pair beyond it, and pairs of every width where the error is largest.
func (s *solver) pool(from *fit, room int) (pool []candidate) {
	const realPoles = 6
	for i := range realPoles {
		damping := s.bottom() / 2 * math.Pow(8*s.top()/s.bottom(), (float64(i)+float64(len(from.Poles)%3)/3)/(realPoles-1))
		pool = append(pool, candidate{pole: complex(-damping, 0), site: -1})
	}
	if room == 1 {
		return pool
	}
	pool = append(pool, candidate{pole: complex(-0.2*s.top(), 1.3*s.top()), site: -2})
	for site, omega := range s.worstFrequencies(from, tuning.spareSites+room/2) {
		omega = max(omega, s.bottom())
		narrowest := tuning.widthShare * s.spacing(omega)
		widest := max(narrowest, omega/float64(1+len(from.Poles)/4))
		widths := 1 + int(math.Log(widest/narrowest)/math.Log(tuning.widthRatio)+0.5)
		for i := range widths {
			pool = append(pool, candidate{pole: complex(-narrowest*math.Pow(tuning.widthRatio, float64(i)), omega), site: site})
		}
	}
	return pool
}

// worstFrequencies returns at most count where a fit's error peaks, no two of them close together.
func (s *solver) worstFrequencies(f *fit, count int) (worst []float64) {
	rows, order, p := len(s.omega), f.Poles.order(), s.trial
	p.Poles = f.Poles
	s.layOut(p, poleSet{})
	misses := p.planes.RowRange(1+order, s.y.Rows)
	simd.MulSub(misses, f.Coefficients, p.planes.RowRange(0, 1+order))
	power, own := make([]float64, rows), make([]float64, rows)
	for k := range misses.Rows {
		simd.SquaredModulus(own, misses.Row(k)[:rows], misses.Row(k)[rows:])
		simd.Axpy(power, 1, own)
	}
	apart := rows / (4 + 2*count + order/2)
	for len(worst) < count && slices.Max(power) > 0 {
		row := slices.Index(power, slices.Max(power))
		worst = append(worst, s.omega[row])
		clear(power[max(0, row-apart):min(rows, row+apart+1)])
	}
	return worst
}

// leastUseful returns the place of the pole that a fit would miss least for its order, and by how much its squares would grow.
func (s *solver) leastUseful(f *fit) (place int, loss float64) {
	p, terms := s.trial, f.Coefficients.Cols
	s.project(p, f.Poles, poleSet{}, f.Squares)
	covariance := simd.NewMat(terms, terms)
	linalg.Inverse(nil, covariance, p.triangle(), simd.NewMat(terms, terms))
	weights, at, least := p.Coefficients.Transposed(), 1, math.Inf(1)
	for i, pole := range f.Poles {
		order := orderOf(pole)
		own := explained(covariance.View(at, at, order, order), 0, weights.RowRange(at, order))
		if own/float64(order) < least {
			place, loss, least = i, own, own/float64(order)
		}
		at += order
	}
	return place, loss
}
