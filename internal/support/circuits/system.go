package circuits

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// A System is a random stable transfer function, and a sweep of it.
type System struct {
	Sweep
	// Poles has every pole, in rad/s.
	Poles []complex128
}

// NewSystem draws a system of some order, whose outputs have an RMS of 1 before the noise. The seed also picks
// how many outputs and points there are, and whether the resonances lie evenly in frequency or in its logarithm.
func NewSystem(seed uint64, order int, noise float64) System {
	const turn = 2 * math.Pi * 1e9
	random := rand.New(rand.NewPCG(seed, 7))
	outputs, points, overDecades := []int{1, 1, 2, 4}[random.IntN(4)], []int{401, 801, 2001}[random.IntN(3)], seed%3 == 1
	frequencies := Linear(1e6, 1e9, points)
	if overDecades {
		frequencies = Logarithmic(1e5, 1e9, points)
	}
	var s System
	var residues [][]complex128
	for len(s.Poles) < order {
		omega := turn * (0.03 + 0.95*random.Float64())
		damping := []float64{turn * between(random, 0.003, 0.03), 0, omega * between(random, 0.01, 0.1)}[seed%3]
		if overDecades {
			omega = turn * between(random, 2e-4, 0.8)
			damping = omega * between(random, 0.02, 0.3)
		}
		own, conjugates := make([]complex128, outputs), make([]complex128, outputs)
		isReal := len(s.Poles) == order-1 || random.IntN(10) == 0
		for k := range own {
			own[k] = complex(damping, 0) * normal(random)
			conjugates[k] = cmplx.Conj(own[k])
			if isReal {
				own[k] = complex(omega*random.NormFloat64(), 0)
			}
		}
		if isReal {
			s.Poles, residues = append(s.Poles, complex(-omega, 0)), append(residues, own)
		} else {
			s.Poles, residues = append(s.Poles, complex(-damping, omega), complex(-damping, -omega)), append(residues, own, conjugates)
		}
	}
	names, constants, gain := make([]string, outputs), make([]complex128, outputs), complex(1, 0)
	for k := range names {
		names[k], constants[k] = fmt.Sprint("S1", k+1), complex(0.3*random.NormFloat64(), 0)
	}
	response := func(hertz float64) []complex128 {
		values := make([]complex128, outputs)
		for k := range values {
			values[k] = gain * constants[k]
			for i, p := range s.Poles {
				values[k] += gain * residues[i][k] / (complex(0, 2*math.Pi*hertz) - p)
			}
		}
		return values
	}
	power := 0.0
	for _, hertz := range frequencies {
		for _, z := range response(hertz) {
			power += real(z*cmplx.Conj(z)) / float64(points*outputs)
		}
	}
	gain = complex(1/math.Sqrt(power), 0)
	s.Sweep = Measure(frequencies, names, response, noise, random)
	return s
}
