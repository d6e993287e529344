package race

import (
	"testing"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/validate"
)

func TestAFoldThatLagsIsStoodForByItsNetThatFitsAsWell(t *testing.T) {
	f := family{Unit: network.Tanh}
	rows := &sample{Data: f.data(loss.Loss{}, network.NewRows(network.Real, 1, 1, 10))}
	r := &racer{members: 1, plan: new(validate.Plan), samples: map[family][]*sample{f: {rows, rows}}}
	ladderOf := func(squares ...float64) (l ladder) {
		for _, s := range squares {
			l.Optima = append(l.Optima, halving.Optimum{Net: varpro.Net{Squares: s}})
		}
		return l
	}
	s := &staircase{Family: f, Ladders: []ladder{ladderOf(100, 50, 1, 0.9, 0.8), ladderOf(100, 80, 30, 20, 1.05)}}
	// No net of the fold's is like the model's of one unit, so there its own stands.
	for at, want := range []float64{100, 80, 1.05, 1.05, 1.05} {
		if got := r.climber(t.Context(), s, 1).standIn(at).Squares; got != want {
			t.Errorf("stair %d: the net with %g stands for it, want %g", at, got, want)
		}
	}
}
