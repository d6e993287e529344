package newel_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/spec"
)

func boundsAt(t *testing.T, model *newel.Model, x ...float64) []float64 {
	t.Helper()
	bounds := make([]float64, len(x)/model.InputWidth()*2*len(model.Spec().Targets))
	if err := model.Intervals(bounds, x, 0.95); err != nil {
		t.Fatal(err)
	}
	return bounds
}

func widthAt(t *testing.T, model *newel.Model, x ...float64) float64 {
	t.Helper()
	bounds := boundsAt(t, model, x...)
	return bounds[1] - bounds[0]
}

func uniforms(random *rand.Rand, rows int) []float64 {
	return drawn(rows, func(int) float64 { return random.Float64() })
}

func TestAnIntervalFollowsTheNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 34))
	sigma := func(a float64) float64 { return 0.05 + 0.5*a*a }
	a, b := uniforms(random, 1000), uniforms(random, 1000)
	y := dataset.Reals("y", drawn(1000, func(i int) float64 { return 3*b[i] + sigma(a[i])*random.NormFloat64() }))
	z := dataset.Complexes("z", drawn(1000, func(i int) complex128 {
		return complex(b[i], -2*b[i]) + complex(sigma(b[i])*random.NormFloat64(), sigma(b[i])*random.NormFloat64())
	}))
	data := tableData(t, dataset.Reals("a", a), dataset.Reals("b", b), y, z)
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		options.Targets, options.MaxUnits = []string{"y", "z"}, new(4)
		model := fitModel(t, data, options)
		for _, at := range []float64{0.15, 0.5, 0.85} {
			bounds := boundsAt(t, model, at, 1-at)
			ofReal, ofComplex := (bounds[1]-bounds[0])/(2*1.96*sigma(at)), bounds[3]/(2.448*sigma(1-at))
			if math.Abs(ofReal-1) > 0.2 || math.Abs(ofComplex-1) > 0.2 || bounds[2] != 0 {
				t.Errorf("at %g the intervals are %.2f and %.2f times the true ones", at, ofReal, ofComplex)
			}
		}
		bounds, x := make([]float64, 4), []float64{0.5, 0.5}
		if count := testing.AllocsPerRun(20, func() { _ = model.Intervals(bounds, x, 0.9) }); count >= 1 {
			t.Errorf("it allocates %g times", count)
		}
	})
}

func TestEvenNoiseGetsOneWidth(t *testing.T) {
	varied := 0
	for seed := range uint64(10) {
		model := fitModel(t, inCube(t, seed, 300, 5, 0.3, func(x []float64) float64 { return x[0] }), newel.Options{Units: new(0)})
		if math.Abs(widthAt(t, model, 0.3, 0.6, 0.4, 0.5, 0.5)/(2*check(model.Interval(0.95))(t)[0])-1) > 1e-12 {
			varied++
		}
	}
	if varied > 1 {
		t.Errorf("%d of 10 fits found a pattern in even noise", varied)
	}
}

func TestAnIntervalWidensAwayFromTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 35))
	x := drawn(200, func(row int) float64 { return random.Float64() + float64(row%2*3) })
	y := drawn(200, func(row int) float64 { return math.Sin(4*x[row]) + 0.02*random.NormFloat64() })
	model := fitModel(t, tableData(t, dataset.Reals("x", x), dataset.Reals("y", y)), newel.Options{Unit: "kernel"})
	inside := widthAt(t, model, 0.5)
	for _, at := range []float64{-1, 2, 5} {
		bounds := boundsAt(t, model, at)
		if truth := math.Sin(4 * at); bounds[1]-bounds[0] < 10*inside || truth < bounds[0] || truth > bounds[1] {
			t.Errorf("at %g the interval is %v, and among the rows %g wide", at, bounds, inside)
		}
	}
	for _, at := range []float64{slices.Min(x), 0.99, 3.01, slices.Max(x)} {
		if got := widthAt(t, model, at); got > 1.5*inside {
			t.Errorf("at %g it is %g wide, and in the middle %g", at, got, inside)
		}
	}
	if far := widthAt(t, model, 1e100); !(far < 100) {
		t.Errorf("far away it is %g wide", far)
	}
}

// A long tail has rows far from any other, and more will come.
func TestTheTailOfAnInputIsNotFar(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 36))
	draw := func(rows int) []float64 {
		return drawn(4*rows, func(int) float64 { return random.NormFloat64() / math.Sqrt(random.ExpFloat64()+random.ExpFloat64()) })
	}
	excess := 0.0
	for range 10 {
		x := slices.Collect(slices.Chunk(draw(80), 4))
		y := drawn(80, func(i int) []float64 { return []float64{x[i][0] + x[i][1] + 0.1*random.NormFloat64()} })
		model, bounds := fitModel(t, check(newel.FromRows(x, y))(t), newel.Options{Units: new(0), Ridge: new(0.0)}), []float64(nil)
		bounds = boundsAt(t, model, draw(200)...)
		for row := range 200 {
			if bounds[2*row+1]-bounds[2*row] > 1.1*2*check(model.Interval(0.95))(t)[0] {
				excess += 1.0 / 2000
			}
		}
	}
	if excess > 0.028 {
		t.Errorf("%.1f%% of rows like the training ones get a wider interval", 100*excess)
	}
}

func TestAnInputThatSeemsIdleStillHasARange(t *testing.T) {
	model := fitModel(t, inCube(t, 7, 100, 2, 0.01, func(x []float64) float64 { return x[0] }), newel.Options{Units: new(0)})
	if inside, outside := widthAt(t, model, 0.5, 0.5), widthAt(t, model, 0.5, 5); outside < 10*inside {
		t.Errorf("widths of %g and %g", inside, outside)
	}
}

func TestAnIntervalGoesThroughTheLink(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 37))
	x := uniforms(random, 400)
	y := drawn(400, func(row int) float64 { return math.Exp(12*x[row] + 0.5*random.NormFloat64()) })
	model := fitModel(t, tableData(t, dataset.Reals("x", x), dataset.Reals("y", y)), newel.Options{MaxUnits: new(2)})
	model = check(newel.Load(bytes.NewReader(saved(t, model))))(t)
	for _, at := range []float64{0.1, 0.9} {
		bounds := boundsAt(t, model, at)
		if low, high := math.Log(bounds[0])-12*at, math.Log(bounds[1])-12*at; math.Abs(low+0.98) > 0.25 || math.Abs(high-0.98) > 0.25 {
			t.Errorf("at %g the logarithm's interval is from %.2f to %.2f about the truth", at, low, high)
		}
	}
}

func TestAGapOrAnUnseenLevelWidensTheInterval(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 38))
	x, levels := normals(random, 600), drawn(600, func(row int) string { return string(rune('a' + row%6)) })
	y := drawn(600, func(row int) float64 { return x[row] + float64(row%6)/2 + 0.1*random.NormFloat64() })
	for row := 0; row < 600; row += 5 {
		x[row] = math.NaN()
	}
	model := fitModel(t, tableData(t, dataset.Reals("x", x), dataset.Texts("kind", levels), dataset.Reals("y", y)), newel.Options{MaxUnits: new(2)})
	known, gap, unseen := widthAt(t, model, 0, 2), widthAt(t, model, math.NaN(), 2), widthAt(t, model, 0, spec.UnseenLevel)
	// The noise has a deviation of 0.1, the input of 1, and the levels of 0.85.
	if known > 0.7 || math.Abs(gap/3.9-1) > 0.3 || math.Abs(unseen/3.9-1) > 0.3 {
		t.Errorf("widths of %g, %g with a gap, and %g at an unseen level", known, gap, unseen)
	}
}

func TestAStreamGivesEachRowItsInterval(t *testing.T) {
	data := inCube(t, 6, 200, 1, 0.1, func(x []float64) float64 { return x[0] })
	model := fitModel(t, data, newel.Options{Units: new(0)})
	x := drawn(9000, func(row int) float64 { return float64(row)/1000 - 4 })
	var got []float64
	rows := tableData(t, dataset.Reals(model.Spec().Schema.Inputs[0].Name, x))
	check(check(model.Stream(rows, newel.StreamOptions{Interval: 0.95}))(t).Run(t.Context(), func(columns []dataset.Column) error {
		for row, low := range columns[1].Re {
			got = append(got, low, columns[2].Re[row])
		}
		return nil
	}))(t)
	if !slices.Equal(got, boundsAt(t, model, x...)) {
		t.Error("a stream and Intervals differ")
	}
}
