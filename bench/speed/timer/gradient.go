package main

import (
	"context"
	"encoding/json"

	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
)

// timeGradient takes complex columns, of which the last is the target. It returns the gradient for the peer to check.
func timeGradient(table *dataset.Table, units int, weights string) result {
	inputs := len(table.Columns()) - 1
	rows := network.NewRows(network.Complex, inputs, 1, table.Rows())
	for i, column := range table.Columns() {
		planes := rows.Y
		if i < inputs {
			planes = network.Complex.Planes(rows.X, 1+i, 1)
		}
		copy(planes.Row(0), column.Re)
		copy(planes.Row(1), column.Im)
	}
	var theta []float64
	must.Do(json.Unmarshal([]byte(weights), &theta))
	gradient := make([]float64, len(theta))
	objective := network.NewObjective(context.Background(), rows.Layout(network.Sigmoid, units), rows)
	r := shortestCall(func() { objective.Gradient(theta, gradient) })
	r.Gradient = gradient
	return r
}
