package varpro

import "github.com/newel-ml/newel/internal/model/loss"

// The heavy-tailed loss has its knee at this many median errors.
const knee = 2

// SquaredErrors returns each row's |error|², summed over outputs, with the data's own weights. It is valid until the solver's next call.
func (s *Solver) SquaredErrors() []float64 {
	if s.plain.truth != nil {
		return s.deviances()
	}
	s.errors = loss.SquaredErrors(s.errors, s.residuals)
	if s.data != s.plain {
		for i, factor := range s.factors {
			s.errors[i] /= factor * factor
		}
	}
	return s.errors
}

// Reweigh weighs each row so that the next step descends a heavy-tailed loss. The few rows
// beside a pole then cannot trap a search. The decay becomes that of a weak prior.
func (s *Solver) Reweigh() bool {
	const weakPrior = 1e-2
	errors := s.SquaredErrors()
	tail := loss.HeavyTailed(errors, knee)
	s.factors = resize(s.factors, len(errors))
	tail.Reweigh(s.factors, errors)
	s.data = s.reweighed.reweigh(s.plain, s.factors)
	s.net.Decay = s.data.Uniform(weakPrior * tail.Knee / (knee * knee) / float64(s.data.y.Rows))
	return s.solve(nil)
}

// TypicalError returns a squared error that the few worst rows do not sway.
func (s *Solver) TypicalError() float64 {
	if s.plain.truth != nil {
		return s.net.Squares / float64(s.data.Rows())
	}
	errors := s.SquaredErrors()
	return loss.HeavyTailed(errors, knee).Typical(errors)
}
