package newel_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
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

func ExampleModel_Filter() {
	// The system halves its input, two samples late.
	random := rand.New(rand.NewPCG(1, 1))
	in, out := make([]float64, 500), make([]float64, 502)
	for n := range in {
		in[n] = random.NormFloat64()
		out[n+2] = in[n] / 2
	}
	table, err := dataset.NewTable("capture", dataset.Reals("in", in), dataset.Reals("out", out[:500]))
	if err != nil {
		log.Fatal(err)
	}
	result, err := newel.Fit(context.Background(), newel.Data{Source: table}, newel.Options{Signal: &newel.SignalOptions{}})
	if err != nil {
		log.Fatal(err)
	}

	filter, err := result.Model.Filter()
	if err != nil {
		log.Fatal(err)
	}
	var y []float64
	for _, piece := range [][]float64{{1, 2, 3}, {2, 1}} {
		if y, err = filter.Process(y, piece); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.2f\n", filter.Flush(y)[2:])
	// Output: [0.50 1.00 1.50]
}

func ExampleState_Merge() {
	ctx := context.Background()
	shard := func(first float64) newel.Data {
		var inputs, targets [][]float64
		for i := range 100 {
			x := first + 0.03*float64(i)
			inputs, targets = append(inputs, []float64{x}), append(targets, []float64{math.Sin(x)})
		}
		data, err := newel.FromRows(inputs, targets)
		if err != nil {
			log.Fatal(err)
		}
		return data
	}
	basis, err := newel.NewBasis(ctx, shard(0), newel.Options{Units: new(16)})
	if err != nil {
		log.Fatal(err)
	}

	// Each of these could be summed on a machine of its own.
	first, _, errFirst := basis.Add(ctx, shard(0), newel.UpdateOptions{})
	second, _, errSecond := basis.Add(ctx, shard(0.01), newel.UpdateOptions{})
	if err := errors.Join(errFirst, errSecond); err != nil {
		log.Fatal(err)
	}
	both, err := first.Merge(second, newel.UpdateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := both.Fit(ctx, newel.Options{})
	if err != nil {
		log.Fatal(err)
	}

	y := make([]float64, 1)
	if err := result.Model.Predict(y, []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from %d rows, sin 1 is about %.3f\n", both.Rows(), y[0])
	// Output: from 200 rows, sin 1 is about 0.841
}
