// Timer times one call of the library, and prints the result as JSON. bench/speed/run runs it beside the peers.
//
//	timer fit DATA UNITS TEST              Fit by the method instant, from memory
//	timer predict MODEL DATA               Model.Predict, on one thread, after a first call
//	timer load MODEL                       Load
//	timer read DATA                        one pass over a file
//	timer write DATA FILE                  datafile.Writer, from memory
//	timer gradient DATA UNITS WEIGHTS      C-SSF's loss and gradient, at weights given as JSON
//	timer matrices KIND ROWS DEPTH COLS    a product or a Cholesky factorisation
//	timer kernels                          times nothing, and names the kernels in use
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

type result struct {
	Seconds  float64   `json:"seconds"`
	RMSE     float64   `json:"rmse,omitempty"`
	Gradient []float64 `json:"gradient,omitempty"`
	Kernels  string    `json:"kernels,omitempty"`
}

func main() {
	must.Do(json.NewEncoder(os.Stdout).Encode(run(os.Args[1:])))
}

func run(args []string) result {
	is := func(job string, operands int) bool { return len(args) == 1+operands && args[0] == job }
	number := func(i int) int { return must.Get(strconv.Atoi(args[i])) }
	switch {
	case is("fit", 3):
		return timeFit(loadTable(args[1]), number(2), loadTable(args[3]))
	case is("predict", 2):
		return timePredict(loadModel(args[1]), loadTable(args[2]))
	case is("load", 1):
		return timed(func() { loadModel(args[1]) })
	case is("read", 1):
		return timed(func() { scan(args[1]) })
	case is("write", 2):
		table := loadTable(args[1])
		return timed(func() { write(table, args[2]) })
	case is("gradient", 3):
		return timeGradient(loadTable(args[1]), number(2), args[3])
	case is("matrices", 4):
		return shortestCall(matrixCall(args[1], number(2), number(3), number(4)))
	case is("kernels", 0):
		return result{Kernels: simd.Name()}
	}
	log.Fatal("usage: see go doc ./bench/speed/timer")
	return result{}
}

func timed(work func()) result {
	began := time.Now()
	work()
	return result{Seconds: time.Since(began).Seconds()}
}

// shortestCall times a call in batches that are long enough for the clock, by the rule in measure.py.
func shortestCall(call func()) result {
	const batchSeconds, patience = 1e-4, 50 * time.Millisecond
	call() // the first call also pays for touching its memory
	calls := 1 + int(batchSeconds/timed(call).Seconds)
	batch := func() {
		for range calls {
			call()
		}
	}
	began := time.Now()
	least := timed(batch).Seconds
	for time.Since(began) < patience {
		least = min(least, timed(batch).Seconds)
	}
	return result{Seconds: least / float64(calls)}
}
