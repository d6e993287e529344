package export

import (
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/formula"
	net "github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// An equation is a stair as a person would write it: in the columns' names, with the scaling folded into the weights.
type equation struct {
	*spec.Model
	// features has the constant, and then those that the stair reads.
	features []affine
	// lines are the definitions so far.
	lines []string
}

// WriteFormula writes the stair in use of a table's model as an equation for each target. docs/calibration.md describes the notation.
func WriteFormula(w io.Writer, model *newel.Model) error {
	m := model.Spec()
	if m.Signal != nil {
		return search.Refuse("a signal's model is a filter, and has no formula of one row; export it as code")
	}
	e, stair := &equation{Model: m, features: make([]affine, 1+len(m.Features))}, m.Stair(m.Chosen)
	e.features[0].constant = 1
	for _, number := range m.Reads(stair) {
		e.features[number] = e.feature(number)
	}
	sums := make([]affine, len(m.Outputs))
	for i, place := range stair.Bases {
		value, err := e.basis(m.Bases[place], i)
		if err != nil {
			return err
		}
		for k := range sums {
			sums[k].add(weightOf(m, m.Out(stair, i), k), value)
		}
	}
	for k, output := range m.OutputsOf(stair) {
		e.defineOutput(output, sums[k])
	}
	_, err := io.WriteString(w, strings.Join(append(e.lines, e.remarks()...), "\n")+"\n")
	return err
}

// define gives some code a name that no column has.
func (e *equation) define(letter string, number int, code string) (name string) {
	name = fmt.Sprint(letter, number)
	for slices.ContainsFunc(slices.Concat(e.Schema.Inputs, e.Schema.Targets), func(f dataset.Field) bool { return f.Name == name }) {
		name += "_"
	}
	e.lines = append(e.lines, name+" = "+code)
	return name
}

// basis returns the value of the stair's block of some number.
func (e *equation) basis(b spec.Basis, number int) (affine, error) {
	switch kind := net.Kind(b.Kind); {
	case kind == net.Constant:
		return e.features[0], nil
	case kind == net.Linear:
		return e.features[b.Reads[0]], nil
	case kind.IsUnit():
		return e.unit(b, number)
	}
	return e.term(b)
}

// term takes the features' gains out as a factor, which is the term's value at those gains, since a term is a product of powers.
func (e *equation) term(b spec.Basis) (affine, error) {
	power := float64(b.Power)
	gains, variables := map[string]formula.Complex{"k": formula.Real(formula.Const(power))}, map[string]string{"k": shortest(power)}
	for i, number := range b.Reads {
		gain, rest := e.features[number].factored()
		name := [2]string{"x", "y"}[i]
		gains[name], variables[name] = formula.Real(formula.Const(gain)), rest
	}
	factor, err := formula.Lower(b.Formula(), gains)
	if err != nil {
		return affine{}, err
	}
	code, err := e.spell(b, variables)
	return single(code).times(complex(factor.Re.Value(), 0)), err
}

func (e *equation) unit(b spec.Basis, number int) (affine, error) {
	variables, factor := map[string]string{}, complex(1, 0)
	for i, argument := range e.arguments(b) {
		// An exponential's bias is a factor, unless that would be of an awkward size.
		if net.Kind(b.Kind) == net.Exp && math.Abs(real(argument.constant)) < 50 {
			factor, argument.constant = cmplx.Exp(argument.constant), 0
		}
		name := [2]string{"z", "w"}[i]
		variables[name] = "(" + argument.spell(" ") + ")"
		if formula.Uses(b.Formula(), name) > 1 {
			variables[name] = e.define(name, number, argument.spell(" "))
		}
	}
	code, err := e.spell(b, variables)
	if len(e.Outputs) > 1 {
		code = e.define("h", number, code)
	}
	return single(code).times(factor), err
}

// arguments returns a unit's weighted sums, or a kernel unit's distance.
func (e *equation) arguments(b spec.Basis) []affine {
	if kernel := net.Kind(b.Kind).Kernel(); kernel != nil {
		var distance affine
		for i, number := range b.Reads {
			difference := e.features[number].plus(complex(-b.Weights[i], 0)).spell(" ")
			distance.add(1, single(fmt.Sprintf(map[bool]string{true: "(%s)^2", false: "abs(%s)"}[kernel.Squared], difference)))
		}
		return []affine{distance}
	}
	sums := make([]affine, net.Kind(b.Kind).Unit().Projections)
	for p := range sums {
		for i, number := range b.Reads {
			sums[p].add(weightOf(e.Model, b.Weights, p*len(b.Reads)+i), e.features[number])
		}
	}
	return sums
}

// spell returns a basis's formula, as a factor, with code for its variables. In a real model it drops what only complex numbers need.
func (e *equation) spell(b spec.Basis, variables map[string]string) (string, error) {
	code := formula.Substitute(b.Formula(), variables)
	if !e.Complex {
		bound := map[string]formula.Complex{}
		for name, code := range variables {
			bound[name] = formula.Real(formula.Var(code))
			if value, err := strconv.ParseFloat(code, 64); err == nil && net.Finite(value) {
				bound[name] = formula.Real(formula.Const(value))
			}
		}
		value, err := formula.LowerAsWritten(b.Formula(), bound)
		if err != nil {
			return "", err
		}
		code = formula.Syntax{Number: figure, Times: "*", Over: "/", Function: func(op formula.Op) string { return string(op) }}.Inline(value.Re, nil)
	}
	// A function's own brackets serve for an argument that has some.
	for _, argument := range variables {
		if strings.HasPrefix(argument, "(") {
			code = strings.ReplaceAll(code, "("+argument+")", argument)
		}
	}
	return code, nil
}

func (e *equation) defineOutput(output spec.Output, sum affine) {
	const nextLine = "\n    "
	target := e.Schema.Targets[output.Column]
	name := spellName(target.Name)
	if classes := e.Classes(); classes != nil {
		name = fmt.Sprintf("score[%q]", classes[output.Level])
	}
	switch code := sum.spell(nextLine); {
	case output.Tanh && e.Complex:
		s := e.define("s", 1+output.Column+output.Level, code)
		sum = single("tanh(real(" + s + "))")
		sum.add(1i, single("tanh(imag("+s+"))"))
	case output.Tanh:
		sum = single("tanh(" + code + ")")
	}
	code := sum.times(complex(output.Scale, 0)).plus(complex(output.Center[0], output.Center[1])).constantFirst().spell(nextLine)
	if e.Complex && target.Kind != dataset.Complex {
		code = "real(" + code + ")"
	}
	switch output.Link {
	case spec.Exp:
		code = "exp(" + code + ")"
	case spec.Square:
		code = "(" + code + ")^2"
	}
	e.lines = append(e.lines, name+" = "+code)
}

// remarks says what the equation leaves unsaid.
func (e *equation) remarks() (lines []string) {
	if e.Classes() != nil {
		lines = append(lines, fmt.Sprintf("# %s is the class of the highest score.", spellName(e.Schema.Targets[0].Name)))
	}
	if e.HasProbabilities() {
		lines = append(lines, "# A class's probability is exp(score), over the sum of that for every class.")
	}
	for _, input := range e.Schema.Inputs {
		if input.Time {
			lines = append(lines, fmt.Sprintf("# %s is in seconds since 1970-01-01 UTC.", spellName(input.Name)))
		}
	}
	if len(e.Imputation) > 0 {
		lines = append(lines, "# This is for rows that lack no number.")
	}
	if slices.ContainsFunc(e.Inputs, spec.Domain.TakesUnseen) {
		lines = append(lines, "# This is for the levels that were in the training data.")
	}
	return lines
}
