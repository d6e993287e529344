package main

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/validate"
)

// intervals is how a model's 95% intervals do on some rows.
type intervals struct {
	// coverage is the share of the rows that they hold, and fifths the least and the most in any fifth of the first input's values.
	coverage float64
	fifths   [2]float64
	// width is their mean over that of one interval for all rows.
	width float64
	// outside is their median width once every input is half of its range beyond the training rows, over that on the rows as they are.
	outside float64
}

// measureIntervals gives NaN unless the model has one real target.
func measureIntervals(model *newel.Model, test newel.Data) intervals {
	m := model.Spec()
	radii, err := model.Interval(0.95)
	if err != nil || len(m.Targets) > 1 || m.Schema.Targets[0].Kind != dataset.Real || m.Signal != nil {
		return intervals{coverage: math.NaN()}
	}
	columns := must.Get(dataset.Load(context.Background(), test.Source)).Columns()
	named := func(name string) *dataset.Column {
		return &columns[slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Name == name })]
	}
	truth, first := named(m.Schema.Targets[0].Name).Re, named(m.Schema.Inputs[0].Name).Re
	lows, widths := bounds(model, test)
	holds := drawn(len(truth), func(row int) float64 {
		return map[bool]float64{true: 1}[lows[row] <= truth[row] && truth[row]-lows[row] <= widths[row]]
	})
	result := intervals{coverage: metric.Mean(holds), fifths: [2]float64{1, 0}, width: metric.Mean(widths) / (2 * radii[0])}
	order := validate.OrderOf(first)
	for fifth := range slices.Chunk(order, max(1, (len(order)+4)/5)) {
		share := metric.Mean(network.Pick(holds, fifth))
		result.fifths = [2]float64{min(result.fifths[0], share), max(result.fifths[1], share)}
	}
	for i, field := range m.Schema.Inputs {
		if column := named(field.Name); field.Kind == dataset.Real && column.Kind == dataset.Real {
			low, high := m.Inputs[i].Low[0], m.Inputs[i].High[0]
			column.Re = drawn(len(truth), func(row int) float64 { return (low+high)/2 + math.Copysign(high-low, column.Re[row]-(low+high)/2) })
		}
	}
	_, far := bounds(model, data(columns...))
	result.outside = median(far) / median(widths)
	return result
}

func bounds(model *newel.Model, rows newel.Data) (lows, widths []float64) {
	stream := must.Get(model.Stream(rows, newel.StreamOptions{Interval: 0.95}))
	must.Get(stream.Run(context.Background(), func(columns []dataset.Column) error {
		for i, low := range columns[1].Re {
			lows, widths = append(lows, low), append(widths, columns[2].Re[i]-low)
		}
		return nil
	}))
	return lows, widths
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
