package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// A Reference is what a file of network parameters relates them to.
type Reference struct {
	// Ohms has each port's reference impedance.
	Ohms []float64 `json:"ohms"`
	// Normalised says that impedances and admittances are in units of that, as in version 1 of Touchstone.
	Normalised bool `json:"normalised,omitempty"`
	// Modes, if the parameters are mixed-mode, lists the mode of each port as Touchstone does.
	Modes string `json:"modes,omitempty"`
}

// UsualOhms is the reference impedance of parameters that state none.
const UsualOhms = 50

// Or returns the reference or, if it is nil, the usual one for so many ports.
func (r *Reference) Or(ports int) *Reference {
	if r != nil && len(r.Ohms) >= ports {
		return r
	}
	return &Reference{Ohms: slices.Repeat([]float64{UsualOhms}, ports)}
}

// IsUniform reports whether every port has the same impedance.
func (r *Reference) IsUniform() bool { return slices.Min(r.Ohms) == slices.Max(r.Ohms) }

// String spells it, as in "50 ohms".
func (r *Reference) String() string {
	ohms := r.Ohms
	if r.IsUniform() {
		ohms = ohms[:1]
	}
	text := strings.Trim(fmt.Sprint(ohms), "[]") + " ohms"
	if r.Normalised {
		text += ", normalised"
	}
	if r.Modes != "" {
		text += fmt.Sprintf(", in the modes %q", r.Modes)
	}
	return text
}
