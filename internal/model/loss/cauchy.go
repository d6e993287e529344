package loss

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Cauchy is the heavy-tailed loss, Knee·log(1 + |e|²/Knee). Well below the knee it is squared error.
type Cauchy struct {
	// Knee is the squared error past which the loss grows only as a logarithm.
	Knee float64
}

// HeavyTailed returns the loss whose knee is at some multiple of the median of the errors' sizes.
func HeavyTailed(squaredErrors []float64, multiple float64) Cauchy {
	const sample = 101 // close enough for a scale
	var store [sample]float64
	some := store[:min(sample, len(squaredErrors))]
	for i := range some {
		some[i] = squaredErrors[i*len(squaredErrors)/len(some)]
	}
	slices.Sort(some)
	return Cauchy{Knee: multiple*multiple*some[len(some)/2] + 1e-300}
}

// Reweigh sets the factor on each row's error with which least squares has a heavy-tailed loss's gradient.
func (l Cauchy) Reweigh(factors, squaredErrors []float64) {
	simd.Scale(factors, 1/l.Knee, squaredErrors)
	simd.Gate(factors)
}

// Typical returns the geometric mean of Knee + |e|². It is the likelihood on the scale of a squared error, so it compares fits whose knees differ.
func (l Cauchy) Typical(squaredErrors []float64) float64 {
	sum := 0.0
	for _, e := range squaredErrors {
		sum += math.Log(l.Knee + e)
	}
	return math.Exp(sum / float64(len(squaredErrors)))
}
