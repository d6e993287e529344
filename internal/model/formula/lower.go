package formula

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"strconv"
)

// A Complex is the two parts of a value.
type Complex struct{ Re, Im Expr }

// Real returns a value with no imaginary part.
func Real(e Expr) Complex { return Complex{e, Const(0)} }

func (z Complex) isReal() bool { return z.Im.is(0) }

// Lower returns a formula in Go's syntax as real arithmetic on the parts of its variables.
func Lower(formula string, variables map[string]Complex) (Complex, error) {
	return lowering{variables: variables}.run(formula)
}

// LowerAsWritten is Lower for a person to read, of real variables. It keeps a form that may overflow.
func LowerAsWritten(formula string, variables map[string]Complex) (Complex, error) {
	return lowering{variables: variables, asWritten: true}.run(formula)
}

func (l lowering) run(formula string) (Complex, error) {
	tree, err := parser.ParseExpr(formula)
	if err != nil {
		return Complex{}, fmt.Errorf("formula %q: %w", formula, err)
	}
	value := l.lower(tree)
	if l.unknown != nil {
		return Complex{}, fmt.Errorf("formula %q: %s has no real form", formula, types.ExprString(l.unknown))
	}
	return value, nil
}

type lowering struct {
	variables map[string]Complex
	asWritten bool
	// unknown is the first part of the formula that could not be lowered.
	unknown ast.Expr
}

func (l *lowering) lower(tree ast.Expr) Complex {
	value, ok := l.try(ast.Unparen(tree))
	if ok {
		return value
	}
	if l.unknown == nil {
		l.unknown = tree
	}
	return Real(Const(1))
}

func (l *lowering) try(tree ast.Expr) (value Complex, ok bool) {
	switch tree := tree.(type) {
	case *ast.BasicLit:
		number, err := strconv.ParseFloat(tree.Value, 64)
		return Real(Const(number)), err == nil
	case *ast.Ident:
		value, ok = l.variables[tree.Name]
	case *ast.UnaryExpr:
		return l.lower(tree.X).negated(), tree.Op == token.SUB
	case *ast.BinaryExpr:
		if exponent := logisticExponent(tree); exponent != nil && !l.asWritten {
			return l.lower(exponent).negated().logistic(), true
		}
		return arithmetic(tree.Op, l.lower(tree.X), l.lower(tree.Y))
	case *ast.CallExpr:
		var arguments []Complex
		for _, argument := range tree.Args {
			arguments = append(arguments, l.lower(argument))
		}
		return call(types.ExprString(tree.Fun), arguments)
	}
	return value, ok
}

// logisticExponent returns u if tree is 1 / (1 + exp(u)), which overflows as it is written.
func logisticExponent(tree *ast.BinaryExpr) ast.Expr {
	sum, ok := ast.Unparen(tree.Y).(*ast.BinaryExpr)
	if !ok {
		return nil
	}
	exp, ok := sum.Y.(*ast.CallExpr)
	if !ok || len(exp.Args) != 1 || types.ExprString(tree) != "1 / (1 + exp("+types.ExprString(exp.Args[0])+"))" {
		return nil
	}
	return exp.Args[0]
}

func arithmetic(op token.Token, a, b Complex) (value Complex, ok bool) {
	switch op {
	case token.ADD:
		return Complex{add(a.Re, b.Re), add(a.Im, b.Im)}, true
	case token.SUB:
		return Complex{sub(a.Re, b.Re), sub(a.Im, b.Im)}, true
	case token.MUL:
		return a.times(b), true
	case token.QUO:
		if b.isReal() {
			return a.over(b.Re), true
		}
		return a.times(Complex{b.Re, neg(b.Im)}).over(add(square(b.Re), square(b.Im))), true
	}
	return value, false
}

func call(function string, arguments []Complex) (value Complex, ok bool) {
	if function == "pow" && len(arguments) == 2 {
		k := arguments[1].Re.Value()
		if arguments[1] != Real(Const(k)) || k < 0 || k != math.Trunc(k) {
			return value, false
		}
		return arguments[0].power(int(k)), true
	}
	if len(arguments) != 1 {
		return value, false
	}
	switch z := arguments[0]; function {
	case "conj":
		return Complex{z.Re, neg(z.Im)}, true
	case "abs":
		return Real(z.modulus()), true
	case "sqrt":
		return Real(apply(Sqrt, z.Re)), z.isReal()
	case "sin":
		return Real(apply(Sin, z.Re)), z.isReal()
	case "exp":
		return polar(apply(Exp, z.Re), z.Im), true
	case "tanh":
		return z.tanh(), true
	}
	return value, false
}

func (z Complex) negated() Complex { return Complex{neg(z.Re), neg(z.Im)} }

func (z Complex) times(w Complex) Complex {
	return Complex{sub(mul(z.Re, w.Re), mul(z.Im, w.Im)), add(mul(z.Re, w.Im), mul(z.Im, w.Re))}
}

func (z Complex) over(divisor Expr) Complex { return Complex{div(z.Re, divisor), div(z.Im, divisor)} }

func (z Complex) power(k int) Complex {
	switch {
	case k == 0:
		return Real(Const(1))
	case k%2 == 1:
		return z.power(k - 1).times(z)
	}
	half := z.power(k / 2)
	return half.times(half)
}

func (z Complex) modulus() Expr {
	if z.isReal() {
		return apply(Abs, z.Re)
	}
	return apply(Sqrt, add(square(z.Re), square(z.Im)))
}

func polar(size, angle Expr) Complex {
	return Complex{mul(size, apply(Cos, angle)), mul(size, apply(Sin, angle))}
}

// logistic is 1/(1+e⁻ᶻ), by way of p + iq = e^(-|Re z| + i Im z), which cannot
// overflow. Its divisor is a sum of squares, and so keeps its digits beside a pole.
func (z Complex) logistic() Complex {
	t := polar(apply(Exp, neg(apply(Abs, z.Re))), z.Im)
	p, q := t.Re, t.Im
	shifted := add(Const(1), p)
	if z.isReal() {
		return Real(div(ifNegative(z.Re, p, Const(1)), shifted))
	}
	re := ifNegative(z.Re, add(mul(p, shifted), square(q)), shifted)
	return Complex{re, q}.over(add(square(shifted), square(q)))
}

// tanh of a + ib is (tanh a + i sech²a sin b cos b) / (tanh²a + sech²a cos²b).
// Every factor is bounded, and the divisor is again a sum of squares.
func (z Complex) tanh() Complex {
	tanh := apply(Tanh, z.Re)
	if z.isReal() {
		return Real(tanh)
	}
	t := apply(Exp, mul(Const(-2), apply(Abs, z.Re)))
	sechSquared := div(mul(Const(4), t), square(add(Const(1), t)))
	sin, cos := apply(Sin, z.Im), apply(Cos, z.Im)
	weighted := mul(sechSquared, cos)
	return Complex{tanh, mul(weighted, sin)}.over(add(square(tanh), mul(weighted, cos)))
}
