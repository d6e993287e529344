// Command accuracy measures the default method on generated and on public data.
//
//	go run ./bench/accuracy [-data DIR] [-draws N] EXPERIMENT...
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
)

var (
	dataDir  = flag.String("data", "", "the folder of public data sets")
	first    = flag.Int("first", 1, "the first seed of generated data")
	draws    = flag.Int("draws", 0, "how many draws or splits to run, if not the experiment's own number")
	inner    = flag.Bool("inner", false, "split train.csv again instead of using the standard splits, for tuning")
	verbose  = flag.Bool("v", false, "print every run")
	method   = flag.String("method", "", "the method, if not the default")
	ensemble = flag.Int("ensemble", 0, "the size of an ensemble")
	threads  = flag.Int("threads", 0, "threads, if not one per CPU")
)

var experiments = map[string]func() string{
	"teacher": teacher, "spirals": spirals,
	"real-networks": func() string { return networks(false) }, "complex-networks": func() string { return networks(true) },
	"smooth": smooth, "noise": pureNoise,
	"narrow": mixtures{rows: 500, inputs: 4}.run, "wide": mixtures{rows: 1000, inputs: 40}.run,
	"sparse": mixtures{rows: 400, inputs: 4, idle: 26}.run, "correlated": mixtures{rows: 1000, inputs: 16, drift: 0.9}.run,
	"complex": mixtures{rows: 1000, inputs: 4, complexValued: true}.run, "wild": mixtures{rows: 500, inputs: 4, wild: 2}.run,
	"concrete": table("concrete", 20), "energy": table("energy", 20), "kin8nm": table("kin8nm", 1),
	"power": table("power", 1), "pendigits": table("pendigits", 1), "repeats": repeats,
}

// spent adds up the time in fits.
var spent struct {
	time time.Duration
	fits int
}

func main() {
	flag.Parse()
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(name string) bool { return experiments[name] == nil }) {
		fmt.Fprintln(os.Stderr, "name some of:", strings.Join(slices.Sorted(maps.Keys(experiments)), " "))
		os.Exit(2)
	}
	for _, name := range flag.Args() {
		spent.time, spent.fits = 0, 0
		result := experiments[name]()
		fmt.Printf("%s: %s; %.2f s a fit\n", name, result, spent.time.Seconds()/float64(spent.fits))
	}
}

func count(usual int) int {
	if *draws > 0 {
		return *draws
	}
	return usual
}

func fit(data newel.Data, options newel.Options) *newel.Model {
	options.Method, options.Ensemble, options.Threads = newel.Method(*method), *ensemble, *threads
	began := time.Now()
	model := must.Get(newel.Fit(context.Background(), data, options)).Model
	spent.time += time.Since(began)
	spent.fits++
	if *verbose {
		fmt.Printf("  %s, chose %d in %.2f s:", model.Spec().Unit(), model.Units(), time.Since(began).Seconds())
		for _, stair := range model.Stairs() {
			fmt.Printf(" %d=%.3g/%.3g", stair.Units, stair.TrainMSE, stair.HeldOutMSE)
		}
		fmt.Println()
	}
	return model
}

func score(model *newel.Model, data newel.Data) newel.Score {
	return must.Get(model.Evaluate(context.Background(), data, newel.EvaluateOptions{}))[0]
}

func chosen(model *newel.Model) newel.Stair {
	stairs := model.Stairs()
	return stairs[slices.IndexFunc(stairs, func(s newel.Stair) bool { return s.Units == model.Units() })]
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
