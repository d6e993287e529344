package varpro

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/linalg"
)

// A Prior says how Step re-estimates the decay.
type Prior struct {
	// Repeats counts the values to fit whose inputs an earlier row had too, and Scatter
	// is their squares about their means. They tell of the noise, but not of the function.
	Repeats int
	Scatter float64
	// TypicalWeight is the size of hidden weight to expect, where the data says little.
	TypicalWeight float64
	// Caution multiplies the decay on the units' output weights.
	Caution float64
}

// A tally sums up the weights that share a decay.
type tally struct{ determined, squares float64 }

func (t *tally) add(weight, decay, variance float64) {
	t.determined += max(0, 1-decay*variance)
	t.squares += weight * weight
}

// reestimate applies MacKay's evidence rule (1992): a group's decay is the noise
// variance times the number of its weights that the data determines, over their sum of squares.
func (s *Solver) reestimate(prior *Prior) {
	f, decay := s.data.field, s.net.Decay
	inputs := make([]tally, len(decay.Inputs))
	if s.hidden.Units > 0 {
		if !s.factorise(1e-13) {
			return
		}
		for i, variance := range linalg.InverseDiagonal(s.factor, &s.scratch) {
			inputs[s.net.input(i)].add(s.net.Weights[i], decay.Inputs[s.net.input(i)], variance)
		}
	}
	var constant, terms, units tally
	for i, variance := range linalg.InverseDiagonal(s.linear.ColRange(0, s.linear.Rows), &s.scratch) {
		group := &units
		if block := f.Count(i); block < len(s.data.terms) {
			group = &terms
			if s.data.terms[block].Reads == nil {
				group = &constant
			}
		}
		for k := 0; k < s.out.Rows; k += int(f) {
			group.add(s.out.At(k, i), s.outDecay(f.Count(i)), variance)
		}
	}
	s.net.Effective = constant.determined + terms.determined + units.determined
	for _, input := range inputs {
		s.net.Effective += input.determined
	}
	values := float64(s.data.Values() - prior.Repeats)
	noise := max((s.net.Squares-prior.Scatter)/max(values-s.net.Effective, values/10), prior.Scatter/float64(max(prior.Repeats, 1)))
	if s.data.truth != nil {
		noise = s.data.dispersion
	}
	// Each group gets a few imagined weights of a typical size, which keep an idle one from shutting for good.
	estimate := func(t tally, imagined, typical float64) float64 {
		return noise * (t.determined + imagined) / (t.squares + imagined*typical*typical)
	}
	s.net.Decay = Decay{Inputs: make([]float64, len(inputs)), Terms: estimate(terms, 3, 1), Units: prior.Caution * estimate(units, 1, math.Sqrt(0.1))}
	for i, input := range inputs {
		s.net.Decay.Inputs[i] = estimate(input, 3, prior.TypicalWeight)
	}
	s.solve(nil)
}
