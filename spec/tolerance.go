package spec

import (
	"errors"
	"strconv"
	"strings"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/numeral"
)

// A Tolerance is the most by which a prediction may miss. The zero value sets no limit.
type Tolerance struct {
	// Limit is in each target's own units or, if it is Relative, a share of the target's value: 0.001 for 0.1%.
	Limit    float64 `json:"limit"`
	Relative bool    `json:"relative,omitempty"`
}

// Worst is a stair's largest error on any row and target, measured as the model's MaxError is.
type Worst struct {
	Train   float64 `json:"train"`
	HeldOut float64 `json:"held_out"`
}

// Max returns the larger of the two.
func (w Worst) Max() float64 { return max(w.Train, w.HeldOut) }

// ParseTolerance reads a positive number, such as 0.05, or a percentage, such as 0.1%.
func ParseTolerance(text string) (Tolerance, error) {
	number, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
	limit, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if relative {
		limit /= 100
	}
	if err != nil || limit <= 0 || !network.Finite(limit) {
		return Tolerance{}, errors.New("want a number above 0, such as 0.05, or a percentage, such as 0.1%")
	}
	return Tolerance{limit, relative}, nil
}

// Spell gives an error of the tolerance's kind to three digits.
func (t Tolerance) Spell(size float64) string { return t.spell(size, 3) }

// String gives the limit in full.
func (t Tolerance) String() string { return t.spell(t.Limit, 12) }

func (t Tolerance) spell(size float64, digits int) string {
	if t.Relative {
		return numeral.Percent(size, digits)
	}
	return numeral.Spell(size, digits)
}
