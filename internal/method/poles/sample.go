package poles

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// A sample is some rows in order of frequency: all of them, or a fold's.
// A function on it is one real vector: the real parts, and then the imaginary ones, each times its row's factor.
type sample struct {
	*search.Response
	omega, factors []float64
	// distinct has each frequency once.
	distinct []float64
	// y has a row for each output. A pair of mirrors has their sum and their difference, over √2.
	y simd.Mat
	// energy is the sum of the squares of y, and asymmetry that of the differences alone. Bulk is the energy without the rows' weights.
	energy, asymmetry, bulk float64
}

func newSample(p *search.Problem, places []int) *sample {
	plane := network.Complex.Len(p.Response.Feature)
	rows := p.Rows.Select(places)
	rows = rows.Select(validate.Thin(validate.OrderOf(rows.X.Row(plane)), tuning.mostRows))
	count := rows.Len()
	s := &sample{Response: p.Response, omega: rows.X.Row(plane), y: simd.NewMat(rows.Outputs(), 2*count)}
	s.distinct, s.factors = metric.Distinct(s.omega), slices.Repeat([]float64{1}, count)
	copy(s.factors, rows.Weights)
	for k, offset := range s.Offsets {
		for part, shift := range [2]float64{real(offset), imag(offset)} {
			y := s.y.Row(k)[part*count:][:count]
			simd.Affine(y, rows.Y.Row(2*k+part), shift, 1, 0)
			s.bulk += simd.Dot(y, y)
			simd.Times(y, y, s.factors)
		}
	}
	s.mirror(s.y)
	s.energy = s.y.SumSquares()
	for _, pair := range s.Mirrors {
		s.asymmetry += s.y.RowRange(pair[1], 1).SumSquares()
	}
	return s
}

// mirror turns the rows of each pair of mirrors into their sum and their difference over √2, or back.
func (s *sample) mirror(rows simd.Mat) {
	for _, pair := range s.Mirrors {
		first, second := rows.Row(pair[0]), rows.Row(pair[1])
		for i := range first {
			first[i], second[i] = (first[i]+second[i])/math.Sqrt2, (first[i]-second[i])/math.Sqrt2
		}
	}
}

// dropDifferences clears the rows of the mirrors' differences.
func (s *sample) dropDifferences(rows simd.Mat) {
	for _, pair := range s.Mirrors {
		clear(rows.Row(pair[1]))
	}
}

// outputs counts those that have residues of their own.
func (s *sample) outputs(shared bool) int {
	if shared {
		return s.y.Rows - len(s.Mirrors)
	}
	return s.y.Rows
}

func (s *sample) meanSquare(f *fit) float64 { return f.Squares / float64(len(s.omega)) }

func (s *sample) top() float64 { return s.omega[len(s.omega)-1] }

// bottom returns the lowest frequency or, if that is 0, one well below the next.
func (s *sample) bottom() float64 { return max(s.distinct[0], s.distinct[1]*1e-3) }

// spacing returns how far apart the frequencies are around one, or at the nearer end of the band.
func (s *sample) spacing(omega float64) float64 {
	above, _ := slices.BinarySearch(s.distinct, omega)
	above = max(1, min(above, len(s.distinct)-1))
	return s.distinct[above] - s.distinct[above-1]
}

// setTerms sets the columns of a pole p = -σ + jω. With g = σ/(s - p) and h = σ/(s - conj p), those are g alone
// for a real pole, and g + h and j(g - h) for a pair. Slopes, unless it has no rows, gets the same of their squares.
func (s *sample) setTerms(terms, slopes simd.Mat, p complex128) {
	count, damping := len(s.omega), -real(p)
	if imag(p) == 0 {
		s.setRealTerms(terms.Row(0), slopes, 1/damping)
		return
	}
	inverse, centre := 1/damping, imag(p)/damping
	sumRe, sumIm, turnRe, turnIm := terms.Row(0)[:count], terms.Row(0)[count:], terms.Row(1)[:count], terms.Row(1)[count:]
	var squares [4][]float64
	for i := range 2 * slopes.Rows {
		squares[i] = slopes.Row(i / 2)[i%2*count:][:count]
	}
	for i, omega := range s.omega {
		u, v := omega*inverse-centre, omega*inverse+centre
		a, b := 1+u*u, 1+v*v
		both := 1 / (a * b)
		gRe, hRe, factor := b*both, a*both, s.factors[i]
		gIm, hIm := -u*gRe, -v*hRe
		sumRe[i], sumIm[i] = factor*(gRe+hRe), factor*(gIm+hIm)
		turnRe[i], turnIm[i] = factor*(hIm-gIm), factor*(gRe-hRe)
		if slopes.Rows > 0 {
			gRe, gIm, hRe, hIm = gRe*gRe-gIm*gIm, 2*gRe*gIm, hRe*hRe-hIm*hIm, 2*hRe*hIm
			squares[0][i], squares[1][i] = factor*(gRe+hRe), factor*(gIm+hIm)
			squares[2][i], squares[3][i] = factor*(hIm-gIm), factor*(gRe-hRe)
		}
	}
}

func (s *sample) setRealTerms(term []float64, slopes simd.Mat, inverse float64) {
	count := len(s.omega)
	for i, omega := range s.omega {
		re := 1 / (1 + omega*inverse*omega*inverse)
		im := -omega * inverse * re
		term[i], term[count+i] = s.factors[i]*re, s.factors[i]*im
		if slopes.Rows > 0 {
			slopes.Data[i], slopes.Data[count+i] = s.factors[i]*(re*re-im*im), s.factors[i]*2*re*im
		}
	}
}

// setAllTerms calls setTerms for each of some poles in turn.
func (s *sample) setAllTerms(terms, slopes simd.Mat, poles poleSet) {
	for at, p := range poles.all() {
		var own simd.Mat
		if slopes.Rows > 0 {
			own = slopes.RowRange(at, orderOf(p))
		}
		s.setTerms(terms.RowRange(at, orderOf(p)), own, p)
	}
}
