package poles

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/response"
)

// checkPassive refuses S-parameters whose gain is above 1 by more than noise and calibration explain, at more than a stray point.
func (s *sample) checkPassive() error {
	// An analyser's calibration is good to about 0.1 dB.
	const calibration, deviations = 0.01, 6
	gauge := response.NewGauge(s.Layout)
	var raw []float64
	for _, outputs := range s.parameters() {
		raw = append(raw, gauge.Gain(outputs))
	}
	// The gain's own scatter shows the noise, where the entries' would show their turning phase too. Noise also raises it, the more for more ports.
	gains, bends := make([]float64, len(raw)), []float64{0}
	for i := 1; i+1 < len(raw); i++ {
		gains[i] = median(raw[i-1 : i+2])
		bends = append(bends, math.Abs(raw[i-1]-2*raw[i]+raw[i+1]))
	}
	const bendPerDeviation = 1.65
	allowed := 1 + calibration + deviations*math.Sqrt(float64(s.Layout.Ports))*median(bends)/bendPerDeviation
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

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
