package predict

import (
	"cmp"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
)

// Batch sets predictions from a batch's inputs. Each thread reads a chunk
// into raw planes, and predicts them and shows them to look, with the place of their first row, while they are in its cache.
func (p *Predictor) Batch(pool *parallel.Pool, predictions simd.Mat, batch *intake.Batch, look func(from int, raw simd.Mat)) error {
	return cmp.Or(parallel.Map(pool, (batch.Rows+ChunkRows-1)/ChunkRows, func(i int) error {
		from, count := i*ChunkRows, min(ChunkRows, batch.Rows-i*ChunkRows)
		w := p.workspaces.Get().(*workspace)
		defer p.workspaces.Put(w)
		w.raw = w.raw.Reuse(p.InputWidth(), count)
		columns := make([]dataset.Column, len(batch.Inputs))
		for i := range columns {
			columns[i] = batch.Inputs[i].Slice(from, from+count)
		}
		if err := p.Coder.Inputs.Read(w.raw, columns, func(row int) string { return batch.Place(from + row) }); err != nil {
			return err
		}
		p.average((*Predictor).predictChunk, w, predictions.ColRange(from, count), w.raw)
		look(from, w.raw)
		return nil
	})...)
}

// Overflows lists the rows whose prediction is not finite.
func Overflows(predictions simd.Mat) (rows []int) {
	if network.Finite(predictions.SumSquares()) {
		return nil
	}
	for row := range predictions.Cols {
		if !network.Finite(predictions.ColRange(row, 1).SumSquares()) {
			rows = append(rows, row)
		}
	}
	return rows
}
