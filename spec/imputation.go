package spec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
)

// MaxLatents is the most loadings that a Variable may have.
const MaxLatents = 64

// An Imputation fills the gaps in a row's numbers with what its other numbers suggest.
//
// Each variable gives u = (g - Center) / Scale, where g is its value, held between Low and High, or the logarithm of that.
// It takes u to be Loadings·t plus noise, where the latent values t and the noise are standard normal.
// So with L the loadings of the variables that are present, t = (I + LᵀL)⁻¹Lᵀu.
// A missing variable gets the value whose u is Loadings·t, held between Low and High.
type Imputation []Variable

// A Variable is a real input, or one part of a complex one.
type Variable struct {
	Column   int       `json:"column"`
	Part     Part      `json:"part,omitempty"`
	Low      float64   `json:"low"`
	High     float64   `json:"high"`
	Log      bool      `json:"log,omitempty"`
	Center   float64   `json:"center"`
	Scale    float64   `json:"scale"`
	Loadings []float64 `json:"loadings,omitempty"`
}

// Latents returns how many latent values there are.
func (im Imputation) Latents() int {
	if len(im) == 0 {
		return 0
	}
	return len(im[0].Loadings)
}

// Params counts its real numbers.
func (im Imputation) Params() int { return ImputationParams(len(im), im.Latents()) }

// ImputationParams counts the real numbers in an imputation. Without latent values, a variable is just the value that fills it.
func ImputationParams(variables, latents int) int {
	if latents == 0 {
		return variables
	}
	return variables * (4 + latents)
}

// GapLevel returns the number of the empty level, which a category's missing cells have, or -1 if it takes none.
func (d Domain) GapLevel() int {
	if !d.Gaps {
		return -1
	}
	return slices.Index(d.Levels, "")
}

func (d Domain) checkLevels() error {
	switch {
	case d.Gaps && len(d.Levels) > 0 && d.GapLevel() < 0:
		return errors.New("it has gaps, but no empty level for them")
	case d.Shares == nil:
	case len(d.Levels) == 0 || len(d.Shares) != len(d.Levels) || !(slices.Min(d.Shares) >= 0 && slices.Max(d.Shares) <= 1):
		return errors.New("it should have a share from 0 to 1 for each level")
	}
	return nil
}

// checkGaps requires a variable for every number that may be missing.
func (m *Model) checkGaps() error {
	isLenient := func(d Domain) bool { return d.Gaps || d.TakesUnseen() }
	isStrictCategory := func(d Domain) bool { return len(d.Levels) > 0 && !d.TakesUnseen() }
	switch {
	case slices.ContainsFunc(m.Targets, isLenient):
		return errors.New("a target has gaps or shares")
	case m.Signal != nil && (len(m.Imputation) > 0 || slices.ContainsFunc(m.Inputs, isLenient)):
		return errors.New("it is a signal model, and has gaps or shares")
	case slices.ContainsFunc(m.Inputs, Domain.TakesUnseen) && slices.ContainsFunc(m.Inputs, isStrictCategory):
		return errors.New("only some of its categories have shares")
	}
	if err := each("variable", m.Imputation, m.checkVariable); err != nil {
		return err
	}
	parts := make([]int, len(m.Inputs))
	for _, v := range m.Imputation {
		parts[v.Column]++
	}
	for i, d := range m.Inputs {
		if d.Gaps && parts[i] != len(d.Low) {
			return fmt.Errorf("input %q has gaps, and nothing to fill them with", m.Schema.Inputs[i].Name)
		}
	}
	return nil
}

func (m *Model) checkVariable(i int, v Variable) error {
	scaling := Scaling{Column: v.Column, Part: v.Part, Center: [2]float64{v.Center}, Scale: v.Scale}
	if err := m.checkScaling(scaling, m.Schema.Inputs, m.Inputs); err != nil {
		return err
	}
	follows := func(last Variable) bool {
		return last.Column < v.Column || last.Column == v.Column && last.Part == Re && v.Part == Im
	}
	switch isReal := m.Schema.Inputs[v.Column].Kind == dataset.Real; {
	case v.Part != Re && v.Part != Im && (v.Part != Whole || !isReal):
		return errors.New("it is not a real number")
	case i > 0 && !follows(m.Imputation[i-1]):
		return errors.New("it is out of order")
	case !network.Finite(v.Low, v.High) || v.Low > v.High || v.Log && v.Low <= 0:
		return fmt.Errorf("its range is %g to %g", v.Low, v.High)
	case len(v.Loadings) != m.Imputation.Latents() || len(v.Loadings) > MaxLatents || !network.Finite(v.Loadings...):
		return fmt.Errorf("it should have as many finite loadings as the first, and at most %d", MaxLatents)
	}
	return nil
}
