// Command accuracy scores the default method on public tables and on generated data.
// For each case it prints the error on new rows, the estimate of it, and the CPU time.
// A classifier has its log loss in place of the RMSE, and its AUC in place of the coverage.
//
//	go run ./bench/accuracy -data DIR [-faults DIR] [SUITE or CASE]...
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/newel-ml/newel/bench/internal/must"
)

var (
	dataDir       = flag.String("data", "", "the folder of public data sets")
	faultsDir     = flag.String("faults", "", "a folder of further cases, each NAME.csv with NAME_test.csv, or gzipped")
	tune          = flag.Bool("tune", false, "use other splits and seeds than the reported ones")
	share         = flag.Float64("share", 1, "run this share of each case's draws, and at least one")
	against       = flag.String("against", "", "compare with the output of an earlier run")
	saveDir       = flag.String("save", "", "write each draw here as CSV files, for bench/peers, and fit nothing")
	verbose       = flag.Bool("v", false, "print every staircase")
	showIntervals = flag.Bool("intervals", false, "print how the intervals vary, and how wide they are")
	method        = flag.String("method", "", "the method, if not the default")
	unit          = flag.String("unit", "", "the kind of unit, if the method is not to choose")
	maxParams     = flag.Int("max-params", 0, "the most parameters that a model may have")
	profile       = flag.String("profile", "", "write a CPU profile here, with each sample labelled by its case")
	threads       = flag.Int("threads", 1, "threads, or 0 for one per CPU")
)

// A suite is some cases of one kind. The wide benchmark is those that run unasked.
type suite struct {
	name  string
	wide  bool
	cases []benchCase
}

func main() {
	flag.Parse()
	if !runChosen() {
		fmt.Fprintln(os.Stderr, "no such suite or case; the public ones need -data")
		os.Exit(2)
	}
}

// runChosen runs the suites and cases that the arguments name, and reports whether there were any.
func runChosen() bool {
	if *profile != "" {
		must.Do(pprof.StartCPUProfile(must.Get(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	suites := []suite{
		{"tables", true, tables()}, {"classes", true, classes()}, {"labels", true, labels()},
		{"designs", true, designs()}, {"curves", true, curves()},
		{"faults", true, append(faults(), faultFiles()...)}, {"families", true, families()},
		{"gaps", false, gaps()},
		{"noise", false, noise()}, {"networks", false, networks()}, {"standard", false, standard()}, {"amplifiers", false, amplifiers()},
	}
	earlier, ran := readEarlier(*against), false
	fmt.Printf(lineFormat+"\n", "case", "draws", "RMSE", "est/RMSE", "cover95", "params", "CPU s", "")
	for _, s := range suites {
		var summaries []summary
		for _, c := range s.cases {
			if flag.NArg() == 0 && s.wide || slices.Contains(flag.Args(), s.name) || slices.Contains(flag.Args(), c.name) {
				ran = true
				if *saveDir != "" {
					c.save(filepath.Join(*saveDir, s.name))
					continue
				}
				pprof.Do(context.Background(), pprof.Labels("case", c.name), func(context.Context) { summaries = append(summaries, c.run()) })
				fmt.Println(summaries[len(summaries)-1].line(earlier))
			}
		}
		if len(summaries) > 1 {
			fmt.Println(total(strings.ToUpper(s.name), summaries).line(earlier))
		}
	}
	return ran
}
