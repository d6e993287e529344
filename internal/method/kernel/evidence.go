package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// The covariance of each output is a multiple of
//
//	K = 1 + smooth(w·x) + r·rough(ρ·u) + l·xᵀx + v/weight
//
// for inputs x and their ranks u. With the multiples solved for, the evidence's negative logarithm is
//
//	cost = Σₖ n/2 · log(yₖᵀK⁻¹yₖ / n)  +  outputs/2 · log det K
//
// Many rows are cut into patches of neighbours, which count as independent. The time then grows only as the rows do.

// A setting has the logarithms of w, of ρ, and of r, l and v, in that order.
type setting []float64

// The places of r, l and v after the rest.
const roughSize, linearSize, noiseSize, sizes = 0, 1, 2, 3

func (s setting) inputs() int       { return (len(s) - sizes) / 2 }
func (s setting) smooth() []float64 { return s[:s.inputs()] }
func (s setting) rough() []float64  { return s[s.inputs() : 2*s.inputs()] }
func (s setting) sizes() []float64  { return s[2*s.inputs():] }

func (s setting) size(which int) float64 { return math.Exp(s.sizes()[which]) }

// rounding returns the noise that it takes to keep the covariance of so many rows positive definite.
func (s setting) rounding(rows int) float64 {
	return tuning.rounding * float64(rows) * (2 + s.size(roughSize) + s.size(linearSize))
}

// An evidence is the cost of settings on some rows.
type evidence struct {
	pulls
	pool    *parallel.Pool
	shape   *network.Kernel
	patches []*patch
	rows    int
	// squares has yᵀK⁻¹y for each output, as of the last cost.
	squares []float64
}

// A patch is some neighbouring rows, and their covariance at the last setting.
type patch struct {
	rows        []int
	x, ranks, y simd.Mat
	// variances has the inverse of each row's weight.
	variances []float64
	// sites is nil unless the loss is the log loss.
	sites *sites
	// linear is xᵀx over all the inputs, divided by their number.
	linear simd.Mat
	// z is w·x and u is ρ·ranks. Distances are those of z, and rough is the rough kernel of u.
	z, u, distances, rough simd.Mat
	// factor is the Cholesky factor R of K, and to its right R⁻ᵀy.
	factor           simd.Mat
	inverse, scratch simd.Mat
}

// newEvidence cuts the rows into patches that are compact in the planes of by. All has every input, and x those that the kernels read.
func (u *tuner) newEvidence(all, x, ranks, by simd.Mat) *evidence {
	e := &evidence{pulls: tuning.valuePulls, pool: u.Pool, squares: make([]float64, u.y.Rows)}
	weights := u.rows.RowWeights()
	add := func(rows []int) *patch {
		p := &patch{rows: rows, x: network.Gather(x, rows), ranks: network.Gather(ranks, rows), y: network.Gather(u.y, rows)}
		for _, row := range rows {
			p.variances = append(p.variances, 1/metric.WeightOf(weights, row))
		}
		inputs := network.Gather(all, rows)
		p.linear = simd.NewMat(len(rows), len(rows))
		simd.TMul(p.linear, inputs, inputs)
		p.linear.Scale(1 / float64(all.Rows))
		e.rows, e.patches = e.rows+len(rows), append(e.patches, p)
		return p
	}
	if !u.Loss.Logits {
		for _, rows := range patchesOf(by, network.Span(0, u.y.Cols)) {
			add(rows)
		}
		return e
	}
	e.pulls, e.squares = tuning.labelPulls, e.squares[:1]
	for _, pair := range nearPairs(u.members, by) {
		for _, rows := range patchesOf(by, slices.Concat(u.members[pair.first], u.members[pair.second])) {
			p := add(rows)
			p.sites, p.y = u.sitesOf(pair, rows), p.y.RowRange(0, 1)
			p.startSites()
		}
	}
	return e
}

func patchesOf(by simd.Mat, rows []int) [][]int {
	parts := cut(by, slices.Clone(rows), (len(rows)+tuning.patchRows-1)/tuning.patchRows)
	if len(parts) > 2 { // an input that the cuts leave constant in each part would otherwise seem idle
		parts = append(parts, validate.Thin(rows, tuning.spreadRows))
	}
	return parts
}

// cut splits rows into so many equal parts, each time across the plane in which they spread most.
func cut(planes simd.Mat, rows []int, parts int) [][]int {
	if parts == 1 {
		return [][]int{rows}
	}
	values := network.Gather(planes, rows)
	spreads := network.MeanSquares(values)
	for p, mean := range network.Mean(values) {
		spreads[p] -= mean * mean
	}
	widest := planes.Row(slices.Index(spreads, slices.Max(spreads)))
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(widest[a], widest[b]) })
	middle := len(rows) * (parts / 2) / parts
	return append(cut(planes, rows[:middle], parts/2), cut(planes, rows[middle:], parts-parts/2)...)
}

// cost returns +Inf where rounding leaves K indefinite.
func (e *evidence) cost(s setting) float64 {
	logDeterminant := 0.0
	for _, part := range parallel.Map(e.pool, len(e.patches), func(i int) float64 { return e.patches[i].factorise(e.shape, s) }) {
		logDeterminant += part
	}
	cost := e.profiledCost(logDeterminant)
	if e.hasSites() {
		cost = e.costOfSites(s, logDeterminant)
	}
	if !network.Finite(cost) {
		return math.Inf(1)
	}
	return cost
}

// profiledCost returns the cost with the multiples solved for, given log det K.
func (e *evidence) profiledCost(logDeterminant float64) float64 {
	cost := float64(len(e.squares)) * logDeterminant / 2
	for k := range e.squares {
		e.squares[k] = math.SmallestNonzeroFloat64
		for _, p := range e.patches {
			e.squares[k] += p.factor.ColRange(p.y.Cols+k, 1).SumSquares()
		}
		cost += float64(e.rows) / 2 * math.Log(e.squares[k]/float64(e.rows))
	}
	return cost
}

// factorise returns log det K.
func (p *patch) factorise(shape *network.Kernel, s setting) (logDeterminant float64) {
	n := p.y.Cols
	p.z, p.u = stretch(p.z, p.x, s.smooth()), stretch(p.u, p.ranks, s.rough())
	p.distances, p.rough, p.factor = p.distances.Reuse(n, n), p.rough.Reuse(n, n), p.factor.Reuse(n, n+p.y.Rows)
	r, l, v := s.size(roughSize), s.size(linearSize), s.size(noiseSize)
	var centre []float64
	for a := range n {
		row, distances, rough := p.factor.Row(a)[a:n], p.distances.Row(a)[a:], p.rough.Row(a)[a:]
		centre = column(centre, p.z, a)
		simd.SquaredDistances(distances, centre, p.z.ColRange(a, n-a))
		copy(row, distances)
		shape.Profile(row)
		centre = column(centre, p.u, a)
		simd.CityDistances(rough, centre, p.u.ColRange(a, n-a))
		simd.Fade(rough)
		simd.Axpy(row, r, rough)
		simd.Axpy(row, l, p.linear.Row(a)[a:])
		simd.Affine(row, row, 1, 1, 0)
		row[0] += v*p.variances[a] + s.rounding(n)
		clear(p.factor.Row(a)[:a])
	}
	simd.Transpose(p.factor.ColRange(n, p.y.Rows), p.y)
	if !linalg.Cholesky(p.factor) {
		return math.Inf(1)
	}
	for a := range n {
		logDeterminant += 2 * math.Log(p.factor.At(a, a))
	}
	return logDeterminant
}

// solved returns K⁻¹y.
func (p *patch) solved() simd.Mat {
	return weights(p.factor.ColRange(0, p.y.Cols), p.factor.ColRange(p.y.Cols, p.y.Rows))
}

// leaveOneOut sets the patch's part of some planes of residuals.
func (p *patch) leaveOneOut(residuals simd.Mat, planes []int) {
	solved := p.solved()
	for a, precision := range linalg.InverseDiagonal(p.factor.ColRange(0, p.y.Cols), &p.scratch) {
		for k, plane := range planes {
			residuals.Set(plane, p.rows[a], -solved.At(k, a)/precision)
		}
	}
}

// stretch returns each plane times the exponential of its factor, in the storage of reuse.
func stretch(reuse, planes simd.Mat, logs []float64) simd.Mat {
	reuse = reuse.Reuse(planes.Rows, planes.Cols)
	for i, factor := range logs {
		simd.Scale(reuse.Row(i), math.Exp(factor), planes.Row(i))
	}
	return reuse
}

// derivatives returns the gradient at the setting of the last cost, and the average information (Gilmour, Thompson and Cullis, 1995),
// which stands for the Hessian. With a = K⁻¹y scaled to a multiple of 1, and Kᵢ the derivative of K,
//
//	gradientᵢ = ½ Σ W∘Kᵢ,  W = outputs·K⁻¹ - Σₖ aₖaₖᵀ        informationᵢⱼ = ½ (Kᵢa)ᵀ K⁻¹ (Kⱼa)
//
// The information takes one sum of the outputs with random signs, and leaves out what a change of the multiple would do as well.
func (e *evidence) derivatives(s setting) (gradient []float64, information simd.Mat) {
	count := len(s)
	sums := parallel.Map(e.pool, len(e.patches), func(i int) simd.Mat { return e.patches[i].derivatives(e, s) })
	for _, sum := range sums[1:] {
		sums[0].AddScaled(1, sum)
	}
	total := sums[0]
	byMultiple := total.Row(count)
	information = total.View(0, 0, count, count)
	for i := 0; i < count && !e.hasSites(); i++ {
		simd.Axpy(information.Row(i), -byMultiple[i]/byMultiple[count], byMultiple)
	}
	information.Scale(0.5)
	return total.Row(count + 1)[:count], information
}

// derivatives returns the patch's part of twice the information, with a last row and column for the multiple, and below that of the gradient.
func (p *patch) derivatives(e *evidence, s setting) simd.Mat {
	n, d, count := p.y.Cols, s.inputs(), len(s)
	result, moves := simd.NewMat(count+2, count+1), simd.NewMat(count+1, n)
	gradient := setting(result.Row(count + 1)[:count])
	mixed := p.weigh(e, moves.Row(count))
	w := p.scratch

	p.linearDerivative(s, &gradient.sizes()[linearSize], moves.Row(2*d+linearSize), mixed)
	simd.Scale(moves.Row(2*d+noiseSize), s.size(noiseSize), mixed)
	simd.Times(moves.Row(2*d+noiseSize), moves.Row(2*d+noiseSize), p.variances)
	for a := range n {
		gradient.sizes()[noiseSize] += s.size(noiseSize) * p.variances[a] * w.At(a, a) / 2
	}
	if p.sites != nil { // v is the inverse of the multiple too
		simd.Axpy(moves.Row(2*d+noiseSize), -1, moves.Row(count))
		squares := p.factor.ColRange(n, p.y.Rows).SumSquares()
		gradient.sizes()[noiseSize] += (s.size(noiseSize)*squares - float64(n)) / 2
	}
	p.roughDerivatives(s, gradient, moves, mixed)
	p.smoothDerivatives(e.shape, gradient.smooth(), moves.RowRange(0, d), mixed)

	solved := simd.NewMat(count+1, n)
	simd.Mul(solved, moves, p.inverse)
	simd.MulAddT(result.RowRange(0, count+1), solved, moves)
	return result
}

// weigh sets the inverse, and the scratch to W. It sets y to the mixture of the outputs, and returns that mixture's a.
func (p *patch) weigh(e *evidence, y []float64) (mixed []float64) {
	n, outputs := p.y.Cols, p.y.Rows
	p.inverse, p.scratch = p.inverse.Reuse(n, n), p.scratch.Reuse(n, n)
	linalg.Inverse(p.inverse, p.factor.ColRange(0, n), p.scratch)
	solved := p.solved()
	mixed = make([]float64, n)
	for k := range outputs {
		scale, sign := math.Sqrt(float64(e.rows)/e.squares[k]), float64(hashing.Mix(uint64(k))&2)-1
		simd.Scale(solved.Row(k), scale, solved.Row(k))
		simd.Axpy(mixed, sign, solved.Row(k))
		simd.Axpy(y, sign*scale, p.y.Row(k))
	}
	for a := range n {
		simd.Scale(p.scratch.Row(a), float64(outputs), p.inverse.Row(a))
	}
	simd.TMulSub(p.scratch, solved, solved)
	return mixed
}

func (p *patch) linearDerivative(s setting, gradient *float64, move, mixed []float64) {
	l := s.size(linearSize)
	for a := range move {
		*gradient += l * simd.Dot(p.scratch.Row(a), p.linear.Row(a)) / 2
		move[a] = l * simd.Dot(mixed, p.linear.Row(a))
	}
}

// roughDerivatives has Kᵢ = -r·rough∘|uᵢ - uᵢᵀ| for a rate.
func (p *patch) roughDerivatives(s, gradient setting, moves simd.Mat, mixed []float64) {
	n, d, r := p.y.Cols, s.inputs(), s.size(roughSize)
	p.rough.Mirror()
	const together = 6 // their gaps stay in the first-level cache
	gaps, weights, sums := simd.NewMat(together, n), simd.NewMat(2, n), simd.NewMat(2, d+1)
	minusOnes := simd.Dense(1, n, slices.Repeat([]float64{-1}, n))
	for a := range n {
		simd.Times(weights.Row(0), p.rough.Row(a), p.scratch.Row(a))
		simd.Times(weights.Row(1), p.rough.Row(a), mixed)
		sums.Clear()
		for first := 0; first < d; first += together {
			count := min(together, d-first)
			for i := range count {
				simd.Gaps(gaps.Row(i), p.u.Row(first+i), p.u.At(first+i, a))
			}
			simd.MulAddT(sums.ColRange(first, count), weights, gaps.RowRange(0, count))
		}
		simd.MulAddT(sums.ColRange(d, 1), weights, minusOnes) // the size's, which follows the rates
		simd.Axpy(gradient[d:2*d+1], -r/2, sums.Row(0))
		for i, sum := range sums.Row(1) {
			moves.Set(d+i, a, -r*sum)
		}
	}
}

// smoothDerivatives has Kᵢ = 2·slope∘(zᵢ - zᵢᵀ)², and expands the square into products. It spoils the distances and W.
func (p *patch) smoothDerivatives(shape *network.Kernel, gradient []float64, moves simd.Mat, mixed []float64) {
	n, d, slopes, w := p.y.Cols, p.z.Rows, p.distances, p.scratch
	for a := range n {
		shape.Slope(slopes.Row(a)[a:])
	}
	slopes.Mirror()
	for a := range n {
		simd.Times(w.Row(a), w.Row(a), slopes.Row(a))
	}
	powers, sums := simd.NewMat(2*d+1, n), simd.NewMat(2*d+1, n)
	network.SetConstant(network.Real, powers)
	powers.RowRange(1, d).Copy(p.z)
	simd.Mul(sums.RowRange(0, 1+d), powers.RowRange(0, 1+d), w)
	for i := range d {
		simd.Times(powers.Row(1+d+i), p.z.Row(i), p.z.Row(i))
		gradient[i] = 2 * (simd.Dot(powers.Row(1+d+i), sums.Row(0)) - simd.Dot(p.z.Row(i), sums.Row(1+i)))
	}
	network.Weigh(powers, mixed)
	simd.Mul(sums, powers, slopes)
	for i := range d {
		for a, z := range p.z.Row(i) {
			moves.Set(i, a, 2*(z*(z*sums.At(0, a)-2*sums.At(1+i, a))+sums.At(1+d+i, a)))
		}
	}
}
