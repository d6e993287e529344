package main

import (
	"log"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/bench/internal/must"
)

// minimaxError returns the least worst error, divided by scales, that a polynomial of so many coefficients has on some points.
// The xs rise or fall. This is the Remez algorithm with one exchange at a time. The levelled error is a lower bound
// for every polynomial (de la Vallée Poussin), so one whose worst error has come down to it is the best.
func minimaxError(xs, ys, scales []float64, coefficients int) float64 {
	basis := chebyshev(xs, coefficients)
	reference := extremaOfChebyshev(xs, coefficients)
	for range 100 * coefficients {
		system, values := mat.NewDense(len(reference), len(reference), nil), mat.NewVecDense(len(reference), nil)
		for i, point := range reference {
			system.SetRow(i, append(slices.Clone(basis.RawRowView(point)), math.Pow(-1, float64(i))*scales[point]))
			values.SetVec(i, ys[point])
		}
		var solution, fitted mat.VecDense
		must.Do(solution.SolveVec(system, values))
		fitted.MulVec(basis, solution.SliceVec(0, coefficients))
		errors, worst := fitted.RawVector().Data, 0
		floats.Sub(errors, ys)
		floats.Div(errors, scales)
		for point, e := range errors {
			if math.Abs(e) > math.Abs(errors[worst]) {
				worst = point
			}
		}
		if levelled := math.Abs(solution.AtVec(coefficients)); math.Abs(errors[worst]) <= levelled*(1+1e-6) {
			return math.Abs(errors[worst])
		}
		reference = exchange(reference, worst, errors)
	}
	log.Fatalf("the Remez algorithm did not converge for %d coefficients", coefficients)
	return 0
}

// exchange brings a point into the reference, so that the errors there still alternate in sign.
func exchange(reference []int, point int, errors []float64) []int {
	place, _ := slices.BinarySearch(reference, point)
	agrees := func(i int) bool { return i >= 0 && i < len(reference) && errors[reference[i]]*errors[point] > 0 }
	switch {
	case agrees(place - 1):
		reference[place-1] = point
	case agrees(place):
		reference[place] = point
	case place == 0:
		return slices.Insert(reference[:len(reference)-1], 0, point)
	default:
		return append(reference[1:], point)
	}
	return reference
}

// angleOf takes the range of the xs to that from π to 0.
func angleOf(x float64, xs []float64) float64 {
	return math.Acos(2*(x-xs[0])/(xs[len(xs)-1]-xs[0]) - 1)
}

// chebyshev returns a row for each point, with the first polynomials' values.
func chebyshev(xs []float64, count int) *mat.Dense {
	basis := mat.NewDense(len(xs), count, nil)
	basis.Apply(func(i, degree int, _ float64) float64 { return math.Cos(float64(degree) * angleOf(xs[i], xs)) }, basis)
	return basis
}

// extremaOfChebyshev returns distinct points at about the extrema of the polynomial of a degree.
func extremaOfChebyshev(xs []float64, degree int) (points []int) {
	point := 0
	for k := range degree + 1 {
		for point < len(xs)-1-(degree-k) && angleOf(xs[point], xs) > math.Pi*float64(degree-k)/float64(degree) {
			point++
		}
		points, point = append(points, point), point+1
	}
	return points
}

// fewestCoefficients returns the size of the smallest polynomial whose worst error is within a limit.
func fewestCoefficients(xs, ys, scales []float64, limit float64) int {
	coefficients := 1
	for minimaxError(xs, ys, scales, coefficients) > limit {
		coefficients++
	}
	return coefficients
}
