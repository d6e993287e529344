// Command filter writes the example filter.s2p, in the folder that it is run in.
//
// It is a simulated measurement, with noise at -60 dB, of two notches along a lossy line. docs/responses.md models it.
package main

//go:generate go run -C .. ./filter

import (
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/circuits"
)

func main() {
	c := &circuits.Circuit{Ports: 2, Nodes: 4}
	c.Line(0, 2, 1.05, 0.08, 0.02)
	c.Line(2, 3, 0.9, 0.1, 0.02)
	c.Line(3, 1, 1, 0.06, 0.02)
	c.Resonator(2, 2, 2.4, 6, 120)
	c.Resonator(3, 3, 5.2, 9, 150)
	sweep := circuits.Measure(circuits.Linear(2e7, 6e9, 300), circuits.Entries(2), c.S, 1e-3, rand.New(rand.NewPCG(1, 1)))
	if err := write("filter.s2p", append([]dataset.Column{dataset.Reals("frequency", sweep.Frequencies)}, sweep.Outputs...)); err != nil {
		log.Fatal(err)
	}
}

// write rounds to six decimals, as an instrument does.
func write(path string, columns []dataset.Column) error {
	var fields []dataset.Field
	for _, column := range columns {
		fields = append(fields, column.Field)
		for _, part := range [][]float64{column.Re, column.Im} {
			for i, x := range part {
				part[i] = math.Round(x*1e6) / 1e6
			}
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writer, err := datafile.NewTouchstoneWriter(file, path, fields, nil)
	if err == nil {
		err = errors.Join(writer.Write(columns), writer.Close())
	}
	return errors.Join(err, file.Close())
}
