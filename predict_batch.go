package newel

import (
	"cmp"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
)

// predictBatch sets predictions from a batch's inputs. Each thread reads a chunk
// into raw planes, and shows them to look and predicts them while they are in its cache.
func (m *Model) predictBatch(pool *parallel.Pool, predictions simd.Mat, batch *intake.Batch, look func(raw simd.Mat)) error {
	return cmp.Or(parallel.Map(pool, (batch.Rows+chunkRows-1)/chunkRows, func(i int) error {
		from, count := i*chunkRows, min(chunkRows, batch.Rows-i*chunkRows)
		w := m.workspaces.Get().(*workspace)
		defer m.workspaces.Put(w)
		w.raw = w.raw.Reuse(m.InputWidth(), count)
		columns := make([]dataset.Column, len(batch.Inputs))
		for i := range columns {
			columns[i] = batch.Inputs[i].Slice(from, from+count)
		}
		if err := m.coder.Inputs.Read(w.raw, columns, func(row int) string { return batch.Place(from + row) }); err != nil {
			return err
		}
		look(w.raw)
		m.predictChunk(w, predictions.ColRange(from, count), w.raw)
		return nil
	})...)
}

// overflows lists the rows whose prediction is not finite.
func overflows(predictions simd.Mat) (rows []int) {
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

// winner returns the first class with the highest score.
func winner(scores simd.Mat, row int) int {
	best := 0
	for k := range scores.Rows {
		if scores.At(k, row) > scores.At(best, row) {
			best = k
		}
	}
	return best
}
