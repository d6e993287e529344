package newel_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/newel-ml/newel"
)

func Example() {
	var inputs, targets [][]float64
	for x := 0.0; x < 3; x += 0.03 {
		inputs, targets = append(inputs, []float64{x}), append(targets, []float64{math.Sin(x)})
	}
	data, err := newel.FromRows(inputs, targets)
	if err != nil {
		log.Fatal(err)
	}
	result, err := newel.Fit(context.Background(), data, newel.Options{MaxUnits: new(4)})
	if err != nil {
		log.Fatal(err)
	}

	y := make([]float64, 1)
	if err := result.Model.Predict(y, []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sin 1 is about %.3f\n", y[0])
	// Output: sin 1 is about 0.841
}
