package export

import (
	"slices"
	"strconv"
	"strings"
)

// An affine is a constant plus a multiple of each of some pieces of code. Each of those can be a factor without brackets.
type affine struct {
	terms    []multiple
	constant complex128
}

type multiple struct {
	weight complex128
	code   string
}

// one is the code that a constant is a multiple of.
const one = "1"

func single(code string) affine {
	if code == one {
		return affine{constant: 1}
	}
	return affine{terms: []multiple{{1, code}}}
}

// add adds a multiple of another, and gathers like terms.
func (a *affine) add(weight complex128, other affine) {
	a.constant += weight * other.constant
	for _, term := range other.terms {
		place := slices.IndexFunc(a.terms, func(m multiple) bool { return m.code == term.code })
		if place < 0 {
			place, a.terms = len(a.terms), append(a.terms, multiple{code: term.code})
		}
		a.terms[place].weight += weight * term.weight
	}
}

func (a affine) times(weight complex128) (product affine) {
	product.add(weight, a)
	return product
}

func (a affine) plus(constant complex128) affine { return affine{a.terms, a.constant + constant} }

// factored returns a feature as a real gain times code that needs no brackets.
func (a affine) factored() (gain float64, rest string) {
	if len(a.terms) == 0 {
		return real(a.constant), one
	}
	gain = real(a.terms[0].weight)
	return gain, "(" + single(a.terms[0].code).plus(a.constant/complex(gain, 0)).spell(" ") + ")"
}

func (a affine) constantFirst() affine {
	return affine{terms: slices.Concat([]multiple{{a.constant, one}}, a.terms)}
}

// spell puts a gap before each sign between the terms.
func (a affine) spell(gap string) string {
	var text strings.Builder
	for _, term := range append(slices.Clip(a.terms), multiple{a.constant, one}) {
		if term.weight == 0 {
			continue
		}
		isNegative := imag(term.weight) == 0 && real(term.weight) < 0
		if isNegative {
			term.weight = -term.weight
		}
		switch {
		case text.Len() > 0 && isNegative:
			text.WriteString(gap + "- ")
		case text.Len() > 0:
			text.WriteString(gap + "+ ")
		case isNegative:
			text.WriteString("-")
		}
		text.WriteString(term.spell())
	}
	if text.Len() == 0 {
		return "0"
	}
	return text.String()
}

func (m multiple) spell() string {
	weight := figure(real(m.weight))
	if imag(m.weight) != 0 {
		weight = strconv.FormatComplex(m.weight, 'g', figureDigits, 128)
	}
	switch {
	case m.code == one:
		return weight
	case m.weight == 1:
		return m.code
	case strings.HasPrefix(m.code, one+" / "):
		return weight + strings.TrimPrefix(m.code, one)
	}
	return weight + " * " + strings.TrimPrefix(m.code, one+" * ")
}

// figureDigits are all that a float64 is sure of. More would show the rounding of the folded scaling.
const figureDigits = 15

func figure(x float64) string { return strconv.FormatFloat(x, 'g', figureDigits, 64) }
