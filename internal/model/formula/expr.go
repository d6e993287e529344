// Package formula turns the formula of a kind of block into real arithmetic,
// which it can differentiate and spell in other languages.
package formula

import "unique"

// An Op is what an expression does with its operands.
type Op string

// The operations.
const (
	Number   Op = "number"
	Variable Op = "variable"
	Add      Op = "+"
	Sub      Op = "-"
	Mul      Op = "*"
	Div      Op = "/"
	Neg      Op = "neg"
	Abs      Op = "abs"
	Sqrt     Op = "sqrt"
	Exp      Op = "exp"
	Tanh     Op = "tanh"
	Sin      Op = "sin"
	Cos      Op = "cos"
	// IfNegative is its second operand where its first is negative, and otherwise its third.
	IfNegative Op = "ifNegative"
)

// An Expr is a real expression. Those that are built alike are ==, so common parts need no search.
type Expr struct{ handle unique.Handle[node] }

type node struct {
	op       Op
	value    float64
	name     string
	operands [3]any // of Expr, which a field here cannot name without a cycle
}

// Const returns a number.
func Const(value float64) Expr { return Expr{unique.Make(node{op: Number, value: value + 0})} }

// Var returns a variable.
func Var(name string) Expr { return Expr{unique.Make(node{op: Variable, name: name})} }

// Op returns the outermost operation.
func (e Expr) Op() Op { return e.handle.Value().op }

// Value returns the value of a Number.
func (e Expr) Value() float64 { return e.handle.Value().value }

// Name returns the name of a Variable.
func (e Expr) Name() string { return e.handle.Value().name }

// Operands returns what the outermost operation acts on.
func (e Expr) Operands() (operands []Expr) {
	for _, operand := range e.handle.Value().operands {
		if operand != nil {
			operands = append(operands, operand.(Expr))
		}
	}
	return operands
}

// Walk lists the distinct parts of some expressions, each after its operands.
func Walk(roots ...Expr) (parts []Expr) {
	seen := map[Expr]bool{}
	var visit func(Expr)
	visit = func(e Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, operand := range e.Operands() {
			visit(operand)
		}
		parts = append(parts, e)
	}
	for _, root := range roots {
		visit(root)
	}
	return parts
}

// apply builds an operation, or works it out if all its operands are numbers.
func apply(op Op, operands ...Expr) Expr {
	n, known := node{op: op}, true
	var values [3]float64
	for i, operand := range operands {
		n.operands[i], values[i] = operand, operand.Value()
		known = known && operand.Op() == Number
	}
	if known {
		return Const(op.compute(values[0], values[1], values[2]))
	}
	return Expr{unique.Make(n)}
}

func (e Expr) is(value float64) bool { return e.Op() == Number && e.Value() == value }

// The constructors drop what a zero or a one makes needless. That is how a
// complex formula sheds its imaginary parts when its arguments are real.

func add(a, b Expr) Expr {
	switch {
	case a.is(0):
		return b
	case b.is(0):
		return a
	case b.Op() == Neg:
		return sub(a, neg(b))
	}
	return apply(Add, a, b)
}

func sub(a, b Expr) Expr {
	switch {
	case a.is(0):
		return neg(b)
	case b.is(0):
		return a
	case b.Op() == Neg:
		return add(a, neg(b))
	}
	return apply(Sub, a, b)
}

func neg(a Expr) Expr {
	if a.Op() == Neg {
		return a.Operands()[0]
	}
	return apply(Neg, a)
}

func mul(a, b Expr) Expr {
	switch {
	case a.is(0), b.is(1):
		return a
	case b.is(0), a.is(1):
		return b
	case a == b && a.Op() == Sqrt:
		return a.Operands()[0]
	case a == b && a.Op() == Abs:
		return square(a.Operands()[0])
	}
	return apply(Mul, a, b)
}

func square(a Expr) Expr { return mul(a, a) }

func div(a, b Expr) Expr {
	if a.is(0) || b.is(1) {
		return a
	}
	return apply(Div, a, b)
}

func ifNegative(test, then, otherwise Expr) Expr {
	if then == otherwise {
		return then
	}
	return apply(IfNegative, test, then, otherwise)
}
