package poles

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// sizePrice is the merit that a term pays for the square of its size.
func (s *sample) sizePrice() float64 { return tuning.sizePrice / (s.bulk + s.floor()) }

// ridges returns those under which least squares lowers the merit of a fit that has some squares.
func (s *sample) ridges(poles poleSet, squares float64) []float64 {
	ridges := s.exposures(poles)
	simd.Scale(ridges, s.sizePrice()*(squares+s.floor()), ridges)
	return ridges
}

// exposures returns the squared size of the constant and of each column, for a coefficient of 1.
func (s *sample) exposures(poles poleSet) []float64 {
	exposures := make([]float64, 1, 1+poles.order())
	exposures[0] = 1
	for _, p := range poles {
		exposure, _ := s.exposure(p)
		exposures = append(exposures, []float64{exposure, exposure}[:orderOf(p)]...)
		exposures[0] = min(exposures[0], exposure) // the constant cancels a pole above the band
	}
	return exposures
}

// exposure returns a pole's, and the slope of its logarithm by that of the damping. S-parameters are bounded at every frequency, so a term's
// size is its peak. Other responses may grow without bound, as a capacitor's and an inductor's do. A real pole then pays only for what it does in the band.
func (s *sample) exposure(p complex128) (exposure, slope float64) {
	if orderOf(p) == 2 || s.Layout != nil && s.Layout.Parameter == "S" {
		return 1, 0
	}
	below, above := math.Pow(s.distinct[0]/real(p), 2), math.Pow(real(p)/s.top(), 2)
	return 1 / ((1 + below) * (1 + above)), 2*below/(1+below) - 2*above/(1+above)
}

// narrowness is the logarithm of how many times too narrow a pair's peak is for the frequencies around it to show, or 0.
func (s *sample) narrowness(p complex128) float64 {
	if imag(p) == 0 {
		return 0
	}
	return math.Log(max(1, tuning.widthShare*s.spacing(imag(p))/-real(p)))
}
