package formula

import (
	"fmt"
	"strings"
)

// A Syntax is how a language spells expressions.
type Syntax struct {
	Number func(float64) string
	// Times and Over are the operators for Mul and Div.
	Times, Over string
	// Function returns the name of one, such as Exp.
	Function func(Op) string
	// IfNegative has a %s for each operand.
	IfNegative string
}

// A Statement gives a name to the value of some code.
type Statement struct{ Name, Code string }

// Spell returns statements that work out each common part of the results once,
// and the code of each result in terms of them.
func (s Syntax) Spell(results ...Expr) (statements []Statement, codes []string) {
	parts, uses := Walk(results...), map[Expr]int{}
	for _, part := range parts {
		for _, operand := range part.Operands() {
			uses[operand]++
		}
	}
	for _, result := range results {
		uses[result] += 2 // so that it is named
	}
	spelt := map[Expr]phrase{}
	for _, part := range parts {
		p := s.phrase(part, spelt)
		if uses[part] > 1 && part.Operands() != nil {
			name := fmt.Sprint("t", len(statements)+1)
			statements = append(statements, Statement{name, p.code})
			p = phrase{name, atom}
		}
		spelt[part] = p
	}
	for _, result := range results {
		codes = append(codes, spelt[result].within(atom))
	}
	return statements, codes
}

// A phrase is some code, and how tightly it binds.
type phrase struct {
	code       string
	precedence int
}

const (
	sum = iota
	product
	atom
)

func (p phrase) within(precedence int) string {
	if p.precedence < precedence {
		return "(" + p.code + ")"
	}
	return p.code
}

// phrase brackets a right operand of equal precedence too, as rounding depends on the order.
func (s Syntax) phrase(e Expr, spelt map[Expr]phrase) phrase {
	var x [3]phrase
	for i, operand := range e.Operands() {
		x[i] = spelt[operand]
	}
	infix := func(operator string, precedence int) phrase {
		return phrase{x[0].within(precedence) + " " + operator + " " + x[1].within(precedence+1), precedence}
	}
	switch op := e.Op(); op {
	case Number:
		code := s.Number(e.Value())
		if strings.HasPrefix(code, "-") {
			return phrase{code, product}
		}
		return phrase{code, atom}
	case Variable:
		return phrase{e.Name(), atom}
	case Add, Sub:
		return infix(string(op), sum)
	case Mul:
		return infix(s.Times, product)
	case Div:
		return infix(s.Over, product)
	case Neg:
		return phrase{"-" + x[0].within(atom), product}
	case IfNegative:
		return phrase{fmt.Sprintf(s.IfNegative, x[0].code, x[1].code, x[2].code), atom}
	default:
		return phrase{s.Function(op) + "(" + x[0].code + ")", atom}
	}
}
