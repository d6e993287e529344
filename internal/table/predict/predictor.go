// Package predict runs a stair of a model on rows: its predictions, their derivatives and intervals, and the inputs' importance.
package predict

import (
	"fmt"
	"sync"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// A Predictor is one stair of a model, compiled. It is immutable, and safe for concurrent use.
type Predictor struct {
	// Spec is the whole model. Its Chosen is Stair.
	Spec  *spec.Model
	Stair *spec.Stair
	// Coder encodes only the features that the stair reads, so it does not number them as Spec does.
	Coder   *encode.Coder
	outputs []spec.Output
	// sum compiles the blocks on first use, which a model that is only shown or saved never has.
	sum func() *network.Sum
	// draws is nil unless a row with an unseen level is averaged over some.
	draws []spec.Draw
	// workspaces let predictions run without allocating.
	workspaces sync.Pool
}

// ChunkRows is how many rows are encoded, summed and decoded together, while they are in cache.
const ChunkRows = 240

// A workspace is the memory for predicting one chunk.
type workspace struct {
	raw, features, sums, results simd.Mat
	scratch                      network.Scratch
	// Only derivatives need these.
	predictions, gradients, slopes simd.Mat
	// Only intervals need these, and the predictions.
	coordinates, points, doubts simd.Mat
	// Only rows with an unseen level need these.
	unseen            []int
	drawn, part, mean simd.Mat
}

// New uses a stair, which must exist, of a checked description.
func New(description *spec.Model, units int) *Predictor {
	shared := *description
	if units != shared.Chosen {
		shared.Chosen, shared.Reason = units, "that size was asked for"
	}
	p := &Predictor{Spec: &shared, Stair: shared.Stair(units), Coder: encode.NewCoder(&shared)}
	blocks := p.blocks()
	p.outputs = shared.OutputsOf(p.Stair)
	p.Coder = p.Coder.Narrow(blocks).WithOutputs(p.outputs)
	p.sum = sync.OnceValue(func() *network.Sum { return network.Compile(p.Coder.Field, len(shared.Outputs), blocks) })
	p.draws = shared.Draws(p.Stair)
	p.workspaces.New = func() any { return new(workspace) }
	return p
}

func (p *Predictor) blocks() []network.Block {
	blocks := make([]network.Block, len(p.Stair.Bases))
	for i, place := range p.Stair.Bases {
		b := p.Spec.Bases[place]
		blocks[i].Basis = network.Basis{Kind: network.Kind(b.Kind), Reads: b.Reads, Power: b.Power, Weights: b.Weights}
		blocks[i].Out = p.Spec.Out(p.Stair, i)
	}
	return blocks
}

// InputWidth returns the float64s in a row of inputs.
func (p *Predictor) InputWidth() int { return p.Coder.Inputs.Width() }

// OutputWidth returns the float64s in a row of predictions.
func (p *Predictor) OutputWidth() int { return p.Coder.OutputWidth() }

// Rows sets rows of predictions from rows of a table's inputs.
func (p *Predictor) Rows(y, x []float64) error {
	// The cache has room for more rows of a narrow model, whose time goes largely on calls.
	const narrow = 8
	chunk := ChunkRows
	if max(p.Coder.Features(), p.OutputWidth()) <= narrow {
		chunk *= 3
	}
	return p.mapRows(y, x, p.OutputWidth(), chunk, func(w *workspace, results, raw simd.Mat) {
		p.average((*Predictor).predictChunk, w, results, raw)
	})
}

// mapRows checks rows of inputs, and has compute turn their planes into those of rows of results, a chunk at a time.
func (p *Predictor) mapRows(y, x []float64, out, chunk int, compute func(w *workspace, results, raw simd.Mat)) error {
	in := p.InputWidth()
	rows := len(x) / in
	if len(x) != rows*in || len(y) != rows*out {
		return fmt.Errorf("the model takes rows of %d values and gives rows of %d, but was passed %d and room for %d",
			in, out, len(x), len(y))
	}
	w := p.workspaces.Get().(*workspace)
	defer p.workspaces.Put(w)
	for from := 0; from < rows; from += chunk {
		count := min(chunk, rows-from)
		w.raw, w.results = w.raw.Reuse(in, count), w.results.Reuse(out, count)
		if row, err := p.Coder.Inputs.ReadRows(w.raw, x[from*in:][:count*in]); err != nil {
			return fmt.Errorf("row %d: %w", from+row+1, err)
		}
		compute(w, w.results, w.raw)
		simd.Transpose(simd.Dense(count, out, y[from*out:]), w.results)
	}
	return nil
}

// Planes sets predictions from raw planes of any length. A signal's have its history before them, and its latency after.
func (p *Predictor) Planes(predictions, raw simd.Mat) {
	w := p.workspaces.Get().(*workspace)
	defer p.workspaces.Put(w)
	margins := raw.Cols - predictions.Cols
	for from := 0; from < predictions.Cols; from += ChunkRows {
		count := min(ChunkRows, predictions.Cols-from)
		p.average((*Predictor).predictChunk, w, predictions.ColRange(from, count), raw.ColRange(from, count+margins))
	}
}

func (p *Predictor) predictChunk(w *workspace, predictions, raw simd.Mat) {
	f := p.Coder.Field
	w.features = w.features.Reuse(f.Len(1+p.Coder.Features()), predictions.Cols)
	w.sums = w.sums.Reuse(f.Len(len(p.Spec.Outputs)), predictions.Cols)
	p.Coder.Encode(w.features, raw)
	p.sum().Evaluate(w.sums, w.features, &w.scratch)
	p.Coder.Decode(predictions, w.sums)
}
