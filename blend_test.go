package newel_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// inCube has inputs that are uniform from 0 to 1, and a target with noise.
func inCube(t *testing.T, seed uint64, rows, inputs int, noise float64, f func(x []float64) float64) newel.Data {
	random := rand.New(rand.NewPCG(seed, 40))
	x := drawn(rows, func(int) []float64 { return drawn(inputs, func(int) float64 { return random.Float64() }) })
	columns := drawn(inputs, func(c int) dataset.Column {
		return dataset.Reals(fmt.Sprint("x", c), drawn(rows, func(i int) float64 { return x[i][c] }))
	})
	y := drawn(rows, func(i int) float64 { return f(x[i]) + noise*random.NormFloat64() })
	return tableData(t, append(columns, dataset.Reals("y", y))...)
}

// kindsOf counts the blocks of the stair in use by kind.
func kindsOf(model *newel.Model) map[string]int {
	m, kinds := model.Spec(), map[string]int{}
	for _, place := range m.Stair(m.Chosen).Bases {
		kinds[m.Bases[place].Kind]++
	}
	return kinds
}

func terraces(x []float64) float64 {
	return math.Floor(4*x[0])*x[1] + math.Floor(3*x[2]) - math.Sin(5*x[1]*x[2])
}

func hills(x []float64) (sum float64) {
	for hill := range 5 {
		distance := 0.0
		for i := range x {
			distance += square(x[i] - math.Mod(0.618*float64((hill+1)*(i+2)), 1))
		}
		sum += math.Exp(-9*distance) * float64(hill%2*2-1)
	}
	return sum
}

func TestKernelUnitsBeatNetsOnStepsAndHills(t *testing.T) {
	testkit.Long(t)
	for name, f := range map[string]func([]float64) float64{"terraces": terraces, "hills": hills} {
		train, test := inCube(t, 1, 200, 3, 0.005, f), inCube(t, 2, 2000, 3, 0.005, f)
		model, net := fitModel(t, train, newel.Options{}), fitModel(t, train, newel.Options{Unit: "tanh"})
		got, other := scoreOf(t, model, test).RMSE, scoreOf(t, net, test).RMSE
		if estimate := heldOutRMSE(model); got > 0.8*other || estimate < got/1.5 || estimate > 2*got {
			t.Errorf("%s: RMSE %g, estimated %g, from %v; tanh units alone have %g", name, got, estimate, kindsOf(model), other)
		}
		stairs := model.Stairs()
		for i := 1; i < len(stairs); i++ {
			if stairs[i].TrainMSE > stairs[i-1].TrainMSE*(1+1e-9) {
				t.Errorf("%s: the training error rises at %d units", name, stairs[i].Units)
			}
		}
	}
}

func TestANetAndKernelUnitsBlendWhereEachMissesSomething(t *testing.T) {
	testkit.Long(t)
	f := func(x []float64) float64 { return math.Tanh(9*(x[0]-x[1]+x[2]-x[3])) + terraces(x) }
	train, test := inCube(t, 1, 300, 4, 0.1, f), inCube(t, 2, 3000, 4, 0, f)
	model := fitModel(t, train, newel.Options{})
	for _, unit := range []string{"tanh", "kernel"} {
		if got, alone := scoreOf(t, model, test).RMSE, scoreOf(t, fitModel(t, train, newel.Options{Unit: unit}), test).RMSE; got > 0.93*alone {
			t.Errorf("RMSE %g from %v, and %g from %s units alone", got, kindsOf(model), alone, unit)
		}
	}
}

func TestATaughtNetBeatsOneOfItsSizeThatHasOnlyTheRows(t *testing.T) {
	f := func(x []float64) float64 { return 1 / (0.3 + square(x[0]-x[1]) + square(x[2]*x[3]) + x[4]*x[0]) }
	train, test := inCube(t, 1, 60, 5, 0, f), inCube(t, 2, 2000, 5, 0, f)
	model := fitModel(t, train, newel.Options{MaxParams: 90})
	got := scoreOf(t, model, test)
	for _, unit := range []string{"tanh", "sine", "kernel"} {
		alone := scoreOf(t, fitModel(t, train, newel.Options{MaxParams: 90, Unit: unit}), test)
		if got.RMSE > 0.9*alone.RMSE || max(got.Params, alone.Params) > 90 {
			t.Errorf("RMSE %g from %v in %d parameters, and %g from %s units alone", got.RMSE, kindsOf(model), got.Params, alone.RMSE, unit)
		}
	}
}

func TestTheWholeRaceGivesOneFileOnAnyThreadsAndWhenResumed(t *testing.T) {
	testkit.Long(t)
	data := inCube(t, 3, 60, 2, 0.01, hills)
	var checkpoints []*bytes.Buffer
	options := newel.Options{Threads: 1}
	options.Monitor.Stair = func(p newel.Progress) error {
		checkpoints = append(checkpoints, new(bytes.Buffer))
		return p.Checkpoint(checkpoints[len(checkpoints)-1])
	}
	want := saved(t, fitModel(t, data, options))
	for _, resume := range []io.Reader{nil, checkpoints[5], checkpoints[len(checkpoints)-2]} {
		if !bytes.Equal(saved(t, fitModel(t, data, newel.Options{Threads: 5, Resume: resume})), want) {
			t.Errorf("the file differs; resumed: %v", resume != nil)
		}
	}
}

func TestCurvesAreMetBetweenTheirPoints(t *testing.T) {
	testkit.Long(t)
	for name, c := range map[string]struct {
		rows         int
		noise, limit float64
		f            func(float64) float64
	}{
		"parabola": {15, 0, 1e-5, func(x float64) float64 { return square(x - 0.5) }},
		"chirp":    {100, 0, 7e-4, func(x float64) float64 { return math.Sin(40 * x * x) }},
		// No smoother can halve the noise at eight points a period.
		"noisy sine": {200, 0.1, 0.035, func(x float64) float64 { return math.Sin(48*math.Pi*x + 1) }},
		// Its first value is tiny, but it does not span decades.
		"bump on a ramp": {10, 0, 0.1, func(x float64) float64 { return x + math.Exp(-square((x-0.55)/0.08)) }},
	} {
		model := fitModel(t, curve(t, c.rows, c.noise, c.f), newel.Options{})
		if got := scoreOf(t, model, curve(t, 1001, 0, c.f)).RMSE; !(got < c.limit) {
			t.Errorf("%s: RMSE %g from %v, want under %g", name, got, kindsOf(model), c.limit)
		}
	}
}

func TestASumOfManyWavesIsFoundThoughKernelUnitsLeadAtFirst(t *testing.T) {
	f := func(x float64) (sum float64) {
		for k := range 9 {
			sum += math.Sin(float64(9+11*k)*x + float64(k*k))
		}
		return sum
	}
	model := fitModel(t, curve(t, 240, 0.01, f), newel.Options{})
	if kinds := kindsOf(model); kinds["sine"] != 9 || model.Units() != 9 {
		t.Errorf("chose %v, want the 9 sines", kinds)
	}
}

func TestAComplexModelHasNoPoleThatHeldOutRowsDoNotSupport(t *testing.T) {
	testkit.Long(t)
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 41))
		x := drawn(120, func(int) complex128 { return complex(2*random.Float64()-1, 2*random.Float64()-1) })
		y := drawn(120, func(i int) complex128 {
			return complex(math.Copysign(1, real(x[i])), 0)*x[i] + complex(random.NormFloat64(), random.NormFloat64())/20
		})
		model := fitModel(t, tableData(t, dataset.Complexes("x", x), dataset.Complexes("y", y)), newel.Options{MaxUnits: new(8)})
		grid := drawn(200*200, func(i int) complex128 { return complex(float64(i%200)/110-0.9, float64(i/200)/110-0.9) })
		predicted := make([]complex128, len(grid))
		if err := model.PredictComplex(predicted, grid); err != nil {
			t.Fatal(err)
		}
		if at := slices.IndexFunc(predicted, func(z complex128) bool { return cmplx.Abs(z) > 3 }); at >= 0 {
			t.Errorf("seed %d: %v predict %v at %v, where no target passes 1.6", seed, kindsOf(model), predicted[at], grid[at])
		}
	}
}

// A fold's mean is biased against its held-out rows. A fit that leant on the mean of all the rows would seem to beat it.
func TestKernelUnitsDoNotLeanOnTheMeanOfHeldOutRows(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 42))
		columns := drawn(4, func(c int) dataset.Column {
			return dataset.Complexes(fmt.Sprint("c", c), drawn(24, func(int) complex128 { return complex(random.NormFloat64(), random.NormFloat64()) }))
		})
		model := fitModel(t, tableData(t, columns...), newel.Options{Unit: "kernel"})
		if model.Units() > 0 {
			t.Errorf("seed %d: noise got %v", seed, kindsOf(model))
		}
	}
}

func TestOneIdleInputMoreMakesNoCliff(t *testing.T) {
	testkit.Long(t)
	f := func(x []float64) float64 { return math.Sin(6*x[0]) + 4*(x[1]-0.5)*(x[2]-0.5) }
	model := fitModel(t, inCube(t, 1, 400, 90, 0.05, f), newel.Options{MaxUnits: new(48), Unit: "kernel"})
	if got := scoreOf(t, model, inCube(t, 2, 500, 90, 0, f)).RMSE; got > 0.04 {
		t.Errorf("RMSE %g from %v", got, kindsOf(model))
	}
}

func TestACategoryCostsAParameterForEachLevel(t *testing.T) {
	testkit.Long(t)
	const levels = 700
	draw := func(seed uint64, rows int) newel.Data {
		random := rand.New(rand.NewPCG(seed, 43))
		x := normals(random, rows)
		// Level 0 has a quarter of the rows, and a slope of its own.
		level := func(row int) int { return max(0, row%(levels+levels/3)-levels/3) }
		y := drawn(rows, func(i int) float64 {
			return math.Sin(1.7*float64(level(i))) + math.Sin(2*x[i]) + x[i]*float64(1-min(level(i), 1))/2 + 0.1*random.NormFloat64()
		})
		names := drawn(rows, func(i int) string { return fmt.Sprint("L", level(i)) })
		return tableData(t, dataset.Texts("level", names), dataset.Reals("x", x), dataset.Reals("y", y))
	}
	model := fitModel(t, draw(1, 5000), newel.Options{})
	score := scoreOf(t, model, draw(2, 2000))
	if score.RMSE > 0.125 || score.Params < levels || score.Params > 2*levels || math.Abs(heldOutRMSE(model)/score.RMSE-1) > 0.25 {
		t.Errorf("RMSE %g, estimated %g, with %d parameters; want the noise of 0.1", score.RMSE, heldOutRMSE(model), score.Params)
	}
}

func TestACategoryOfManyLevelsAloneIsFitted(t *testing.T) {
	testkit.Long(t)
	for _, levels := range []int{70, 300} {
		noise := normals(rand.New(rand.NewPCG(1, 44)), 6*levels)
		names := drawn(len(noise), func(i int) string { return fmt.Sprint("L", i%levels) })
		y := drawn(len(noise), func(i int) float64 { return math.Sin(1.7*float64(i%levels)) + 0.1*noise[i] })
		model := fitModel(t, tableData(t, dataset.Texts("level", names), dataset.Reals("y", y)), newel.Options{MaxUnits: new(1)})
		if got := heldOutRMSE(model); got > 0.14 {
			t.Errorf("%d levels: the held-out RMSE is %g, by %s", levels, got, model.Spec().HeldOutBy)
		}
	}
}

func TestKernelUnitsAreNotFittedWhereASmallNetLeavesOnlyNoise(t *testing.T) {
	steps := 0
	options := newel.Options{Monitor: newel.Monitor{Stair: func(newel.Progress) error { steps++; return nil }}}
	model := fitModel(t, tableData(t, realColumns(4, 400)...), options)
	if model.Units() != 2 || steps > 6 {
		t.Errorf("chose %v after %d steps, want 2 units after a step for each of 5 sizes", kindsOf(model), steps)
	}
}
