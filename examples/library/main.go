// Command library fits a data file through the Go API, and scores the model after a trip through its file format.
//
//	go run ./examples/library examples/teacher.csv
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name a data file")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	file, err := datafile.Open(path, datafile.Options{})
	if err != nil {
		return err
	}
	defer file.Close()
	data := newel.Data{Source: file}
	result, err := newel.Fit(ctx, data, newel.Options{})
	if err != nil {
		return err
	}

	var saved bytes.Buffer
	if err := result.Model.Save(&saved); err != nil {
		return err
	}
	model, err := newel.Load(&saved)
	if err != nil {
		return err
	}
	scores, err := model.Evaluate(ctx, data, newel.EvaluateOptions{})
	if err != nil {
		return err
	}
	fmt.Printf("%d units, RMSE %.3g\n", model.Units(), scores[0].RMSE)
	return nil
}
