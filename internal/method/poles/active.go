package poles

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/response"
)

// checkPassive refuses S-parameters whose gain is above 1 by more than noise and calibration explain.
func (s *sample) checkPassive() error {
	// An analyser's calibration is good to about 0.1 dB.
	const calibration, deviations = 0.01, 4
	gauge, values := response.NewGauge(s.Layout), s.parameters()
	gains := make([]float64, len(values))
	for row, outputs := range values {
		gains[row] = gauge.Gain(outputs)
	}
	allowed := 1 + calibration + deviations*math.Sqrt(float64(s.Layout.Ports))*noiseOf(values)
	worst := slices.Index(gains, slices.Max(gains))
	if gains[worst] <= allowed {
		return nil
	}
	return fmt.Errorf("the device is active: its gain is %.4g at %s, and noise and calibration explain at most %.4g; "+
		"no passive model can fit it, so use --unit pole without --passive", gains[worst], describe.Hertz(s.omega[worst]*s.Hertz), allowed)
}

// parameters returns each row's S-parameters.
func (s *sample) parameters() (values [][]complex128) {
	y, count := s.y.Clone(), len(s.omega)
	s.mirror(y)
	for row, factor := range s.factors {
		outputs := make([]complex128, y.Rows)
		for k := 0; k < y.Rows && factor > 0; k++ {
			outputs[k] = complex(y.At(k, row), y.At(k, count+row)) * complex(s.Scale/factor, 0)
		}
		values = append(values, outputs)
	}
	return values
}

// noiseOf estimates the RMS noise in an entry from fourth differences, in which a smooth response all but cancels.
func noiseOf(values [][]complex128) float64 {
	stencil := []complex128{1, -4, 6, -4, 1}
	const stencilSquares = 70
	var squares []float64
	for first := 0; first+len(stencil) <= len(values); first++ {
		sum := 0.0
		for k := range values[first] {
			var difference complex128
			for i, weight := range stencil {
				difference += weight * values[first+i][k]
			}
			sum += real(difference)*real(difference) + imag(difference)*imag(difference)
		}
		squares = append(squares, sum/float64(stencilSquares*len(values[first])))
	}
	if squares == nil {
		return 0
	}
	slices.Sort(squares)
	return math.Sqrt(squares[len(squares)/2])
}
