package poles

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// polish moves some poles by Levenberg-Marquardt with variable projection, until a step gains little.
// Squares is about what the fit will have.
func (s *solver) polish(ctx context.Context, poles poleSet, squares float64) fit {
	const mostRefusals, leastDamping = 4, 1e-12
	s.project(s.current, poles, nil, squares)
	damping := tuning.damping
	for step := 0; step < tuning.mostSteps && len(poles) > 0 && ctx.Err() == nil; step++ {
		before, system := s.current.Merit, s.linearise(s.current)
		for refusals := 0; !s.tryStep(system, damping); refusals++ {
			if refusals == mostRefusals {
				return s.current.fit
			}
			damping *= 8
		}
		damping = max(damping/8, leastDamping)
		if before-s.current.Merit < tuning.tolerance {
			break
		}
	}
	return s.current.fit
}

// tryStep takes a step if that lowers the merit, and reports whether it did.
func (s *solver) tryStep(system simd.Mat, damping float64) bool {
	from := s.current
	step := solveDamped(system, damping, from.Squares+s.floor())
	if step == nil {
		return false
	}
	var shifts []complex128
	for at, p := range from.Poles.all() {
		shift := complex(step[at], 0)
		if orderOf(p) == 2 {
			shift = complex(step[at], -step[at+1])
		}
		shifts = append(shifts, complex(-real(p), 0)*shift)
	}
	poles := from.Poles.relocated(shifts)
	if poles == nil || slices.ContainsFunc(poles, cmplx.IsNaN) {
		return false
	}
	for i, p := range poles {
		poles[i] = s.stable(p)
	}
	s.project(s.trial, poles, nil, from.Squares)
	if !(s.trial.Merit < from.Merit) {
		return false
	}
	s.current, s.trial = s.trial, s.current
	return true
}

// stable mirrors a pole into the left half plane, and keeps it where arithmetic can follow it.
func (s *sample) stable(p complex128) complex128 {
	const farthest, leastShare = 1e6, 1e-10
	frequency := min(imag(p), farthest*s.top())
	damping := max(math.Abs(real(p)), leastShare*max(frequency, s.bottom()))
	return complex(-min(damping, farthest*s.top()), frequency)
}

// solveDamped returns the step of a system, or nil. Each variable is damped by its own curvature, and by some more.
func solveDamped(system simd.Mat, damping, more float64) []float64 {
	size := system.Rows
	damped, step := system.Clone(), make([]float64, size)
	for i := range size {
		damped.Add(i, i, damping*(system.At(i, i)+more))
	}
	if !linalg.Cholesky(damped) {
		return nil
	}
	for i := range step {
		step[i] = damped.At(i, size)
	}
	linalg.Solve(damped, step)
	return step
}

// A factor is one term of a column of the Jacobian: a sign, times a coefficient of each output, times a column of slopes.
type factor struct {
	sign               float64
	coefficient, slope int
}

// factorsOf returns those of each variable. A pole has the logarithm of its damping, and a pair then its frequency, in dampings.
// With the residue a + jb, they move it by -(a + jb) and j(a + jb) times its slopes.
func factorsOf(poles poleSet) (factors [][2]factor) {
	for at, p := range poles.all() {
		if orderOf(p) == 1 {
			factors = append(factors, [2]factor{{-1, at, at}})
		} else {
			factors = append(factors, [2]factor{{-1, at, at}, {-1, at + 1, at + 1}}, [2]factor{{-1, at + 1, at}, {1, at, at + 1}})
		}
	}
	return factors
}

// linearise returns Kaufman's Gauss-Newton matrix, with the direction of descent as a last column. One Gram matrix serves every output.
func (s *solver) linearise(p *projection) simd.Mat {
	order, slopes := p.Poles.order(), p.others()
	gram, pulls := p.products(slopes, slopes), p.products(slopes, p.misses())
	weights, products := p.Coefficients.ColRange(1, order).Transposed(), simd.NewMat(order, order)
	simd.MulAddT(products, weights, weights)

	system, factors := simd.NewMat(order, order+1), factorsOf(p.Poles)
	for i, own := range factors {
		row := system.Row(i)
		for _, f := range own {
			row[order] += f.sign * simd.Dot(weights.Row(f.coefficient), pulls.Row(f.slope))
			byProduct, byGram := products.Row(f.coefficient), gram.Row(f.slope)
			for j := i; j < order; j++ {
				g, h := &factors[j][0], &factors[j][1]
				row[j] += f.sign * (g.sign*byProduct[g.coefficient]*byGram[g.slope] + h.sign*byProduct[h.coefficient]*byGram[h.slope])
			}
		}
	}
	// The prices change as a pole widens.
	for at, pole := range p.Poles.all() {
		size := p.ridges[1+at] * weights.RowRange(at, orderOf(pole)).SumSquares()
		_, slope := s.exposure(pole)
		fall := 1 - slope/2
		system.Add(at, at, size*fall*fall)
		system.Add(at, order, size*fall)
		if narrowness := s.narrowness(pole); narrowness > 0 {
			price := tuning.narrowPrice * (p.Squares + s.floor())
			system.Add(at, at, price)
			system.Add(at, order, price*narrowness)
		}
	}
	return system
}
