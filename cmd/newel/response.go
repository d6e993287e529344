package main

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/spec"
)

// A responseSummary is what fit and show add to their JSON for a model of poles.
type responseSummary struct {
	Poles      [][2]float64       `json:"poles,omitzero"`
	Residues   [][][2]float64     `json:"residues,omitzero"`
	Constant   []float64          `json:"constant,omitempty"`
	Passive    *bool              `json:"passive,omitempty"`
	Violations []violationSummary `json:"violations,omitempty"`
}

// A violationSummary has null for an infinite frequency.
type violationSummary struct {
	From *float64 `json:"from"`
	To   *float64 `json:"to"`
	At   *float64 `json:"at"`
	Gain float64  `json:"gain"`
}

func summariseResponse(env *environment, model *newel.Model) (s responseSummary) {
	r := model.Rational()
	if r == nil {
		return s
	}
	s.Poles, s.Residues, s.Constant = pairsOf(r.Poles), [][][2]float64{}, r.Constant
	for _, residues := range r.Residues {
		s.Residues = append(s.Residues, pairsOf(residues))
	}
	finite := func(hertz float64) *float64 {
		if math.IsInf(hertz, 1) {
			return nil
		}
		return &hertz
	}
	if passivity := checkPassivity(env, model); passivity != nil {
		s.Passive = new(passivity.Violations == nil)
		for _, v := range passivity.Violations {
			s.Violations = append(s.Violations, violationSummary{finite(v.From), finite(v.To), finite(v.At), v.Gain})
		}
	}
	return s
}

func pairsOf(numbers []complex128) [][2]float64 {
	pairs := make([][2]float64, len(numbers))
	for i, z := range numbers {
		pairs[i] = [2]float64{real(z), imag(z)}
	}
	return pairs
}

func checkPassivity(env *environment, model *newel.Model) *newel.Passivity {
	passivity, err := model.Passivity()
	if err != nil {
		env.note(fmt.Sprint("it is not known whether the model is passive: ", err))
	}
	return passivity
}

// printPassivity says whether a model of S-parameters is passive, and if not where.
func printPassivity(env *environment, model *newel.Model) {
	const mostBands = 6
	passivity := checkPassivity(env, model)
	if passivity == nil {
		return
	}
	if passivity.Violations == nil {
		env.printf("Passive: the gain is at most 1 at every frequency.\n")
		return
	}
	env.printf("Not passive, so a simulation with it can blow up. For a passive device, fit with --passive. The gain is above 1:\n")
	bands := slices.SortedStableFunc(slices.Values(passivity.Violations), func(a, b newel.Violation) int { return cmp.Compare(b.Gain, a.Gain) })
	for _, v := range bands[:min(len(bands), mostBands)] {
		env.printf("  from %s to %s, with a peak of %s at %s\n", describe.Hertz(v.From), describe.Hertz(v.To), describe.Gain(v.Gain), describe.Hertz(v.At))
	}
	if more := len(bands) - mostBands; more > 0 {
		env.printf("  and lower peaks in %s\n", describe.Count(more, "other band"))
	}
}

// printPoles lists the poles and each target's residues. A pair stands once.
func printPoles(env *environment, m *spec.Model, r *newel.Rational) {
	if r == nil {
		return
	}
	_, unit := response.Hertz(m.Schema.Inputs[0].Name)
	env.printf("\nEach target is its constant plus the sum of residue / (s - pole), in rad/s, with %s read in %s.\n", printable(m.Schema.Inputs[0].Name), unit)
	rows := [][]string{{"pole", "frequency", "Q", "target", "residue"}}
	add := func(lead []string, value func(target int) string) {
		for k, field := range m.Schema.Targets {
			rows, lead = append(rows, append(lead, printable(field.Name), value(k))), []string{"", "", ""}
		}
	}
	add([]string{"constant", "", ""}, func(k int) string { return fmt.Sprintf("%.7g", r.Constant[k]) })
	for i, p := range r.Poles {
		if imag(p) < 0 {
			continue
		}
		lead := []string{spellPair(p), describe.Hertz(cmplx.Abs(p) / (2 * math.Pi)), ""}
		if imag(p) > 0 {
			lead[2] = fmt.Sprintf("%.3g", cmplx.Abs(p)/(-2*real(p)))
		}
		add(lead, func(k int) string { return spellPair(r.Residues[i][k]) })
	}
	env.printf("%s", table(rows, alignLeft))
}

// spellPair spells a number together with its conjugate, whose sign is the lower one.
func spellPair(z complex128) string {
	switch {
	case imag(z) > 0:
		return fmt.Sprintf("%.7g ± %.7gj", real(z), imag(z))
	case imag(z) < 0:
		return fmt.Sprintf("%.7g ∓ %.7gj", real(z), -imag(z))
	}
	return fmt.Sprintf("%.7g", real(z))
}
