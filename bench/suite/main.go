// Suite times one call of the library, and prints the result as JSON. bench/run runs it beside the peers.
//
//	suite predict MODEL DATA    Model.Predict, on one thread
//	suite fit DATA UNITS TEST   Fit by method instant, from memory
//	suite write DATA FILE       datafile.Writer, from memory
//	suite load MODEL            Load
//	suite kernels               times nothing, and prints the name of the kernels in use
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

type result struct {
	Seconds float64  `json:"seconds"`
	RMSE    *float64 `json:"rmse,omitempty"`
}

func main() {
	var r result
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "predict":
		r = predict(load(args[1]), read(args[2]))
	case len(args) == 4 && args[0] == "fit":
		r = fit(read(args[1]), must.Get(strconv.Atoi(args[2])), read(args[3]))
	case len(args) == 3 && args[0] == "write":
		r = write(read(args[1]), args[2])
	case len(args) == 2 && args[0] == "load":
		r = timed(func() { load(args[1]) })
	case len(args) == 1 && args[0] == "kernels":
		fmt.Println(simd.Name())
		return
	default:
		log.Fatal("usage: see go doc ./bench/suite")
	}
	must.Do(json.NewEncoder(os.Stdout).Encode(r))
}

func timed(work func()) result {
	began := time.Now()
	work()
	return result{Seconds: time.Since(began).Seconds()}
}

func load(path string) *newel.Model {
	file := must.Get(os.Open(path))
	defer file.Close()
	return must.Get(newel.Load(file))
}

func read(path string) *dataset.Table {
	file := must.Get(datafile.Open(path, datafile.Options{}))
	defer file.Close()
	return must.Get(dataset.Load(context.Background(), file))
}

func predict(model *newel.Model, table *dataset.Table) result {
	x, y := make([]float64, 0, table.Rows()*model.InputWidth()), make([]float64, table.Rows()*model.OutputWidth())
	inputs := table.Columns()[:model.InputWidth()] // a complex input is a pair of them
	for row := range table.Rows() {
		for _, c := range inputs {
			x = append(x, c.Re[row])
		}
	}
	return timed(func() { must.Do(model.Predict(y, x)) })
}

func fit(train *dataset.Table, units int, test *dataset.Table) result {
	var model *newel.Model
	r := timed(func() {
		model = must.Get(newel.Fit(context.Background(), newel.Data{Source: train}, newel.Options{Method: newel.Instant, Units: &units})).Model
	})
	r.RMSE = &must.Get(model.Evaluate(context.Background(), newel.Data{Source: test}, newel.EvaluateOptions{}))[0].RMSE
	return r
}

func write(table *dataset.Table, path string) result {
	return timed(func() {
		file := must.Get(os.Create(path))
		writer := must.Get(datafile.NewWriter(file, path, table.Fields()))
		for block, err := range table.Scan(context.Background(), table.Fields()) {
			must.Do(err)
			must.Do(writer.Write(block.Columns))
		}
		must.Do(errors.Join(writer.Close(), file.Close()))
	})
}
