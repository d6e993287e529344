package newel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Rational is a frequency response. At s = jω, target k is Constant[k] + Σᵢ Residues[i][k] / (s - Poles[i]), in rad/s.
// Every pole is stable. One above the real axis is followed by its conjugate.
type Rational struct {
	Poles    []complex128
	Residues [][]complex128
	Constant []float64
}

// Rational returns the stair in use as poles and residues, or nil if it has other units.
func (m *Model) Rational() *Rational { return (*Rational)(response.Of(m.spec)) }

// A Passivity says whether a model of S-parameters has a gain of at most 1 at every frequency. The gain is the largest singular value.
type Passivity struct {
	// Violations lists the bands in which it is higher. A passive model has none.
	Violations []Violation
}

// A Violation is a band of frequencies, in Hz, and the highest gain in it. To and At may be infinite.
type Violation struct{ From, To, At, Gain float64 }

// Passivity checks the stair in use from 0 to infinite frequency, by bounds and not on a grid.
// It returns nil unless that is made of poles, and the targets are a whole matrix of S-parameters.
func (m *Model) Passivity() (_ *Passivity, err error) {
	defer parallel.Recover(&err)
	rational, layout := response.Of(m.spec), response.LayoutOf(m.spec.Schema.Targets)
	if rational == nil || !layout.IsScattering() {
		return nil, nil
	}
	violations, err := rational.Violations(layout, 1+response.Rounding)
	if err != nil {
		return nil, err
	}
	const turn = 2 * math.Pi
	p := new(Passivity)
	for _, v := range violations {
		peak := slices.MaxFunc(v.Peaks, response.ByGain)
		p.Violations = append(p.Violations, Violation{From: v.From / turn, To: v.To / turn, At: peak.Omega / turn, Gain: peak.Gain})
	}
	return p, nil
}
