package race

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// onLabels returns a race on rows of two classes, which take turns.
func onLabels(t *testing.T, count int) *racer {
	rows, random := network.NewRows(network.Real, 1, 1, count), rand.New(rand.NewPCG(1, 5))
	for row := range count {
		rows.X.Set(1, row, random.NormFloat64())
		rows.Y.Set(0, row, float64(row%2)-0.5)
	}
	s, err := New(search.Problem{
		Rows: rows, Total: count, Specimens: validate.Runs(count, count), MaxUnits: -1,
		Loss: loss.Loss{Shares: []float64{0.5}, Logits: true}, Pool: parallel.NewPool(1),
	})
	if err != nil {
		t.Fatal(err)
	}
	return s.(*racer)
}

// withMargins returns an entry of so many parameters, whose held-out logits favour the right class by some margins.
func (r *racer) withMargins(params int, margin func(row int) float64) (e entry) {
	held := r.plan.Held
	e.Blocks, e.OutOfFold, e.Loss = make([]network.Block, params), held.Y.Clone(), 1
	for i := range e.Blocks {
		e.Blocks[i] = network.Block{Kind: network.Constant, Out: []float64{0}}
	}
	for row, y := range held.Y.Row(0) {
		e.OutOfFold.Set(0, row, math.Copysign(1, y)*margin(row)-y)
	}
	e.Scores = r.Scores(e.OutOfFold, held)
	return e
}

func TestNextToNoLogLossIsNotWorthALargerModel(t *testing.T) {
	r := onLabels(t, 200)
	small, top := r.withMargins(2, func(int) float64 { return 9 }), r.withMargins(9, func(int) float64 { return 10 })
	if got := r.Params(r.smallest(&small, []entry{top}).Net); got != 2 {
		t.Errorf("it chose %d parameters", got)
	}
}
