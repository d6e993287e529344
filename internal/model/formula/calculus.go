package formula

import "math"

func (op Op) compute(a, b, c float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Neg:
		return 0 - a
	case Abs:
		return math.Abs(a)
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Tanh:
		return math.Tanh(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	}
	if a < 0 {
		return b
	}
	return c
}

// Derivative returns the derivative of e by a variable.
func (e Expr) Derivative(variable Expr) Expr {
	d := map[Expr]Expr{}
	for _, part := range Walk(e) {
		var operands, slopes [3]Expr
		for i, operand := range part.Operands() {
			operands[i], slopes[i] = operand, d[operand]
		}
		d[part] = chain(part, operands, slopes)
		if part == variable {
			d[part] = Const(1)
		}
	}
	return d[e]
}

// chain returns the derivative of e, given its operands x and their derivatives dx.
func chain(e Expr, x, dx [3]Expr) Expr {
	switch e.Op() {
	case Add:
		return add(dx[0], dx[1])
	case Sub:
		return sub(dx[0], dx[1])
	case Mul:
		if x[0] == x[1] {
			return mul(Const(2), mul(x[0], dx[0]))
		}
		return add(mul(dx[0], x[1]), mul(x[0], dx[1]))
	case Div:
		return div(sub(dx[0], mul(e, dx[1])), x[1])
	case Neg:
		return neg(dx[0])
	case Abs:
		return ifNegative(x[0], neg(dx[0]), dx[0])
	case Sqrt:
		// A modulus has a corner at 0, where this gives a slope of 0 rather than 0/0.
		return div(dx[0], ifNegative(neg(e), mul(Const(2), e), Const(1)))
	case Exp:
		return mul(e, dx[0])
	case Tanh:
		return mul(sub(Const(1), square(e)), dx[0])
	case Sin:
		return mul(apply(Cos, x[0]), dx[0])
	case Cos:
		return neg(mul(apply(Sin, x[0]), dx[0]))
	case IfNegative:
		return ifNegative(x[0], dx[1], dx[2])
	}
	return Const(0)
}
