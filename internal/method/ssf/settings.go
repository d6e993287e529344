package ssf

import (
	"cmp"
	"errors"
	"strings"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/optimize"
)

// settings are the paper's constants, under its names where it has them.
type settings struct {
	// p lists the biases of a new unit in the alpha-beta region, and q the
	// shares that a copy takes of a unit's output weight in the gamma region.
	p, q []float64
	// sMax is the ceiling on the searches for a stair above jR, or 0 for none.
	sMax int
	// Stairs up to jR start from the r best solutions of the stair below.
	r, jR int
	// Every interval steps, a search is pruned if it has come within epsilon of an earlier one.
	interval int
	epsilon  float64
	// bracket is for the step along an eigenvector. The paper gives none.
	bracket optimize.Bracket
}

// defaults returns a version's settings. Version 1.1 has r = 3, as in the paper's experiments.
func defaults(version string) (s settings, known bool) {
	s = settings{
		p: []float64{-1, 0, 1}, q: []float64{0.5, 1, 1.5},
		sMax: 100, r: 3, jR: 3, interval: 100, epsilon: 0.3,
		bracket: optimize.Bracket{First: 0.01, Longest: 10, Sections: 20},
	}
	switch cmp.Or(version, "1.3") {
	case "1.0":
		s.sMax, s.r, s.epsilon = 0, 1, 0
	case "1.1":
		s.sMax = 0
	case "1.3":
	default:
		return s, false
	}
	return s, true
}

func (s *settings) parsers() map[string]search.Parser {
	return map[string]search.Parser{
		"version": func(text string) error {
			if _, known := defaults(text); !known {
				return errors.New("want 1.0, 1.1 or 1.3")
			}
			return nil
		},
		"p":        list(&s.p),
		"q":        list(&s.q),
		"s-max":    search.Int(&s.sMax, 0, 1e6),
		"r":        search.Int(&s.r, 1, 20),
		"j-r":      search.Int(&s.jR, 0, 1000),
		"interval": search.Int(&s.interval, 1, 1e6),
		"epsilon":  search.Float(&s.epsilon, 0, 1e6),
		"reach":    search.Float(&s.bracket.Longest, s.bracket.First, 1e6),
	}
}

func list(values *[]float64) search.Parser {
	return func(text string) error {
		items := strings.Split(text, ",")
		*values = make([]float64, len(items))
		for i, item := range items {
			if len(items) > 20 || search.Float(&(*values)[i], -100, 100)(strings.TrimSpace(item)) != nil {
				return errors.New("want up to 20 numbers from -100 to 100, with commas between them")
			}
		}
		return nil
	}
}
