package predict

import (
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A computation sets planes of results from raw planes of inputs.
type computation func(p *Predictor, w *workspace, results, raw simd.Mat)

// average runs a computation on a chunk. A row that has an unseen level gets the mean of its results over the stair's draws.
func (p *Predictor) average(compute computation, w *workspace, results, raw simd.Mat) {
	compute(p, w, results, raw)
	if p.draws == nil {
		return
	}
	w.unseen = p.Coder.Inputs.AppendUnseen(w.unseen[:0], raw)
	if len(w.unseen) == 0 {
		return
	}
	w.drawn = w.drawn.Reuse(raw.Rows, len(w.unseen))
	w.part, w.mean = w.part.Reuse(results.Rows, len(w.unseen)), w.mean.Reuse(results.Rows, len(w.unseen))
	for i, row := range w.unseen {
		w.drawn.ColRange(i, 1).Copy(raw.ColRange(row, 1))
	}
	w.mean.Clear()
	for _, draw := range p.draws {
		p.Coder.Inputs.StandIn(w.drawn, draw.Levels)
		compute(p, w, w.part, w.drawn)
		w.mean.AddScaled(draw.Weight, w.part)
	}
	for i, row := range w.unseen {
		results.ColRange(row, 1).Copy(w.mean.ColRange(i, 1))
	}
}
