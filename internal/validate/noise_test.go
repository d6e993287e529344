package validate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// With one input, the F-test is Student's test of the correlation.
func TestATrendIsFoundWhereStudentsTestFindsOne(t *testing.T) {
	const rows = 100
	found := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 5))
		x := drawn(rows, func(int) float64 { return random.NormFloat64() })
		y := drawn(rows, func(i int) float64 { return 0.3*x[i] + random.NormFloat64() })
		r := stat.Correlation(x, y, nil)
		p := 2 * distuv.StudentsT{Sigma: 1, Nu: rows - 2}.Survival(math.Abs(r)*math.Sqrt((rows-2)/(1-r*r)))
		if got := planFor(table(x, y), Known{}).trend(); got != (p < 0.004) {
			t.Errorf("seed %d: found %v at p = %g", seed, got, p)
		} else if got {
			found++
		}
	}
	if found < 50 || found > 150 {
		t.Errorf("found %d of 200, so the draws test only one side", found)
	}
}

func TestAPatternIsFoundBesideAFarValueAndSeldomInNoise(t *testing.T) {
	falseAlarms := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 6))
		x, noise := drawn(100, func(int) float64 { return random.Float64() }), drawn(100, func(int) float64 { return random.NormFloat64() })
		if planFor(table(x, noise), Known{}).HasPattern() {
			falseAlarms++
		}
		y := drawn(100, func(i int) float64 { return math.Sin(30*x[i]) + 0.2*noise[i] })
		if y[0] = 1e6; !planFor(table(x, y), Known{}).HasPattern() {
			t.Errorf("seed %d: no pattern found", seed)
		}
	}
	if falseAlarms > 4 {
		t.Errorf("%d false alarms in 200", falseAlarms)
	}
}
