// Calibration fits three standard curves to a worst error, and compares each model with the minimax polynomial of that error.
// docs/calibration.md has the figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
)

// denseRows is how many points for each degree check a model between its rows.
const denseRows = 50

func main() {
	folder := flag.String("write", "", "write the tables to this folder as CSV, and fit nothing")
	seed := flag.Uint64("seed", 0, "the seed of the fits")
	flag.Parse()
	if *folder != "" {
		for _, c := range curves {
			c.write(*folder)
		}
		return
	}
	fmt.Println("| Table | Limit | Model | Parameters | Polynomial | With a logarithm | Worst on the rows | Held out | Between the rows | Seconds |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|")
	for _, c := range curves {
		began := time.Now()
		model := c.fit(*seed)
		took, m := time.Since(began), model.Spec()
		stair := m.Stair(m.Chosen)
		inputs, targets := c.table(denseRows)
		predictions := make([]float64, len(targets))
		must.Do(model.Predict(predictions, inputs))
		plain, logged := c.polynomials()
		spell := m.MaxError.Spell
		fmt.Printf("| %s | %s | %s | %d | %d | %s | %s | %s | %s | %.1f |\n", c.name, spell(c.limit), describe.BlockList(m, describe.Count),
			stair.Params, plain, logged, spell(stair.Worst.Train), spell(stair.Worst.HeldOut), spell(c.worst(predictions, targets)), took.Seconds())
	}
}

func (c curve) fit(seed uint64) *newel.Model {
	inputs, targets := c.table(1)
	table := must.Get(dataset.NewTable(c.name, dataset.Reals(c.input, inputs), dataset.Reals(c.target, targets)))
	options := newel.Options{MaxError: newel.Tolerance{Limit: c.limit, Relative: c.relative}, Seed: seed, Threads: 1}
	return must.Get(newel.Fit(context.Background(), newel.Data{Source: table}, options)).Model
}

// polynomials returns the coefficients that a polynomial needs on the table's rows: as they are, and with the logarithm
// of whichever column is positive, which Newel may take too.
func (c curve) polynomials() (plain int, logged string) {
	inputs, targets := c.table(1)
	scales, ones := mapped(targets, c.scale), mapped(targets, func(float64) float64 { return 1 })
	plain = fewestCoefficients(inputs, targets, scales, c.limit)
	switch {
	case c.relative:
		return plain, fmt.Sprint(fewestCoefficients(inputs, mapped(targets, math.Log), ones, math.Atanh(c.limit)))
	case slices.Min(inputs) > 0:
		return plain, fmt.Sprint(fewestCoefficients(mapped(inputs, math.Log), targets, scales, c.limit))
	}
	return plain, ""
}

func mapped(values []float64, f func(float64) float64) (results []float64) {
	for _, value := range values {
		results = append(results, f(value))
	}
	return results
}

func (c curve) write(folder string) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s,%s\n", c.input, c.target)
	inputs, targets := c.table(1)
	for i := range inputs {
		fmt.Fprintf(&text, "%.10g,%.10g\n", inputs[i], targets[i])
	}
	must.Do(os.WriteFile(filepath.Join(folder, c.name+".csv"), []byte(text.String()), 0o666))
}
