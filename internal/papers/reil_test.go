package papers

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestREILsExamplesEndWhereThePaperSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	first, second := expand(patterns(zurada().Train(0)), random), expand(patterns(mapping().Train(1)), random)
	if nodes := len(first.mse) - 1; nodes != 6 || math.Abs(first.lastWorst()-0.001) > 1e-9 {
		t.Errorf("example 1 ends at %d nodes, with a maximum error of %g", nodes, first.lastWorst())
	}
	if nodes := len(second.mse) - 1; nodes != 41 || second.lastWorst() > 1e-9 {
		t.Errorf("example 2 ends at %d nodes, with a maximum error of %g", nodes, second.lastWorst())
	}
}

func TestBackPropagationFollowsTheGradient(t *testing.T) {
	const rate, step = 1e-3, 1e-6
	start := func() *perceptron { return newPerceptron(patterns(zurada().Train(0)), 4, rand.New(rand.NewPCG(1, 0))) }
	weights := func(p *perceptron) [][]float64 { return [][]float64{p.first.Data, p.second.Data} }
	moved := start()
	moved.backPropagate(1, rate)
	for layer, before := range weights(start()) {
		for i := range before {
			loss := func(change float64) float64 {
				p := start()
				weights(p)[layer][i] += change
				p.forward()
				p.outputs.AddScaled(-1, p.rows.Y)
				return p.outputs.SumSquares() / 2
			}
			if got, want := (before[i]-weights(moved)[layer][i])/rate, (loss(step)-loss(-step))/(2*step); math.Abs(got-want) > 1e-7 {
				t.Errorf("layer %d, weight %d: the gradient is %g, want %g", layer, i, got, want)
			}
		}
	}
}

func TestLSBImprovesOnItsFirstPass(t *testing.T) {
	c := newPerceptron(patterns(mapping().Train(1)), 6, rand.New(rand.NewPCG(1, 0))).leastSquaresBack(5)
	if best := slices.Min(c.mse[1:]); best > c.mse[0]/2 {
		t.Errorf("the MSE goes %v", c.mse)
	}
}

func TestREILsReportHasTableOneBesideThePapers(t *testing.T) {
	r := &report{dir: t.TempDir()}
	reproduceMapping(&Options{Seed: 1}, r)
	if text := r.text.String(); r.err != nil || !strings.Contains(text, "among the runs in 7 of 7 rows") || !strings.Contains(text, "| 0.000746 ") {
		t.Errorf("got %v and\n%s", r.err, text)
	}
}
