package validate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
)

func TestChoose(t *testing.T) {
	const rows = 400
	random := rand.New(rand.NewPCG(7, 7))
	noise := func() []float64 { return drawn(rows, func(int) float64 { return random.NormFloat64() }) }
	plan := NewPlan(table(noise(), noise()), network.NewRows(network.Real, 1, 1, rows), Runs(rows, rows), Limits{}, random)
	fit := func(params, train, heldOut float64) Candidate {
		// Alternate rows differ, so that the standard error of a difference is about 5% of the loss.
		scores := drawn(rows, func(i int) float64 { return heldOut * (0.5 + float64((i+int(params))%2)) })
		return Candidate{Constant: params == 1, Params: params, Loss: train, Scores: scores}
	}
	withPoles := func(c Candidate) Candidate { c.Poles = true; return c }
	mean := fit(1, 100, 100)
	for name, c := range map[string]struct {
		candidates []Candidate
		want       int
	}{
		"a clear gain":                      {[]Candidate{mean, fit(4, 10, 10), fit(7, 1, 1)}, 2},
		"an overfit":                        {[]Candidate{mean, fit(4, 1, 1), fit(7, 0.1, 3)}, 1},
		"a gain that only training shows":   {[]Candidate{mean, fit(4, 1, 1), fit(7, 0.5, 1.02)}, 2},
		"a gain that only the folds show":   {[]Candidate{mean, fit(4, 1, 1.5), fit(7, 0.99, 1)}, 1},
		"a small gain":                      {[]Candidate{mean, fit(4, 1, 1), fit(14, 0.87, 1)}, 2},
		"the same gain from poles":          {[]Candidate{mean, withPoles(fit(4, 1, 1)), withPoles(fit(14, 0.87, 1))}, 1},
		"an exact fit":                      {[]Candidate{mean, fit(4, 1e-14, 1), fit(7, 1e-20, 0.1)}, 1},
		"an overflow":                       {[]Candidate{mean, fit(4, 1, 1), {Params: 7, Loss: 0.1}}, 1},
		"a little better than noise's mean": {[]Candidate{mean, fit(4, 50, 95)}, 0},
		"nothing held out":                  {[]Candidate{{Params: 1, Loss: 9}, {Params: 4, Loss: 1}}, 0},
	} {
		if got := plan.Choose(c.candidates, Rule{Values: rows, Exact: 1e-12}).Chosen; got != c.want {
			t.Errorf("%s: chose %d, want %d", name, got, c.want)
		}
	}
	// After the price of its parameters, the larger gains half of the margin.
	slight := []Candidate{mean, fit(4, 1, 1), fit(6, 0.985, 1)}
	for finest, want := range map[bool]int{false: 1, true: 2} {
		if got := plan.Choose(slight, Rule{Values: rows, Finest: finest}).Chosen; got != want {
			t.Errorf("a slight gain, with Finest %v: chose %d, want %d", finest, got, want)
		}
	}
}

// The rows of a sweep's one inner value all err together, however many they are.
func TestOneHeldOutValueCannotRefuteACloserFit(t *testing.T) {
	setting := drawn(300, func(i int) float64 { return float64(i / 100) })
	plan := planFor(table(drawn(300, func(i int) float64 { return float64(i % 100) }), setting, setting), Known{})
	fit := func(params, train, heldOut float64) Candidate {
		return Candidate{Params: params, Loss: train, Scores: slices.Repeat([]float64{heldOut}, plan.Held.Len())}
	}
	if got := plan.Choose([]Candidate{fit(4, 1, 1), fit(20, 1e-3, 3)}, Rule{Values: 300}).Chosen; got != 1 {
		t.Errorf("chose %d, want the closer fit", got)
	}
}

func TestSmallestTakesTheFirstWithinOnePercentOfTheLowestRMSE(t *testing.T) {
	plan, rule := &Plan{}, Rule{Values: 100, Exact: 1e-13}
	held := func(rmse float64) Candidate { return Candidate{Loss: 0.5, Params: 10, Scores: []float64{rmse * rmse}} }
	memorised, exact := held(2), held(2)
	memorised.Loss, memorised.Params, exact.Loss = 0, 90, 0
	for want, candidates := range [][]Candidate{
		{{}, {}},
		{held(1.011), held(1.009), held(1), held(1.005)},
		{held(3), memorised, held(1)},
		{held(3), held(2), {}, exact, held(1)},
	} {
		if got := plan.Smallest(candidates, rule); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
