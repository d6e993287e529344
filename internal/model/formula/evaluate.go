package formula

import "slices"

// Evaluate works out expressions at each place in their variables' lists, which are of one length. It rounds every result as asked.
func Evaluate(roots []Expr, variables map[Expr][]float64, round func(float64) float64) (results [][]float64) {
	values, count := map[Expr][]float64{}, 0
	for variable, list := range variables {
		values[variable], count = list, len(list)
	}
	for _, e := range Walk(roots...) {
		switch op := e.Op(); op {
		case Variable:
		case Number:
			values[e] = slices.Repeat([]float64{round(e.Value())}, count)
		default:
			result := make([]float64, count)
			x := [3][]float64{result, result, result} // for the operands that it lacks
			for i, operand := range e.Operands() {
				x[i] = values[operand]
			}
			for j := range result {
				result[j] = round(op.compute(x[0][j], x[1][j], x[2][j]))
			}
			values[e] = result
		}
	}
	for _, root := range roots {
		results = append(results, values[root])
	}
	return results
}
