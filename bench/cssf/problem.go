package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/restart"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/papers"
)

// A problem is one of the paper's data sets.
type problem struct {
	sample string
	// units is the size that the data needs, and climb the size at which timed fits end.
	units, climb int
	columns      []dataset.Column
	rows         network.Rows
}

func (p *problem) draw() error {
	sample, err := papers.FindSample(p.sample)
	if err != nil {
		return err
	}
	p.columns = sample.Train(*seed)
	inputs := len(p.columns) - 1
	p.rows = network.NewRows(network.Complex, inputs, 1, p.columns[0].Len())
	for k, c := range p.columns {
		planes := p.rows.Y
		if k < inputs {
			planes = network.Complex.Planes(p.rows.X, 1+k, 1)
		}
		copy(planes.Row(0), c.Re)
		copy(planes.Row(1), c.Im)
	}
	return nil
}

// start returns the first weights that the method bfgs draws for a restart.
func (p *problem) start(units, i int) []float64 {
	return restart.Start(&search.Problem{Rows: p.rows, Unit: network.Sigmoid}, units, i, 1)
}

func (p *problem) fit(options newel.Options) (model *newel.Model, seconds float64, err error) {
	table, err := dataset.NewTable(p.sample, p.columns...)
	if err != nil {
		return nil, 0, err
	}
	options.NoScale, options.MaxUnits = true, &p.climb
	began := time.Now()
	result, err := newel.Fit(context.Background(), newel.Data{Source: table}, options)
	if err != nil {
		return nil, 0, err
	}
	return result.Model, time.Since(began).Seconds(), nil
}

// An answer is what a peer measured.
type answer struct {
	Seconds  float64
	Steps    int
	Gradient []float64
}

// ask runs one of the Python peers on one thread. job.py describes what it is sent.
func (p *problem) ask(python, script, task string, starts [][]float64) (a answer, err error) {
	var planes [][]float64
	for _, c := range p.columns {
		planes = append(planes, c.Re, c.Im)
	}
	job, err := json.Marshal(map[string]any{"task": task, "planes": planes, "starts": starts})
	if err != nil {
		return a, err
	}
	peer := exec.CommandContext(context.Background(), python, "-B", "bench/cssf/"+script+".py")
	peer.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	peer.Stdin, peer.Stderr = bytes.NewReader(job), os.Stderr
	output, err := peer.Output()
	if err != nil {
		return a, fmt.Errorf("%s: %w; run from the top of the repository, and see -help", peer, err)
	}
	return a, json.Unmarshal(output, &a)
}

func agree(a, b []float64) bool {
	return len(a) == len(b) && floats.Distance(a, b, 2) <= 1e-9*floats.Norm(b, 2)
}
