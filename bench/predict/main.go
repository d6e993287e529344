// Command predict times batch prediction in the library, in onnxruntime and in
// scikit-learn, on the same networks and rows, on one thread.
//
//	NEWEL_PYTHON=python3 go run ./bench/predict
package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

//go:embed peers.py
var peers string

// A shape is a network to time, with one target.
type shape struct {
	unit                network.Kind
	isComplex           bool
	inputs, units, rows int
}

var shapes = []shape{
	{network.Tanh, false, 4, 5, 200_000},
	{network.Tanh, false, 8, 20, 100_000},
	{network.Tanh, false, 16, 200, 20_000},
	{network.Tanh, false, 8, 2000, 2000},
	{network.Tanh, false, 64, 2000, 2000},
	{network.Sigmoid, true, 4, 12, 50_000},
}

func main() {
	dir, err := os.MkdirTemp("", "newel-bench")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Inputs | Units | Newel, ns a row | One row alone, ns | onnxruntime | scikit-learn | onnxruntime in float32 |\n|---|---|---|---|---|---|---|")
	for _, s := range shapes {
		if err == nil {
			err = s.measure(dir)
		}
	}
	_ = os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
}

func (s shape) measure(dir string) error {
	description := testkit.Layer(s.unit, s.isComplex, s.inputs, s.units)
	// The library scales in any case. This spares the peers, which get the bare network.
	for i := range description.Features {
		description.Features[i].Scaling = spec.Scaling{Column: i, Scale: 1}
	}
	description.Outputs[0].Scaling = spec.Scaling{Scale: 1}
	var file bytes.Buffer
	if err := description.Write(&file); err != nil {
		return err
	}
	model, err := newel.Load(&file)
	if err != nil {
		return err
	}
	x, y := encode.RandomRows(description, s.rows), make([]float64, s.rows*model.OutputWidth())
	const repeats = 100
	alone := fastest(func() {
		for range repeats {
			_ = model.Predict(y[:model.OutputWidth()], x[:model.InputWidth()])
		}
	}) / repeats
	own := fastest(func() { err = model.Predict(y, x) })
	if err != nil {
		return err
	}
	times, err := timePeers(dir, model, x, y)
	if err != nil {
		return err
	}
	kind := string(s.unit)
	if s.isComplex {
		kind = "complex " + kind
	}
	fmt.Printf("| %d | %d %s | %.1f | %.0f |", s.inputs, s.units, kind, own/float64(s.rows), alone)
	for _, peer := range times {
		if math.IsNaN(peer) {
			fmt.Print(" |")
		} else {
			fmt.Printf(" %.1f (%.1fx) |", peer/float64(s.rows), peer/own)
		}
	}
	fmt.Println()
	return nil
}

// fastest returns the least time that f takes, in nanoseconds.
func fastest(f func()) float64 {
	least := time.Hour
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; {
		start := time.Now()
		f()
		least = min(least, time.Since(start))
	}
	return float64(least)
}

// timePeers returns the peers' times in nanoseconds. They check their results against y.
func timePeers(dir string, model *newel.Model, x, y []float64) (times [3]float64, err error) {
	for name, write := range map[string]func(io.Writer) error{
		"model.json":  model.Save,
		"double.onnx": func(w io.Writer) error { return export.Write(w, model, export.ONNX, export.Options{}) },
		"float.onnx":  func(w io.Writer) error { return export.Write(w, model, export.ONNX, export.Options{Float: true}) },
		"x":           func(w io.Writer) error { return binary.Write(w, binary.NativeEndian, x) },
		"y":           func(w io.Writer) error { return binary.Write(w, binary.NativeEndian, y) },
	} {
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return times, err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o666); err != nil {
			return times, err
		}
	}
	python := exec.Command(testkit.Python(), "-c", peers)
	python.Dir, python.Stderr, python.Env = dir, os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1")
	printed, err := python.Output()
	if err == nil {
		_, err = fmt.Sscan(string(printed), &times[0], &times[1], &times[2])
	}
	return times, err
}
