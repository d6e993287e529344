package main

import "math/big"

// economised returns a polynomial of the given degree that is close to the
// best on [low, high] for the power series with terms sign^k x^k / (first+step·k)!.
// Lanczos's method: from a much longer series, cancel the top term with a
// multiple of the interval's Chebyshev polynomial, in exact arithmetic, and repeat.
func economised(degree int, low, high float64, sign, first, step int64) []float64 {
	const extraTerms = 12
	series := make([]*big.Rat, degree+1+extraTerms)
	numerator := int64(1)
	for k := range series {
		factorial := new(big.Int).MulRange(1, first+step*int64(k))
		series[k] = new(big.Rat).SetFrac(big.NewInt(numerator), factorial)
		numerator *= sign
	}
	chebyshev := chebyshevPolynomials(len(series), low, high)
	for top := len(series) - 1; top > degree; top-- {
		multiple := new(big.Rat).Quo(series[top], chebyshev[top][top])
		addMultiple(series, multiple.Neg(multiple), chebyshev[top])
	}
	coefficients := make([]float64, degree+1)
	for k := range coefficients {
		coefficients[k], _ = series[k].Float64()
	}
	return coefficients
}

// chebyshevPolynomials returns T₀ to T_count-1 of u = (2x - low - high) / (high - low), in powers of x.
func chebyshevPolynomials(count int, low, high float64) [][]*big.Rat {
	shift := new(big.Rat).SetFloat64(-(low + high) / (high - low))
	slope := new(big.Rat).SetFloat64(2 / (high - low))
	polynomials := [][]*big.Rat{{big.NewRat(1, 1)}, {shift, slope}}
	for n := 2; n < count; n++ {
		next := make([]*big.Rat, n+1)
		for k := range next {
			next[k] = new(big.Rat)
		}
		addMultiple(next, new(big.Rat).Add(shift, shift), polynomials[n-1])
		addMultiple(next[1:], new(big.Rat).Add(slope, slope), polynomials[n-1])
		addMultiple(next, big.NewRat(-1, 1), polynomials[n-2])
		polynomials = append(polynomials, next)
	}
	return polynomials
}

func addMultiple(sum []*big.Rat, multiple *big.Rat, terms []*big.Rat) {
	for k, term := range terms {
		sum[k].Add(sum[k], new(big.Rat).Mul(multiple, term))
	}
}
