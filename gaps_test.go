package newel_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

var nan = math.NaN()

// linked has six inputs that two hidden values give, but for some noise. Finish may change a row's inputs, and returns its target.
func linked(t *testing.T, seed uint64, rows int, noise float64, finish func(x []float64, random *rand.Rand) float64) newel.Data {
	random := rand.New(rand.NewPCG(seed, 3))
	var inputs, targets [][]float64
	for range rows {
		a, b := random.NormFloat64(), random.NormFloat64()
		x := drawn(6, func(j int) float64 {
			return a*math.Cos(float64(j)) + b*math.Sin(float64(j)) + noise*random.NormFloat64()
		})
		inputs, targets = append(inputs, x), append(targets, []float64{finish(x, random)})
	}
	return check(newel.FromRows(inputs, targets))(t)
}

// punch removes each value with a chance of 1 in 6.
func punch(x []float64, random *rand.Rand) {
	for j := range x {
		if random.IntN(6) == 0 {
			x[j] = nan
		}
	}
}

func sumWithGaps(x []float64, random *rand.Rand) float64 {
	defer punch(x, random)
	return x[0] + 2*x[1]
}

// indicated lists the inputs whose gaps have an indicator.
func indicated(model *newel.Model) (inputs []int) {
	for _, f := range model.Spec().Features {
		if f.Part == spec.Missing && !slices.Contains(inputs, f.Column) {
			inputs = append(inputs, f.Column)
		}
	}
	return inputs
}

var linearFit = newel.Options{MaxUnits: new(0)}

func TestEveryMethodUsesEveryRowWithAGap(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, explains float64) {
		// The first input is given twice, and each copy lacks some rows.
		columns := check(dataset.Load(t.Context(), data.Source))(t).Columns()
		twin := dataset.Column{Name: "twin", Kind: columns[0].Kind}
		twin.Append(columns[0])
		for row := 0; row < twin.Len(); row += 8 {
			columns[0].Re[row], twin.Re[row+1] = nan, nan
		}
		data = tableData(t, append([]dataset.Column{twin}, columns...)...)
		options.Threads = 1
		model, notes := fitNoting(t, data, options)
		score, stair := scoreOf(t, model, data), model.Spec().Stair(model.Units())
		rows := twin.Len()
		if score.Rows != rows || model.Spec().Rows != rows || !strings.Contains(notes, fmt.Sprint(rows/4, " of ", rows)) {
			t.Errorf("scored %d rows, with the notes %q", score.Rows, notes)
		}
		if math.Abs(stair.TrainMSE[0]-score.MSE) > 1e-9 || !(score.Targets[0].R2 > min(explains, 0.95)) {
			t.Errorf("the training MSE is %g, and the predictions give %+v", stair.TrainMSE[0], score.Targets[0])
		}
		options.Threads = 3
		if !bytes.Equal(saved(t, fitModel(t, data, options)), saved(t, check(newel.Load(bytes.NewReader(saved(t, model))))(t))) {
			t.Error("the file differs on other threads, or after loading")
		}
	})
}

func TestGapsAreFilledFromTheOtherInputsAlone(t *testing.T) {
	model := fitModel(t, linked(t, 1, 500, 0.02, sumWithGaps), linearFit)
	// Filling with the mean gives 0.9.
	if rmse := scoreOf(t, model, linked(t, 2, 500, 0.02, sumWithGaps)).RMSE; rmse > 0.1 || indicated(model) != nil {
		t.Errorf("the RMSE is %g, with indicators for %v", rmse, indicated(model))
	}
	wavy := func(x []float64, random *rand.Rand) float64 { return math.Sin(9 * sumWithGaps(x, random)) }
	other := fitModel(t, linked(t, 1, 500, 0.02, wavy), linearFit)
	if fmt.Sprint(other.Spec().Imputation) != fmt.Sprint(model.Spec().Imputation) {
		t.Error("the imputation depends on the target")
	}
	if y := predictOne(t, model, nan, nan, nan, nan, nan, nan); math.Abs(y) > 0.3 {
		t.Errorf("a row of gaps gets %g, where the mean is 0", y)
	}
}

func TestSkewedInputsAreFilledByTheirLogarithms(t *testing.T) {
	powerLaw := func(x []float64, random *rand.Rand) float64 {
		y := sumWithGaps(x, random)
		for j := range x {
			x[j] = math.Exp(2 * x[j])
		}
		return y
	}
	model := fitModel(t, linked(t, 1, 300, 0.02, powerLaw), newel.Options{MaxUnits: new(0), Log: []string{"x1", "x2"}})
	if rmse := scoreOf(t, model, linked(t, 2, 500, 0.02, powerLaw)).RMSE; rmse > 0.15 {
		t.Errorf("the RMSE is %g", rmse)
	}
}

func TestAGapThatMovesTheTargetHasAnIndicator(t *testing.T) {
	// The move is small beside the target's spread, and large beside its noise.
	moved := func(x []float64, random *rand.Rand) float64 {
		y := 5*x[0] + 0.05*random.NormFloat64()
		if random.IntN(10) == 0 {
			x[3], y = nan, y+0.5
		}
		if random.IntN(10) == 0 {
			x[4] = nan
		}
		return y
	}
	model := fitModel(t, linked(t, 1, 500, 0.1, moved), linearFit)
	if rmse := scoreOf(t, model, linked(t, 2, 500, 0.1, moved)).RMSE; rmse > 0.06 || !slices.Equal(indicated(model), []int{3}) {
		t.Errorf("the RMSE is %g, with indicators for %v", rmse, indicated(model))
	}
}

func TestGapsThatCannotBeFilledHaveIndicatorsIfTheyAreMany(t *testing.T) {
	for rows, want := range map[int]int{100: 0, 600: 6} {
		model := fitModel(t, linked(t, 1, rows, 100, sumWithGaps), linearFit)
		if imputation := model.Spec().Imputation; len(indicated(model)) != want || imputation.Latents() > 0 {
			t.Errorf("%d rows: indicators for %v, and %d latent values", rows, indicated(model), imputation.Latents())
		}
	}
}

func TestAColumnOfNearlyAllGapsIsUsedAndOneOfAllIsRefused(t *testing.T) {
	columns := realColumns(1, 60)
	rare := dataset.Reals("rare", slices.Repeat([]float64{nan}, 60))
	options := newel.Options{MaxUnits: new(0), Inputs: []string{"a", "rare"}, Targets: []string{"y"}}
	_, err := newel.Fit(t.Context(), tableData(t, append(columns, rare)...), options)
	if !strings.Contains(fmt.Sprint(err), `"rare" has no value`) {
		t.Errorf("got %v", err)
	}
	rare.Re[7], rare.Re[9] = 1, 1
	if model := fitModel(t, tableData(t, append(columns, rare)...), options); !slices.Equal(indicated(model), []int{1}) {
		t.Errorf("there are indicators for %v", indicated(model))
	}
}

func TestTheImputationCountsInTheParameters(t *testing.T) {
	testkit.Long(t)
	data := linked(t, 1, 200, 0.02, sumWithGaps)
	if m := fitModel(t, data, linearFit).Spec(); m.Stair(0).Params != 7+6*(4+2) {
		t.Errorf("a linear model with %d latent values has %d parameters", m.Imputation.Latents(), m.Stair(0).Params)
	}
	steps := map[string]string{"max-steps": "5"}
	for _, options := range []newel.Options{{}, {Method: newel.Instant}, {Method: newel.REIL}, {Method: newel.SSF, Settings: steps}} {
		for limit, latents := range map[int]int{4: 0, 24: 0, 150: 2} {
			options.MaxParams = limit
			if options.Method == "" && limit > 100 {
				options.MaxUnits = new(2)
			}
			result, err := newel.Fit(t.Context(), data, options)
			if limit == 4 && errors.Is(err, newel.ErrOption) {
				continue
			}
			m := check(result, err)(t).Model.Spec()
			if top := m.Stairs[len(m.Stairs)-1]; top.Params > limit || m.Imputation.Latents() != latents {
				t.Errorf("%s within %d: %d parameters, and %d latent values", m.Method, limit, top.Params, m.Imputation.Latents())
			}
		}
	}
}

func TestAGapIsAnErrorWhereTrainingHadNone(t *testing.T) {
	columns := realColumns(1, 50)
	columns[0].Re[3] = nan
	model := fitModel(t, tableData(t, columns...), linearFit)
	err := model.Predict(make([]float64, 2), []float64{nan, 101, 0, nan})
	if !strings.Contains(fmt.Sprint(err), `row 2: input "b" is NaN`) {
		t.Errorf("got %v", err)
	}
	columns[1].Re[5] = nan
	_, err = model.Evaluate(t.Context(), tableData(t, columns...), newel.EvaluateOptions{})
	if !strings.Contains(fmt.Sprint(err), `row 6, column "b": the value is missing`) {
		t.Errorf("got %v", err)
	}
}

// graded has a category whose levels, in shares of 1/2, 1/4 and 1/4, change the shape of a curve.
func graded(t *testing.T, seed uint64, rows int, names ...string) newel.Data {
	x := normals(rand.New(rand.NewPCG(seed, 4)), rows)
	level := func(row int) int { return max(0, row%4-1) }
	y := drawn(rows, func(row int) float64 { return float64(1+level(row)) * math.Sin(2*x[row]) })
	grades := drawn(rows, func(row int) string { return names[level(row)] })
	return tableData(t, dataset.Reals("x", x), dataset.Texts("grade", grades), dataset.Reals("y", y))
}

func TestAnUnseenLevelGetsTheMeanOverTheLevels(t *testing.T) {
	for _, options := range []newel.Options{{Method: newel.Instant}, {MaxUnits: new(0), NoScale: true}} {
		model := fitModel(t, graded(t, 1, 400, "a", "b", "c"), options)
		at := func(level float64) float64 { return predictOne(t, model, 0.7, level) }
		if got, want := at(spec.UnseenLevel), at(0)/2+at(1)/4+at(2)/4; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", model.Spec().Method, got, want)
		}
		notes := scoreOf(t, model, graded(t, 2, 600, "a", "new", "newer")).Notes
		if !strings.Contains(fmt.Sprint(notes), `in 300 rows (column "grade")`) {
			t.Errorf("the notes are %q", notes)
		}
	}
}

func TestAnUnseenLevelInValidationRowsDoesNotSpoilTheOthers(t *testing.T) {
	options := newel.Options{Method: newel.Instant, Validation: graded(t, 2, 200, "a", "new", "c")}
	data := graded(t, 1, 800, "a", "b", "c")
	if rmse := scoreOf(t, fitModel(t, data, options), data).RMSE; rmse > 0.01 {
		t.Errorf("the RMSE on the known levels is %g", rmse)
	}
}

func TestAnOldModelRefusesAnUnseenLevelAndAGap(t *testing.T) {
	model := check(newel.Load(bytes.NewReader(check(os.ReadFile("testdata/saved/race-real.json"))(t))))(t)
	for _, x := range [][]float64{{0, spec.UnseenLevel}, {nan, 0}, {0, nan}} {
		if err := model.Predict(make([]float64, model.OutputWidth()), x); !strings.HasPrefix(fmt.Sprint(err), "row 1: input") {
			t.Errorf("%v gave %v", x, err)
		}
	}
	inputs := model.Spec().Schema.Inputs
	data := tableData(t, dataset.Reals(inputs[0].Name, []float64{0}), dataset.Texts(inputs[1].Name, []string{"new"}))
	_, err := check(model.Stream(data, newel.StreamOptions{}))(t).Run(t.Context(), func([]dataset.Column) error { return nil })
	if !strings.Contains(fmt.Sprint(err), `"new" was not in the training data`) {
		t.Errorf("a new level gave %v", err)
	}
}

func TestStatesWithGapsUpdateAndMerge(t *testing.T) {
	part := func(seed uint64) newel.Data { return linked(t, seed, 300, 0.02, sumWithGaps) }
	first := check(newel.Fit(t.Context(), part(1), newel.Options{KeepState: true, Units: new(10)}))(t).State
	first = check(newel.LoadState(bytes.NewReader(stateBytes(first))))(t)
	merged := check(first.Merge(withRows(t, first.Basis(), part(2)), newel.UpdateOptions{}))(t)
	var errors []float64
	for _, state := range []*newel.State{withRows(t, first, part(2)), merged} {
		model := check(state.Fit(t.Context(), newel.Options{}))(t).Model
		errors = append(errors, scoreOf(t, check(newel.Load(bytes.NewReader(saved(t, model))))(t), part(3)).RMSE)
	}
	if merged.Rows() != 600 || errors[0] > 0.1 || math.Abs(errors[0]-errors[1]) > 1e-9 {
		t.Errorf("%d rows give the errors %v", merged.Rows(), errors)
	}
}
