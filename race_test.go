package newel_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/papers"
	"github.com/newel-ml/newel/internal/support/testkit"
)

func heldOutRMSE(model *newel.Model) float64 {
	m := model.Spec()
	return math.Sqrt(m.Stair(m.Chosen).HeldOut.MSE[0])
}

func TestRaceFindsThePapersNetworkAndNeverRises(t *testing.T) {
	data := tableData(t, check(papers.FindSample("teacher"))(t).Train(1)...)
	model := check(newel.Fit(t.Context(), data, newel.Options{MaxUnits: new(5)}))(t).Model
	if s := scoreOf(t, model, data); s.Units != 4 || s.Params != 58 || s.MSE > 2.3e-4 {
		t.Errorf("got %+v, want 4 units and 58 parameters at the noise floor of 2e-4", s)
	}
	if !slices.IsSortedFunc(model.Stairs(), func(a, b newel.Stair) int { return cmp.Compare(b.TrainMSE, a.TrainMSE) }) {
		t.Errorf("the error rises: %+v", model.Stairs())
	}
}

func TestRaceCallsNoiseNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	noise := func(name string) dataset.Column {
		return dataset.Reals(name, drawn(200, func(int) float64 { return random.NormFloat64() }))
	}
	result := check(newel.Fit(t.Context(), tableData(t, noise("a"), noise("b"), noise("y")), newel.Options{}))(t)
	if result.Stairs[0].Params != 1 || result.Model.Units() != 0 || !strings.Contains(strings.Join(result.Notes, ""), "noise") {
		t.Errorf("chose %d units of %+v, with notes %q", result.Model.Units(), result.Stairs, result.Notes)
	}
}

func TestRaceFitsNoiseFreeDataToManyDigits(t *testing.T) {
	for name, c := range map[string]struct {
		f     func(float64) float64
		units int
		rmse  float64
	}{
		"line": {func(x float64) float64 { return 3*x - 1 }, 0, 1e-12},
		"sine": {func(x float64) float64 { return math.Sin(3 * x) }, 8, 1e-5},
	} {
		sample := func(rows int, reach float64) newel.Data {
			x := drawn(rows, func(i int) float64 { return reach * (2*float64(i)/float64(rows-1) - 1) })
			return tableData(t, dataset.Reals("x", x), dataset.Reals("y", drawn(rows, func(i int) float64 { return c.f(x[i]) })))
		}
		model := check(newel.Fit(t.Context(), sample(200, 1), newel.Options{MaxUnits: new(8)}))(t).Model
		if s := scoreOf(t, model, sample(77, 0.99)); s.Units > c.units || s.RMSE > c.rmse {
			t.Errorf("%s: RMSE %g with %d units, want %g with at most %d", name, s.RMSE, s.Units, c.rmse, c.units)
		}
	}
}

// Each specimen has an offset of its own, which a network can remember but not predict.
func TestRepeatedSpecimensDoNotFoolTheEstimate(t *testing.T) {
	const specimens, repeats, offset = 60, 5, 0.3
	for _, jitter := range []float64{0, 1e-3} {
		random := rand.New(rand.NewPCG(5, 5))
		own := drawn(specimens, func(int) [3]float64 {
			return [3]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		})
		column := func(name string, value func(s [3]float64) float64) dataset.Column {
			return dataset.Reals(name, drawn(specimens*repeats, func(i int) float64 { return value(own[i%specimens]) }))
		}
		columns := []dataset.Column{
			column("a", func(s [3]float64) float64 { return s[0] + jitter*random.NormFloat64() }),
			column("b", func(s [3]float64) float64 { return s[1] }),
			column("y", func(s [3]float64) float64 { return 2*math.Tanh(s[0]+s[1]) + offset*s[2] + 0.01*random.NormFloat64() }),
		}
		var options newel.Options
		if jitter > 0 {
			columns = append([]dataset.Column{column("specimen", func(s [3]float64) float64 { return s[2] })}, columns...)
			options.Group = "specimen"
		}
		model := check(newel.Fit(t.Context(), tableData(t, columns...), options))(t).Model
		if got := heldOutRMSE(model); math.Abs(got/offset-1) > 0.3 || !strings.Contains(model.Spec().HeldOutBy, "each of 60") {
			t.Errorf("jitter %g: estimated %g by %s, want about %g", jitter, got, model.Spec().HeldOutBy, offset)
		}
	}
}

func TestAFewRepeatedSettingsAreEachLearned(t *testing.T) {
	random, means := rand.New(rand.NewPCG(6, 6)), map[string]float64{"steel": 5, "oak": -2, "glass": 1}
	material := drawn(90, func(i int) string { return []string{"steel", "oak", "glass"}[i%3] })
	y := drawn(90, func(i int) float64 { return means[material[i]] + 0.1*random.NormFloat64() })
	data := tableData(t, dataset.Texts("material", material), dataset.Reals("y", y))
	model := check(newel.Fit(t.Context(), data, newel.Options{}))(t).Model
	if rmse := scoreOf(t, model, data).RMSE; rmse > 0.12 {
		t.Errorf("RMSE %g, want the noise of 0.1", rmse)
	}
	unseen := tableData(t, dataset.Texts("material", []string{"cork"}), dataset.Reals("y", y[:1]))
	if got := scoreOf(t, model, unseen).RMSE; math.Abs(got-math.Abs(y[0]-4.0/3)) > 0.05 {
		t.Errorf("an unseen category is %g from %g, and should get the mean of 4/3", got, y[0])
	}
}

func TestManyRowsGiveHonestErrorsIntervalsAndImportance(t *testing.T) {
	draw := func(seed uint64) []dataset.Column {
		random := rand.New(rand.NewPCG(seed, 7))
		return append([]dataset.Column{dataset.Reals("idle", drawn(4000, func(int) float64 { return random.Float64() }))}, realColumns(seed, 4000)...)
	}
	var files [][]byte
	var model *newel.Model
	for _, threads := range []int{1, 3} {
		model = check(newel.Fit(t.Context(), tableData(t, draw(1)...), newel.Options{Threads: threads}))(t).Model
		files = append(files, saved(t, model))
	}
	if !slices.Equal(files[0], files[1]) {
		t.Error("sharing the rows among threads changed the model")
	}
	if got := heldOutRMSE(model); model.Units() != 2 || math.Abs(got/scoreOf(t, model, tableData(t, draw(2)...)).RMSE-1) > 0.1 {
		t.Errorf("chose %d units and estimated %g, want 2 and about 0.01", model.Units(), got)
	}
	if radius := check(model.Interval(0.95))(t)[0]; math.Abs(radius/0.0196-1) > 0.12 {
		t.Errorf("the 95%% radius is %g, want about 1.96 deviations", radius)
	}
	if shares := model.Spec().Stair(2).Importance; shares[0] > 0.01 || shares[1] < 0.3 || shares[2] < 0.3 {
		t.Errorf("importance of idle, a and b = %v", shares)
	}
}

func TestRaceWarpsASkewedInput(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	x := drawn(300, func(int) float64 { return math.Exp(2 * random.NormFloat64()) })
	y := drawn(300, func(i int) float64 { return math.Sin(math.Log(x[i]+0.05)) + 0.05*random.NormFloat64() })
	data := tableData(t, dataset.Reals("x", x), realColumns(8, 300)[0], dataset.Reals("y", y))
	model := check(newel.Fit(t.Context(), data, newel.Options{MaxUnits: new(4)}))(t).Model
	if rmse := scoreOf(t, model, data).RMSE; model.Spec().Features[0].Warp == nil || rmse > 0.06 {
		t.Errorf("RMSE %g with feature %+v, want the noise of 0.05 through a warp", rmse, model.Spec().Features[0])
	}
}

func TestRaceClassifiesByTheModulusOfAComplexInput(t *testing.T) {
	draw := func(seed uint64) newel.Data {
		random := rand.New(rand.NewPCG(seed, 9))
		z := drawn(300, func(int) complex128 { return complex(random.NormFloat64(), random.NormFloat64()) })
		ring := drawn(300, func(i int) string {
			return map[bool]string{true: "in", false: "out"}[math.Hypot(real(z[i]), imag(z[i])) < 1.2]
		})
		return tableData(t, dataset.Complexes("z", z), dataset.Texts("ring", ring))
	}
	model := check(newel.Fit(t.Context(), draw(1), newel.Options{Method: newel.Race}))(t).Model
	s, m := scoreOf(t, model, draw(2)), model.Spec()
	if estimate := m.Stair(m.Chosen).HeldOut.Accuracy; s.Accuracy < 0.93 || math.Abs(estimate-s.Accuracy) > 0.05 {
		t.Errorf("accuracy %g, estimated %g", s.Accuracy, estimate)
	}
}

func TestRaceMixesUnitsForATargetThatIsPartlyHolomorphic(t *testing.T) {
	draw := func(seed uint64) newel.Data {
		random := rand.New(rand.NewPCG(seed, 13))
		normal := func(int) complex128 { return complex(random.NormFloat64(), random.NormFloat64()) / 2 }
		a, b := drawn(300, normal), drawn(300, normal)
		y := drawn(300, func(i int) complex128 {
			return cmplx.Exp(a[i]) + b[i]/cmplx.Sqrt(1+4*b[i]*cmplx.Conj(b[i])) + 0.02*normal(i)
		})
		return tableData(t, dataset.Complexes("a", a), dataset.Complexes("b", b), dataset.Complexes("y", y))
	}
	model := check(newel.Fit(t.Context(), draw(1), newel.Options{MaxUnits: new(3)}))(t).Model
	if s := scoreOf(t, check(newel.Load(bytes.NewReader(saved(t, model))))(t), draw(2)); s.RMSE > 0.016 {
		t.Errorf("RMSE %g with %d units, want the noise of 0.014", s.RMSE, s.Units)
	}
}

func TestMistypedTargetsDoNotSpoilTheFitAndStillCount(t *testing.T) {
	testkit.Long(t)
	for name, draw := range map[string]func(uint64, int) []dataset.Column{"real": realColumns, "complex": complexColumns} {
		columns := draw(9, 300)
		y := columns[len(columns)-1].Re
		y[17], y[200] = y[17]+40, -99999
		data, options := tableData(t, columns...), newel.Options{MaxUnits: new(2)}
		var checkpoints []*bytes.Buffer
		watched := options
		watched.Monitor.Stair = func(p newel.Progress) error {
			checkpoints = append(checkpoints, new(bytes.Buffer))
			return p.Checkpoint(checkpoints[len(checkpoints)-1])
		}
		result := check(newel.Fit(t.Context(), data, watched))(t)
		rmse, own := scoreOf(t, result.Model, tableData(t, draw(10, 300)...)).RMSE, scoreOf(t, result.Model, data).RMSE
		if rmse > 0.016 || math.Abs(heldOutRMSE(result.Model)/own-1) > 0.01 {
			t.Errorf("%s: RMSE %g on clean rows, want the noise of 0.01 in each part; estimated %g, want %g", name, rmse, heldOutRMSE(result.Model), own)
		}
		notes := strings.Join(result.Notes, "")
		if !strings.Contains(notes, "row 18 of those read, and 1 more") || !strings.Contains(notes, fmt.Sprintf("%.4g with that, and 0.0", own)) {
			t.Errorf("%s: notes %q", name, result.Notes)
		}
		for step, checkpoint := range checkpoints {
			resumed := options
			resumed.Resume = checkpoint
			if !bytes.Equal(saved(t, check(newel.Fit(t.Context(), data, resumed))(t).Model), saved(t, result.Model)) {
				t.Errorf("%s: the file differs when resumed after step %d", name, step+1)
			}
		}
		options.Settings = map[string]string{"wild": "keep"}
		if kept := scoreOf(t, fitModel(t, data, options), data).RMSE; kept >= own {
			t.Errorf("%s: least squares has RMSE %g, and the usual fit %g", name, kept, own)
		}
		options.Settings["wild"] = "drop"
		dropped := fitModel(t, data, options)
		radius, by := check(dropped.Interval(0.95))(t)[0], dropped.Spec().HeldOutBy
		if math.Abs(heldOutRMSE(dropped)/rmse-1) > 0.2 || math.Abs(radius/rmse-1.85) > 0.4 || !strings.Contains(by, "leaving out a few rows") {
			t.Errorf("%s: asked to drop them, estimated %g with a radius of %g, by %s", name, heldOutRMSE(dropped), radius, by)
		}
	}
}

func TestAPoleDoesNotExcuseAWildTarget(t *testing.T) {
	testkit.Long(t)
	for _, seed := range []uint64{106, 110} {
		columns := complexColumns(seed, 300)
		columns[1].Re[17], columns[1].Re[200] = columns[1].Re[17]+40, map[uint64]float64{106: -99999, 110: -999}[seed]
		model := fitModel(t, tableData(t, columns...), newel.Options{MaxUnits: new(3)})
		if rmse := scoreOf(t, model, tableData(t, complexColumns(10, 300)...)).RMSE; rmse > 0.017 {
			t.Errorf("seed %d: RMSE %g; want the noise of 0.01 in each part", seed, rmse)
		}
	}
}

func TestRaceNamesAFillValueThatRoundsTheOthersAway(t *testing.T) {
	columns := realColumns(9, 100)
	columns[2].Re[17] = 1e30
	data := tableData(t, columns...)
	data.NotMissing = []float64{1e30}
	result := check(newel.Fit(t.Context(), data, newel.Options{MaxUnits: new(1)}))(t)
	if !strings.Contains(strings.Join(result.Notes, ""), "missing values") {
		t.Errorf("notes %q", result.Notes)
	}
}

func TestRaceKeepsRareTargetsThatItCanPredict(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 11))
	x := drawn(400, func(i int) float64 { return random.Float64() + 2*float64(i/394) })
	y := drawn(400, func(i int) float64 { return x[i] + 50*float64(i/394) + 0.05*random.NormFloat64() })
	data := tableData(t, dataset.Reals("x", x), dataset.Reals("y", y))
	result := check(newel.Fit(t.Context(), data, newel.Options{MaxUnits: new(3)}))(t)
	if rmse := scoreOf(t, result.Model, data).RMSE; rmse > 0.1 || strings.Contains(strings.Join(result.Notes, ""), "far from") {
		t.Errorf("RMSE %g, with notes %q", rmse, result.Notes)
	}
}

func TestRaceFindsAFewMixturesOfManyInputs(t *testing.T) {
	testkit.Long(t)
	const inputs = 40
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 12))
		normals := func(int) []float64 { return drawn(inputs, func(int) float64 { return random.NormFloat64() }) }
		weights, x := drawn(3, normals), drawn(600, normals)
		y := drawn(len(x), func(i int) []float64 {
			z := drawn(3, func(j int) float64 { return floats.Dot(weights[j], x[i]) / floats.Norm(weights[j], 2) })
			return []float64{math.Tanh(2*z[0]) + z[1]*z[2]/2 + 0.05*random.NormFloat64()}
		})
		model := check(newel.Fit(t.Context(), check(newel.FromRows(x, y))(t), newel.Options{MaxUnits: new(4)}))(t).Model
		if got := heldOutRMSE(model); got > 0.075 {
			t.Errorf("seed %d: held-out RMSE %g, want near the noise of 0.05", seed, got)
		}
	}
}

func TestRaceFindsAnInteractionAmongManyIdleInputs(t *testing.T) {
	for rows, want := range map[int]float64{100: 0.6, 300: 0.3} {
		random := rand.New(rand.NewPCG(5, 10))
		x := drawn(rows, func(int) []float64 { return normals(random, 25) })
		y := drawn(rows, func(i int) []float64 { return []float64{x[i][0] + x[i][1]*x[i][2] + 0.1*random.NormFloat64()} })
		model := fitModel(t, check(newel.FromRows(x, y))(t), newel.Options{MaxUnits: new(4)})
		if got := heldOutRMSE(model); got > want {
			t.Errorf("%d rows: held-out RMSE %g; a linear model has 1", rows, got)
		}
	}
}

// A fold seldom finds all four units from one start, and must still vouch for them. Rounding decides the odd draw.
func TestFoldsVouchForThePapersNetwork(t *testing.T) {
	testkit.Long(t)
	var chosen []int
	for seed := range uint64(3) {
		data := tableData(t, check(papers.FindSample("teacher"))(t).Train(4+seed)...)
		chosen = append(chosen, fitModel(t, data, newel.Options{MaxUnits: new(6)}).Units())
	}
	if slices.Sort(chosen); chosen[0] != 4 || chosen[1] != 4 {
		t.Errorf("chose %v units, want 4 on at least two draws", chosen)
	}
}

func TestRaceFindsAFastComplexWaveWithOneUnit(t *testing.T) {
	x := drawn(400, func(i int) float64 { return float64(i) / 400 })
	y := drawn(400, func(i int) complex128 { return cmplx.Exp(complex(-x[i], 700*x[i])) })
	data := tableData(t, dataset.Reals("x", x), dataset.Complexes("y", y))
	if rmse := scoreOf(t, fitModel(t, data, newel.Options{MaxUnits: new(1)}), data).RMSE; rmse > 1e-4 {
		t.Errorf("RMSE %g", rmse)
	}
}

func TestRaceFitsASaturationWithOneRadialUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 14))
	x := drawn(200, func(int) float64 { return 4*random.Float64() - 2 })
	y := drawn(200, func(i int) complex128 {
		z := complex(3*x[i], 0.5)
		return z / cmplx.Sqrt(1+z*cmplx.Conj(z))
	})
	data := tableData(t, dataset.Reals("x", x), dataset.Complexes("y", y))
	if rmse := scoreOf(t, fitModel(t, data, newel.Options{MaxUnits: new(1)}), data).RMSE; rmse > 1e-4 {
		t.Errorf("RMSE %g", rmse)
	}
}

func TestRaceSpendsNoUnitOnALinearPart(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 15))
	a, b := normals(random, 200), normals(random, 200)
	y := drawn(200, func(i int) float64 { return a[i] + math.Tanh(3*b[i]) })
	data := tableData(t, dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y))
	if rmse := scoreOf(t, fitModel(t, data, newel.Options{MaxUnits: new(1)}), data).RMSE; rmse > 1e-4 {
		t.Errorf("RMSE %g", rmse)
	}
}

func TestTheModelTakesUpANetworkThatOnlyFoldsFound(t *testing.T) {
	testkit.Long(t)
	data := tableData(t, check(papers.FindSample("teacher"))(t).Train(971)...)
	if mse := fitModel(t, data, newel.Options{MaxUnits: new(4)}).Stairs()[4].TrainMSE; mse > 2.3e-4 {
		t.Errorf("MSE %g at 4 units, want the noise floor of 2e-4", mse)
	}
}
