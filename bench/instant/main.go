// Command instant measures the accuracy of method instant on generated and on public data.
//
//	go run ./bench/instant [-data DIR] [-seeds N] [-units J] [-inner] SET...
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

var (
	dataDir = flag.String("data", "", "the folder of public data sets")
	seeds   = flag.Int("seeds", 3, "how many seeds to run")
	units   = flag.Int("units", -1, "the size, if not chosen from the data")
	inner   = flag.Bool("inner", false, "test on a fifth of train.csv instead of test.csv, for tuning")
)

// A task is rows to fit, and rows to test on.
type task struct {
	train, test newel.Data
	classify    bool
}

func main() {
	flag.Parse()
	sets := map[string]func() string{"longley": certified("nist-longley", 1), "filip": certified("nist-filip", 10)}
	for name, draw := range generated() {
		sets[name] = func() string { return measure(draw) }
	}
	for _, name := range []string{"concrete", "energy", "kin8nm", "power", "pendigits"} {
		sets[name] = func() string { return measure(func(random *rand.Rand) task { return public(name, random) }) }
	}
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(name string) bool { return sets[name] == nil }) {
		fmt.Fprintln(os.Stderr, "name some of:", strings.Join(slices.Sorted(maps.Keys(sets)), " "))
		os.Exit(2)
	}
	for _, name := range flag.Args() {
		fmt.Printf("%-10s %s\n", name, sets[name]())
	}
}

func measure(draw func(*rand.Rand) task) string {
	var scores, estimates, sizes, seconds []float64
	var what string
	for seed := range uint64(*seeds) {
		t := draw(rand.New(rand.NewPCG(seed, 0)))
		options := newel.Options{Method: newel.Instant, Classify: t.classify, Seed: seed}
		if *units >= 0 {
			options.Units = units
		}
		began := time.Now()
		model := must.Get(newel.Fit(context.Background(), t.train, options)).Model
		seconds, sizes = append(seconds, time.Since(began).Seconds()), append(sizes, float64(model.Units()))
		score, held := must.Get(model.Evaluate(context.Background(), t.test, newel.EvaluateOptions{}))[0], model.Spec().Stair(model.Units()).HeldOut
		if t.classify {
			what, scores, estimates = "accuracy", append(scores, 100*score.Accuracy), append(estimates, 100*held.Accuracy)
		} else {
			what, scores, estimates = "RMSE", append(scores, score.RMSE), append(estimates, math.Sqrt(metric.Mean(held.MSE)))
		}
	}
	return fmt.Sprintf("%s %.4g (%.4g to %.4g), estimated %.4g, %.0f units, %.2f s",
		what, metric.Mean(scores), slices.Min(scores), slices.Max(scores), metric.Mean(estimates), metric.Mean(sizes), metric.Mean(seconds))
}

func load(name, file string) *dataset.Table {
	source := must.Get(datafile.Open(filepath.Join(*dataDir, name, file), datafile.Options{}))
	defer source.Close()
	return must.Get(dataset.Load(context.Background(), source))
}

func public(name string, random *rand.Rand) task {
	t, all := task{classify: name == "pendigits"}, load(name, "train.csv")
	if !*inner {
		t.train.Source, t.test.Source = all, load(name, "test.csv")
		return t
	}
	order := random.Perm(all.Rows())
	t.train.Source, t.test.Source = pick(all, order[len(order)/5:]), pick(all, order[:len(order)/5])
	return t
}

func pick(table *dataset.Table, rows []int) *dataset.Table {
	var columns []dataset.Column
	for _, column := range table.Columns() {
		values := make([]float64, len(rows))
		for i, row := range rows {
			values[i] = column.Re[row]
		}
		columns = append(columns, dataset.Reals(column.Name, values))
	}
	return must.Get(dataset.NewTable(table.Name(), columns...))
}
