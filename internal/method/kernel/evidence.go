package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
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
	// goal is a cost at which a descent ends, or -Inf.
	goal float64
	// squares has yᵀK⁻¹y for each output, as of the last cost.
	squares []float64
}

// stripRows is how many rows of a patch's matrices make a thread's task.
const stripRows = 48

// A patch is some neighbouring rows, and their covariance at the last setting.
type patch struct {
	pool        *parallel.Pool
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
	e := &evidence{pulls: tuning.valuePulls, pool: u.Pool, goal: math.Inf(-1), squares: make([]float64, u.y.Rows)}
	weights := u.rows.RowWeights()
	add := func(rows []int) *patch {
		p := &patch{pool: u.Pool, rows: rows, x: network.Gather(x, rows), ranks: network.Gather(ranks, rows), y: network.Gather(u.y, rows)}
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

// values returns how many numbers there are to fit.
func (e *evidence) values() float64 { return float64(e.rows * len(e.squares)) }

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
	p.pool.Pieces(n, stripRows, func(first, count int) { p.setCovariances(shape, s, first, count) })
	simd.Transpose(p.factor.ColRange(n, p.y.Rows), p.y)
	if !linalg.Cholesky(p.factor) {
		return math.Inf(1)
	}
	for a := range n {
		logDeterminant += 2 * math.Log(p.factor.At(a, a))
	}
	return logDeterminant
}

// setCovariances sets some rows of K's upper triangle, in the factor's place.
func (p *patch) setCovariances(shape *network.Kernel, s setting, first, count int) {
	n, rounding := p.y.Cols, s.rounding(p.y.Cols)
	r, l, v := s.size(roughSize), s.size(linearSize), s.size(noiseSize)
	var centre []float64
	for a := first; a < first+count; a++ {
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
		row[0] += v*p.variances[a] + rounding
		clear(p.factor.Row(a)[:a])
	}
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
