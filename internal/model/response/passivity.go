package response

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Point is the gain, or largest singular value, at an angular frequency, which may be infinite.
type Point struct{ Omega, Gain float64 }

// ByGain orders points.
func ByGain(a, b Point) int { return cmp.Compare(a.Gain, b.Gain) }

// A Violation is a band in which the gain is too high, with its local peaks.
type Violation struct {
	From, To float64
	Peaks    []Point
}

// Rounding is by how much arithmetic may put the gain of a lossless model above 1.
const Rounding = 1e-9

// ErrUndecided says that a check took more work than any sound model needs.
var ErrUndecided = errors.New("the model's terms cancel too closely for its gain to be bounded")

// Violations returns the bands in which the gain passes a level, from 0 to infinite frequency. None is a proof that it never does.
//
// Between two frequencies h apart, S is within h²/8·max‖S″‖ of its chord, and the gain of the chord is highest at an end,
// since a norm is convex. So an interval is halved until that bound settles it.
func (r *Rational) Violations(l *Layout, level float64) ([]Violation, error) {
	middle := 1.0
	if len(r.Poles) > 0 {
		middle = cmplx.Abs(r.Poles[len(r.Poles)/2])
	}
	low, lowErr := trace(r, l, level, middle)
	high, highErr := trace(r.inverted(), l, level, 1/middle)
	if lowErr != nil || highErr != nil {
		return nil, ErrUndecided
	}
	for _, point := range slices.Backward(high[:len(high)-1]) {
		low = append(low, Point{1 / point.Omega, point.Gain})
	}
	return violationsAmong(low, level), nil
}

func violationsAmong(points []Point, level float64) (violations []Violation) {
	for i, point := range points {
		if point.Gain <= level {
			continue
		}
		before, after := points[max(0, i-1)], points[min(i+1, len(points)-1)]
		if i == 0 || before.Gain <= level {
			violations = append(violations, Violation{From: point.Omega})
		}
		v := &violations[len(violations)-1]
		v.To = point.Omega
		if point.Gain >= max(before.Gain, after.Gain) {
			v.Peaks = append(v.Peaks, point)
		}
	}
	return violations
}

// A tracer follows the gain along the frequencies.
type tracer struct {
	*Rational
	gauge *Gauge
	level float64
	// sizes has the Frobenius norm of each pole's residues.
	sizes []float64
	// residues has two rows for each pole, its residues and those times j, each as real parts and then imaginary ones.
	// A row of factors, with a complex one for each pole, so gives a row of sums by one product.
	residues, factors, sums simd.Mat
	outputs                 []complex128
	points                  []Point
	// budget is how many more points it may take.
	budget int
}

// trace returns points from 0 to an end. Between two that are at most the level, so is the gain.
func trace(r *Rational, l *Layout, level, end float64) ([]Point, error) {
	const pointsPerPole = 50_000 // a lossless model takes about a tenth of this
	t := &tracer{Rational: r, gauge: NewGauge(l), level: level, budget: pointsPerPole * (1 + len(r.Poles))}
	poles, outputs := len(r.Poles), len(r.Constant)
	t.residues, t.outputs = simd.NewMat(2*poles, 2*outputs), make([]complex128, outputs)
	t.factors, t.sums = simd.NewMat(derivatives, 2*poles), simd.NewMat(derivatives, 2*outputs)
	for i, residues := range r.Residues {
		t.sizes = append(t.sizes, math.Sqrt(squaredNorm(residues)))
		plain, turned := t.residues.Row(2*i), t.residues.Row(2*i+1)
		for k, z := range residues {
			plain[k], plain[outputs+k] = real(z), imag(z)
			turned[k], turned[outputs+k] = -imag(z), real(z)
		}
	}
	t.points = []Point{t.point(0)}
	if !t.cover(t.points[0], t.point(end), math.Inf(1)) {
		return nil, ErrUndecided
	}
	return t.points, nil
}

func (t *tracer) point(omega float64) Point {
	for i, p := range t.Poles {
		t.setFactor(0, i, Reciprocal(complex(0, omega)-p))
	}
	simd.Mul(t.sums.RowRange(0, 1), t.factors.RowRange(0, 1), t.residues)
	for k, constant := range t.Constant {
		t.outputs[k] = complex(constant+t.sums.At(0, k), t.sums.At(0, len(t.outputs)+k))
	}
	return Point{omega, t.gauge.Gain(t.outputs)}
}

func (t *tracer) setFactor(row, pole int, factor complex128) {
	t.factors.Set(row, 2*pole, real(factor))
	t.factors.Set(row, 2*pole+1, imag(factor))
}

// cover adds the points after a, as far as b, given a bound on ‖S″‖ between them. It reports whether it could.
func (t *tracer) cover(a, b Point, curvature float64) bool {
	width, middle := b.Omega-a.Omega, (a.Omega+b.Omega)/2
	if !t.isSettled(a, b, curvature) {
		curvature = min(curvature, t.curvature(middle, width/2))
	}
	if t.isSettled(a, b, curvature) {
		t.points = append(t.points, b)
		return true
	}
	t.budget--
	if t.budget < 0 || !(a.Omega < middle && middle < b.Omega) {
		return false
	}
	between := t.point(middle)
	return t.cover(a, between, curvature) && t.cover(between, b, curvature)
}

// isSettled reports whether an interval is proved to be within the level, or else is known well enough not to be.
func (t *tracer) isSettled(a, b Point, curvature float64) bool {
	const peakPrecision, edgePrecision = 0.02, 1e-4
	width := b.Omega - a.Omega
	slack, excess := curvature*width*width/8, max(a.Gain, b.Gain)-t.level
	if excess <= 0 {
		return excess+slack <= 0
	}
	if min(a.Gain, b.Gain) <= t.level {
		return width <= edgePrecision*b.Omega
	}
	return slack <= peakPrecision*excess
}

// derivatives is how many terms of the Taylor series of S″ are summed. Terms that cancel in S do so there too, but not in a sum of sizes.
const derivatives = 4

// curvature bounds ‖S″‖ within some reach of a frequency.
func (t *tracer) curvature(omega, reach float64) float64 {
	bySizes, remainder := 0.0, 0.0
	for i, p := range t.Poles {
		beyond := max(0, math.Abs(omega-imag(p))-reach)
		nearness := 1 / math.Sqrt(real(p)*real(p)+beyond*beyond)
		size, ratio := t.sizes[i]*nearness*nearness*nearness, reach*nearness
		bySizes += 2 * size
		inverse := Reciprocal(complex(0, omega) - p)
		factor := inverse * inverse * inverse
		for m := range derivatives {
			t.setFactor(m, i, factor)
			factor *= times(inverse, reach)
			size *= ratio
		}
		remainder += size
	}
	// Term m of the series of 2/(s-p)³ has the factor (m+1)(m+2).
	bySeries := (derivatives + 1) * (derivatives + 2) * remainder
	simd.Mul(t.sums, t.factors, t.residues)
	for m := range derivatives {
		bySeries += float64((m+1)*(m+2)) * math.Sqrt(simd.Dot(t.sums.Row(m), t.sums.Row(m)))
	}
	return min(bySizes, bySeries)
}
