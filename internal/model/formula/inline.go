package formula

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// Inline spells an expression as one piece of code that can be a factor, with its common parts repeated.
// It writes a power as x^n. A variable is spelt by its name, unless it has code, which must need no brackets.
func (s Syntax) Inline(e Expr, codes map[Expr]string) string {
	spelt := map[Expr]phrase{}
	for _, part := range Walk(e) {
		spelt[part] = s.phrase(part, spelt)
		if code, ok := codes[part]; ok {
			spelt[part] = phrase{code, atom}
		}
		if base, exponent := asPower(part); exponent > 1 {
			// A minus sign brackets a product, as it must: a spreadsheet reads -x^2 as (-x)^2.
			spelt[part] = phrase{fmt.Sprintf("%s^%d", spelt[base].within(atom), exponent), product}
		}
	}
	return spelt[e].within(product)
}

// asPower returns an exponent above 1 if e is a product of one factor, counting two of its absolute values as its square.
func asPower(e Expr) (base Expr, exponent int) {
	all, absolutes := factors(e), 0
	for i, factor := range all {
		if factor.Op() == Abs {
			all[i] = factor.Operands()[0]
			absolutes++
		}
	}
	if absolutes%2 == 1 || len(slices.Compact(slices.Clone(all))) > 1 {
		return e, 1
	}
	return all[0], len(all)
}

func factors(e Expr) []Expr {
	if e.Op() != Mul {
		return []Expr{e}
	}
	return append(factors(e.Operands()[0]), factors(e.Operands()[1])...)
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z]+`) })

// Substitute returns a formula as it is written, with code that needs no brackets in place of its variables.
func Substitute(formula string, variables map[string]string) string {
	return identifier().ReplaceAllStringFunc(formula, func(name string) string {
		if code, ok := variables[name]; ok {
			return code
		}
		return name
	})
}

// Uses counts how often a formula names a variable.
func Uses(formula, variable string) int {
	return len(slices.DeleteFunc(identifier().FindAllString(formula, -1), func(name string) bool { return name != variable }))
}
