package poles

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A fit is some poles, and the coefficients that are best with them.
type fit struct {
	Poles poleSet
	// Coefficients has a row for each of the sample's y: the constant, and then a weight for each column of the poles.
	Coefficients simd.Mat
	// Squares is the sum of the squared errors, and SharedSquares that where mirrors share their residues.
	Squares, SharedSquares float64
	// Merit is what the search lowers: the logarithm of Squares, plus the prices of large terms and of narrow ones.
	Merit float64
}

// A projection is a fit, and what its terms leave unexplained of y and of some other columns.
type projection struct {
	fit
	// ridges has one for each term.
	ridges []float64
	// planes has the terms, then y, then the other columns. Factor has the first rows of the triangular factor of them all, with the ridge.
	planes, factor simd.Mat
	// reflected says that the planes have been replaced by what is left of them.
	reflected bool
}

// A solver fits poles to a sample. It holds working memory.
type solver struct {
	*sample
	current, trial *projection
	scratch        simd.Mat
}

func newSolver() *solver { return &solver{current: new(projection), trial: new(projection)} }

// floor is a sum of squares that is only rounding.
func (s *sample) floor() float64 { return tuning.exactShare*s.energy + math.SmallestNonzeroFloat64 }

// project solves for the coefficients of some poles, whose squares are about as given.
// It carries their slopes along or, unless that is nil, the terms of a pool of others.
func (s *solver) project(p *projection, poles, pool poleSet, squares float64) {
	p.Poles, p.ridges, p.reflected = poles, s.ridges(poles, squares), false
	s.layOut(p, pool)
	// A Gram matrix takes a third of the time, but has only half the digits, and fewer where large terms cancel.
	if squares >= tuning.gramShare*s.energy && p.factorGram(s.y.Rows) {
		s.solve(p)
		terms := p.Coefficients.SumSquares() * float64(len(s.omega))
		if p.Squares >= tuning.gramShare*s.energy+tuning.termShare*terms {
			return
		}
	}
	p.factor.Clear()
	for i := range p.factor.Rows {
		p.factor.Set(i, i, math.Sqrt(p.ridges[i]))
	}
	linalg.Absorb(p.factor, p.planes, &s.scratch)
	p.reflected = true
	s.solve(p)
}

// layOut sets a projection's planes.
func (s *sample) layOut(p *projection, pool poleSet) {
	order := p.Poles.order()
	others := order
	if pool != nil {
		others = pool.order()
	}
	rows := 1 + order + s.y.Rows + others
	if len(p.planes.Data) == 0 || cap(p.planes.Data) < rows*(s.y.Cols+16) { // orders grow, so leave room
		p.planes = simd.NewMat(rows+rows/2, s.y.Cols)
	}
	p.planes, p.factor = p.planes.Reuse(rows, s.y.Cols), p.factor.Reuse(1+order, rows)
	clear(p.planes.Row(0))
	copy(p.planes.Row(0), s.factors)
	p.planes.RowRange(1+order, s.y.Rows).Copy(s.y)
	terms, columns := p.planes.RowRange(1, order), p.planes.RowRange(rows-others, others)
	if pool == nil {
		s.setAllTerms(terms, columns, p.Poles)
		return
	}
	s.setAllTerms(terms, simd.Mat{}, p.Poles)
	s.setAllTerms(columns, simd.Mat{}, pool)
}

func (p *projection) triangle() simd.Mat { return p.factor.ColRange(0, p.factor.Rows) }

// factorGram sets the factor of the terms and y, and reports whether it could.
func (p *projection) factorGram(outputs int) bool {
	count := p.factor.Rows
	terms := p.planes.RowRange(0, count)
	p.factor.Clear()
	simd.GramAdd(p.triangle(), terms)
	simd.MulAddT(p.factor.ColRange(count, outputs), terms, p.planes.RowRange(count, outputs))
	for i := range count {
		p.factor.Add(i, i, p.ridges[i])
	}
	return linalg.Cholesky(p.factor.ColRange(0, count+outputs))
}

// A part is a run of a projection's planes, and their columns of its factor.
type part struct{ planes, factor simd.Mat }

func (p part) slice(from, count int) part {
	return part{p.planes.RowRange(from, count), p.factor.ColRange(from, count)}
}

func (p *projection) misses() part {
	return part{p.planes, p.factor}.slice(p.factor.Rows, p.Coefficients.Rows)
}

// others returns the other columns. It finishes their factor, which a trial that is refused never needs, so call it once.
func (p *projection) others() part {
	first := p.factor.Rows + p.Coefficients.Rows
	others := part{p.planes, p.factor}.slice(first, p.planes.Rows-first)
	if !p.reflected {
		simd.MulAddT(others.factor, p.planes.RowRange(0, p.factor.Rows), others.planes)
		linalg.SolveTransposed(p.triangle(), others.factor)
	}
	return others
}

// products returns the dot products of what is left of two parts.
func (p *projection) products(a, b part) simd.Mat {
	products := simd.NewMat(a.planes.Rows, b.planes.Rows)
	if &a.planes.Data[0] == &b.planes.Data[0] {
		simd.GramAdd(products, a.planes)
		products.Mirror()
	} else {
		simd.MulAddT(products, a.planes, b.planes)
	}
	if !p.reflected {
		simd.TMulSub(products, a.factor, b.factor)
	}
	return products
}

// solve sets a projection's fit from its factor.
func (s *sample) solve(p *projection) {
	p.Coefficients = p.factor.ColRange(p.factor.Rows, s.y.Rows).Transposed()
	linalg.SolveRows(p.triangle(), p.Coefficients)
	squares, misses := make([]float64, s.y.Rows), p.misses()
	exposures, exposed, size := s.exposures(p.Poles), make([]float64, p.factor.Rows), 0.0
	for k := range squares {
		own, coefficients := misses.slice(k, 1), p.Coefficients.Row(k)
		simd.Times(exposed, coefficients, coefficients)
		size += simd.Dot(exposed, exposures)
		squares[k] = own.planes.SumSquares() - simd.Dot(exposed, p.ridges)
		for i := 0; i < own.factor.Rows && !p.reflected; i++ {
			squares[k] -= own.factor.At(i, 0) * own.factor.At(i, 0)
		}
		squares[k] = max(0, squares[k])
	}
	p.Squares = metric.Sum(squares)
	p.SharedSquares = p.Squares + s.asymmetry
	for _, pair := range s.Mirrors {
		p.SharedSquares -= squares[pair[1]]
	}
	p.Merit = math.Log(p.Squares+s.floor()) + s.sizePrice()*size
	for _, pole := range p.Poles {
		narrowness := s.narrowness(pole)
		p.Merit += tuning.narrowPrice * narrowness * narrowness
	}
}
