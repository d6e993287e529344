// Readers times one pass over a data file, as a fit makes it, and prints the
// result as JSON. compare.py runs it beside the peers.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

type result struct {
	Seconds float64 `json:"seconds"`
	Rows    int     `json:"rows"`
	// Sum is that of the last column, to show that every reader read the same.
	Sum float64 `json:"sum"`
}

func main() {
	threads := flag.Int("threads", 0, "threads to parse with, or 0 for all")
	runs := flag.Int("runs", 1, "how many times to open and read the file, of which the fastest counts")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: readers [-threads N] [-runs N] FILE")
	}
	r, err := read(flag.Arg(0), *threads)
	for run := 1; run < *runs && err == nil; run++ {
		var again result
		again, err = read(flag.Arg(0), *threads)
		r.Seconds = min(r.Seconds, again.Seconds)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(path string, threads int) (r result, err error) {
	start := time.Now()
	file, err := datafile.Open(path, datafile.Options{Threads: threads})
	if err != nil {
		return r, err
	}
	defer file.Close()
	var targets dataset.Source
	if len(file.Fields()) == 1 { // a record of samples, which is read as the inputs and again as the targets
		targets = file
	}
	examples, err := intake.Assign(file, targets, dataset.Roles{})
	if err != nil {
		return r, err
	}
	for batch, err := range examples.Scan(context.Background()) {
		if err != nil {
			return r, err
		}
		r.Rows += batch.Rows
		r.Sum += floats.Sum(batch.Targets[0].Re)
	}
	r.Seconds = time.Since(start).Seconds()
	return r, nil
}
