package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
)

// A benchCase is a kind of data set, of which several are drawn.
type benchCase struct {
	name  string
	draws int
	draw  func(number int, random *rand.Rand) trial
	// pooled takes the RMSE over the test rows of all the draws.
	pooled bool
	// counts, unless nil, names what a draw's outcome should be counted as.
	counts func(outcome) []string
}

type trial struct {
	train, test newel.Data
	options     newel.Options
}

type outcome struct {
	*newel.Result
	test   newel.Score
	chosen newel.Stair
	// The test's RMSE, and the estimate of it. For a classifier they are of the log loss.
	rmse, estimate float64
}

// A summary has geometric means over draws, but for the sum of the seconds and the mean coverage. A classifier has its AUC in place of that.
type summary struct {
	name                            string
	draws                           int
	rmse, estimate, params, seconds float64
	intervals
	counts map[string]int
}

// trials draws the case's data sets in turn.
func (c benchCase) trials(yield func(trial) bool) {
	for number := range max(1, int(*share*float64(c.draws))) {
		if *tune {
			number = 999 - number
		}
		if !yield(c.draw(number, rand.New(rand.NewPCG(uint64(number), 1)))) {
			return
		}
	}
}

func (c benchCase) run() summary {
	var draws []summary
	isClassifier := false
	for t := range c.trials {
		began := cpuSeconds()
		o := t.run()
		s := summary{name: c.name, draws: 1, rmse: o.rmse, estimate: o.estimate, params: float64(o.chosen.Params), counts: map[string]int{},
			seconds:   cpuSeconds() - began,
			intervals: measureIntervals(o.Model, t.test)}
		isClassifier = o.test.ClassScore != nil
		if isClassifier && o.test.AUC != nil {
			s.coverage = *o.test.AUC
		}
		for _, label := range c.labels(o) {
			s.counts[label]++
		}
		draws = append(draws, s)
	}
	s := total(c.name, draws)
	if c.pooled {
		power := 2.0
		if isClassifier {
			power = 1
		}
		var errors, estimates float64
		for _, d := range draws {
			errors += math.Pow(d.rmse, power) / float64(len(draws))
			estimates += math.Pow(d.estimate, power) / float64(len(draws))
		}
		s.rmse, s.estimate = math.Pow(errors, 1/power), math.Pow(estimates, 1/power)
	}
	return s
}

func (c benchCase) labels(o outcome) (labels []string) {
	if o.estimate < o.rmse/2 {
		labels = append(labels, "estimate under half")
	}
	if strings.Contains(strings.Join(o.Notes, ""), "looks like noise") {
		labels = append(labels, "called noise")
	}
	if c.counts != nil {
		labels = append(labels, c.counts(o)...)
	}
	return labels
}

func (t trial) run() outcome {
	t.options.Threads, t.options.MaxParams = *threads, cmp.Or(*maxParams, t.options.MaxParams)
	t.options.Unit = cmp.Or(*unit, t.options.Unit)
	if *method != "" {
		t.options.Method = newel.Method(*method)
	}
	o := outcome{Result: must.Get(newel.Fit(context.Background(), t.train, t.options))}
	o.test = must.Get(o.Model.Evaluate(context.Background(), t.test, newel.EvaluateOptions{Threads: *threads}))[0]
	o.chosen = o.Stairs[slices.IndexFunc(o.Stairs, func(s newel.Stair) bool { return s.Units == o.Model.Units() })]
	o.rmse, o.estimate = o.test.RMSE, math.Sqrt(o.chosen.HeldOutMSE)
	if o.test.ClassScore != nil {
		o.rmse, o.estimate = o.test.LogLoss, o.chosen.HeldOutLogLoss
	}
	if *verbose {
		fmt.Printf("  %d units, test MSE %.3g, by %s; %s; %q\n   ", o.chosen.Units, o.test.MSE, o.Model.Spec().HeldOutBy, o.Model.Spec().Reason, o.Notes)
		tests := must.Get(o.Model.Evaluate(context.Background(), t.test, newel.EvaluateOptions{AllStairs: true, Threads: *threads}))
		for _, test := range tests {
			stair := o.Stairs[slices.IndexFunc(o.Stairs, func(s newel.Stair) bool { return s.Units == test.Units })]
			if test.ClassScore != nil {
				stair.TrainMSE, stair.HeldOutMSE, test.MSE = stair.TrainLogLoss, stair.HeldOutLogLoss, test.LogLoss
			}
			fmt.Printf(" %d=%.3g/%.3g/%.3g", stair.Units, stair.TrainMSE, stair.HeldOutMSE, test.MSE)
		}
		fmt.Println()
	}
	return o
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func total(name string, parts []summary) summary {
	s, covered := summary{name: name, rmse: 1, estimate: 1, params: 1, counts: map[string]int{}}, 0.0
	for _, p := range parts {
		power := 1 / float64(len(parts))
		s.rmse *= math.Pow(p.rmse, power)
		s.estimate *= math.Pow(p.estimate, power)
		s.params *= math.Pow(p.params, power)
		s.draws, s.seconds = s.draws+p.draws, s.seconds+p.seconds
		if !math.IsNaN(p.coverage) {
			s.coverage, covered = s.coverage+p.coverage, covered+1
			s.fifths = [2]float64{s.fifths[0] + p.fifths[0], s.fifths[1] + p.fifths[1]}
			s.width, s.outside = s.width+p.width, s.outside+math.Log(p.outside)
		}
		for label, count := range p.counts {
			s.counts[label] += count
		}
	}
	s.coverage, s.width, s.outside = s.coverage/covered, s.width/covered, math.Exp(s.outside/covered)
	s.fifths = [2]float64{s.fifths[0] / covered, s.fifths[1] / covered}
	return s
}

const lineFormat = "%-16v %5v %10v %8v %7v %6v %7v  %v"

func (s summary) line(earlier map[string]summary) string {
	var remarks []string
	for label, count := range s.counts {
		remarks = append(remarks, fmt.Sprintf("%s: %d", label, count))
	}
	slices.Sort(remarks)
	if *showIntervals && s.width > 0 {
		remarks = append(remarks, fmt.Sprintf("fifths %.3f to %.3f, width x%.3f, outside x%.3g", s.fifths[0], s.fifths[1], s.width, s.outside))
	}
	if before, ok := earlier[s.name]; ok {
		remarks = slices.Insert(remarks, 0, fmt.Sprintf("RMSE x%.3f, CPU x%.2f", s.rmse/before.rmse, s.seconds/before.seconds))
	}
	f := fmt.Sprintf
	return f(lineFormat, s.name, s.draws, f("%.4g", s.rmse), f("%.2f", s.estimate/s.rmse), f("%.3f", s.coverage),
		f("%.0f", s.params), f("%.2f", s.seconds), strings.Join(remarks, "; "))
}

func readEarlier(path string) map[string]summary {
	earlier := map[string]summary{}
	if path == "" {
		return earlier
	}
	for line := range strings.Lines(string(must.Get(os.ReadFile(path)))) {
		var s summary
		if _, err := fmt.Sscan(line, &s.name, &s.draws, &s.rmse, &s.estimate, &s.coverage, &s.params, &s.seconds); err == nil {
			earlier[s.name] = s
		}
	}
	return earlier
}
