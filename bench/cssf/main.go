// Command cssf times C-SSF's parts beside NumPy, PyTorch and SciPy, and prints the ratios.
// Times on one thread are CPU times; those that compare threads are by the clock.
//
//	go run ./bench/cssf [-python PATH] [-torch PATH] [gradient] [bfgs] [threads]
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"strconv"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/papers"
)

var (
	python   = flag.String("python", "python3", "a Python with NumPy and SciPy")
	torch    = flag.String("torch", "python3", "a Python with PyTorch")
	restarts = flag.Int("restarts", 5, "BFGS restarts at each size")
	seed     = flag.Uint64("seed", 1, "the draw of the data")
)

var benchmarks = map[string]func(*problem) error{"gradient": gradient, "bfgs": bfgs, "threads": threads}

func main() {
	log.SetFlags(0)
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"gradient", "bfgs", "threads"}
	}
	for _, name := range names {
		if benchmarks[name] == nil {
			log.Fatalf("unknown benchmark %q: choose from gradient, bfgs, threads", name)
		}
		for _, p := range []*problem{{sample: "teacher", units: 4, climb: 4}, {sample: "spirals", units: 12, climb: 6}} {
			if err := p.draw(); err != nil {
				log.Fatal(err)
			}
			if err := benchmarks[name](p); err != nil {
				log.Fatal(err)
			}
		}
	}
}

// gradient times the loss and gradient on one thread, at the size that the data needs.
func gradient(p *problem) error {
	theta := p.start(p.units, 0)
	objective := network.NewObjective(context.Background(), p.rows.Layout(network.Sigmoid, p.units), p.rows)
	grad := make([]float64, len(theta))
	// As in the peers: the best of several rounds.
	const rounds, calls = 15, 200
	ours := math.Inf(1)
	for range rounds {
		began := papers.CPUTime()
		for range calls {
			objective.Gradient(theta, grad)
		}
		ours = min(ours, (papers.CPUTime()-began).Seconds()/calls)
	}
	fmt.Printf("Loss and gradient, %s, J = %d\n  Newel    %7.1f us\n", p.sample, p.units, 1e6*ours)
	for _, peer := range []struct{ name, python, script string }{{"NumPy", *python, "numpy_peer"}, {"PyTorch", *torch, "torch_peer"}} {
		answer, err := p.ask(peer.python, peer.script, "gradient", [][]float64{theta})
		if err != nil {
			return err
		}
		if !agree(answer.Gradient, grad) {
			return fmt.Errorf("%s's gradient is not Newel's", peer.name)
		}
		fmt.Printf("  %-8s %7.1f us  %5.1fx\n", peer.name, 1e6*answer.Seconds, answer.Seconds/ours)
	}
	return nil
}

// bfgs times the whole of the method bfgs on one thread, and SciPy from the same starts.
func bfgs(p *problem) error {
	steps := 0
	options := newel.Options{Method: newel.BFGS, Threads: 1, Settings: map[string]string{"restarts": strconv.Itoa(*restarts)}}
	options.Monitor.Search = func(a newel.Attempt) { steps += a.Steps }
	began := papers.CPUTime()
	if _, _, err := p.fit(options); err != nil {
		return err
	}
	ours := (papers.CPUTime() - began).Seconds()
	var starts [][]float64
	for units := 1; units <= p.climb; units++ {
		for i := range *restarts {
			starts = append(starts, p.start(units, i))
		}
	}
	scipy, err := p.ask(*python, "numpy_peer", "bfgs", starts)
	if err != nil {
		return err
	}
	ratio := scipy.Seconds / ours
	fmt.Printf("BFGS, %s, %d restarts at each J up to %d\n  Newel    %7.2f s %7d steps\n", p.sample, *restarts, p.climb, ours, steps)
	fmt.Printf("  SciPy    %7.2f s %7d steps  %5.1fx, or %.1fx a step\n", scipy.Seconds, scipy.Steps, ratio, ratio*float64(steps)/float64(scipy.Steps))
	return nil
}

// threads times C-SSF 1.3 at several thread counts, and checks that the model files are the same.
func threads(p *problem) error {
	fmt.Printf("C-SSF 1.3, %s, up to J = %d\n", p.sample, p.climb)
	var first []byte
	var alone float64
	for _, n := range []int{1, 2, 5} {
		began := papers.CPUTime()
		model, seconds, err := p.fit(newel.Options{Method: newel.SSF, Threads: n})
		if err != nil {
			return err
		}
		var file bytes.Buffer
		if err := model.Save(&file); err != nil {
			return err
		}
		if n == 1 {
			first, alone = file.Bytes(), seconds
		}
		if !bytes.Equal(file.Bytes(), first) {
			return fmt.Errorf("%d threads gave another model file than 1", n)
		}
		fmt.Printf("  threads %d %6.2f s  %5.2fx  (%.2f CPU s)\n", n, seconds, alone/seconds, (papers.CPUTime() - began).Seconds())
	}
	return nil
}
