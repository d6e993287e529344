package dataset_test

import (
	"context"
	"fmt"
	"log"

	"github.com/newel-ml/newel/dataset"
)

func ExampleAssign() {
	table, err := dataset.NewTable("sweep",
		dataset.Reals("id", []float64{7, 8}),
		dataset.Reals("bias", []float64{0.5, 0.75}),
		dataset.Reals("I", []float64{1, 3}),
		dataset.Reals("Q", []float64{2, 4}))
	if err != nil {
		log.Fatal(err)
	}
	examples, err := dataset.Assign(table, nil, dataset.Roles{})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range examples.Scan(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		input, target := batch.Inputs[0], batch.Targets[0]
		fmt.Println(input.Name, input.Re, "->", target.Name, target.Re, target.Im)
	}
	fmt.Println(examples.Notes()[0])
	// Output:
	// bias [0.5 0.75] -> IQ [1 3] [2 4]
	// left out column "id", which is an ID; name it in --inputs to use it
}
