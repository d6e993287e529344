package dataset_test

import (
	"fmt"
	"log"

	"github.com/newel-ml/newel/dataset"
)

func ExampleNewTable() {
	table, err := dataset.NewTable("sweep",
		dataset.Reals("bias", []float64{0.5, 0.75}),
		dataset.Texts("part", []string{"A", "B"}),
		dataset.Complexes("gain", []complex128{1 + 2i, 3 + 4i}))
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range table.Fields() {
		fmt.Println(field.Name, field.Kind)
	}
	// Output:
	// bias real
	// part text
	// gain complex
}
