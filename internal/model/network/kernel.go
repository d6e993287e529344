package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// The kinds of kernel unit. The first two are smooth.
const (
	Gaussian Kind = "gaussian"
	Matern   Kind = "matern"
	Rough    Kind = "rough"
)

// A Kernel is a kind of unit whose basis function falls with the distance z of some real features from a centre.
// The centre is the basis's weights, and is real in a complex network too. Lengths are in the features' scaling.
type Kernel struct {
	Kind Kind
	// Formula is the function of z, and SlopeFormula its derivative, in a form that is finite at 0.
	Formula, SlopeFormula string
	// Squared says that z sums the squares of the differences, and not their absolute values.
	Squared bool
	// Profile replaces each z with the function's value, and Slope with its derivative.
	Profile, Slope func(z []float64)
}

var kernels = []*Kernel{
	{Kind: Gaussian, Formula: "exp(-z)", SlopeFormula: "-exp(-z)", Squared: true, Profile: simd.Fade, Slope: fadeSlope},
	{
		Kind: Matern, Formula: "(1 + sqrt(z) + z/3) * exp(-sqrt(z))", SlopeFormula: "-(1 + sqrt(z)) * exp(-sqrt(z)) / 6", Squared: true,
		Profile: func(z []float64) { simd.Matern(z, 1, 1, 1.0/3) },
		Slope:   func(z []float64) { simd.Matern(z, -1.0/6, -1.0/6, 0) },
	},
	{Kind: Rough, Formula: "exp(-z)", SlopeFormula: "-exp(-z)", Profile: simd.Fade, Slope: fadeSlope},
}

func fadeSlope(z []float64) {
	simd.Fade(z)
	simd.Scale(z, -1, z)
}

// Kernels lists every kind of kernel unit.
func Kernels() []*Kernel { return kernels }

// Kernel returns the description of a kind of kernel unit, or nil for any other kind.
func (k Kind) Kernel() *Kernel {
	for _, kernel := range kernels {
		if kernel.Kind == k {
			return kernel
		}
	}
	return nil
}

// Distances sets z to the distance from a centre of each row of data in x.
func (k *Kernel) Distances(z, centre []float64, x simd.Mat) {
	if k.Squared {
		simd.SquaredDistances(z, centre, x)
	} else {
		simd.CityDistances(z, centre, x)
	}
}
