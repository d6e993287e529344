package main

import (
	"context"
	"os"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

func loadModel(path string) *newel.Model {
	file := must.Get(os.Open(path))
	defer file.Close()
	return must.Get(newel.Load(file))
}

func loadTable(path string) *dataset.Table {
	file := must.Get(datafile.Open(path, datafile.Options{}))
	defer file.Close()
	return must.Get(dataset.Load(context.Background(), file))
}

func scan(path string) {
	file := must.Get(datafile.Open(path, datafile.Options{}))
	defer file.Close()
	for _, err := range file.Scan(context.Background(), file.Fields()) {
		must.Do(err)
	}
}

func write(table *dataset.Table, path string) {
	file := must.Get(os.Create(path))
	writer := must.Get(datafile.NewWriter(file, path, table.Fields()))
	for block, err := range table.Scan(context.Background(), table.Fields()) {
		must.Do(err)
		must.Do(writer.Write(block.Columns))
	}
	must.Do(writer.Close())
	must.Do(file.Close())
}

func timeFit(train *dataset.Table, units int, test *dataset.Table) result {
	ctx := context.Background()
	options := newel.Options{Method: newel.Instant, Units: &units}
	var fit *newel.Result
	r := timed(func() { fit = must.Get(newel.Fit(ctx, newel.Data{Source: train}, options)) })
	scores := must.Get(fit.Model.Evaluate(ctx, newel.Data{Source: test}, newel.EvaluateOptions{}))
	r.RMSE = scores[0].RMSE
	return r
}

func timePredict(model *newel.Model, table *dataset.Table) result {
	inputs := table.Columns()[:model.InputWidth()] // a complex input is a pair of columns
	x := make([]float64, 0, table.Rows()*len(inputs))
	for row := range table.Rows() {
		for _, column := range inputs {
			x = append(x, column.Re[row])
		}
	}
	y := make([]float64, table.Rows()*model.OutputWidth())
	return shortestCall(func() { must.Do(model.Predict(y, x)) })
}
