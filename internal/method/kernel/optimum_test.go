package kernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
)

// factorial has every setting of four factors. Its target is a large trend in two of them, and a small pattern in all four.
func factorial(seed uint64, noise float64) *Task {
	const buildings, angles, layouts, sizes = 6, 4, 4, 3
	random, rows := rand.New(rand.NewPCG(seed, 1)), network.NewRows(network.Real, 4, 1, buildings*angles*layouts*sizes)
	for row := range rows.Len() {
		building, angle := float64(row%buildings), float64(row/buildings%angles)
		layout, size := float64(row/buildings/angles%layouts), float64(row/buildings/angles/layouts)
		for p, x := range []float64{building / 1.7, angle, layout, 1.2 * size} {
			rows.X.Set(1+p, row, x-1.4)
		}
		trend := math.Sin(building*building)*(1+size/4) + size/2
		detail := math.Cos(0.2*building*(1+angle) + layout*angle + 0.4*size)
		rows.Y.Set(0, row, trend+0.02*detail+noise*random.NormFloat64())
	}
	return &Task{Rows: rows}
}

func TestFineDetailUnderALargeTrendIsNotTakenForNoise(t *testing.T) {
	const noise = 0.005
	for seed := range uint64(6) {
		_, residuals := factorial(seed, noise).Assess(t.Context())
		if rmse := math.Sqrt(network.MeanSquares(residuals)[0]); rmse > 2*noise {
			t.Errorf("seed %d: left-out rows have an RMSE of %.4f, with noise of %g", seed, rmse, noise)
		}
	}
}

func TestAGuidedTuningIsAboutAsGoodAsOneFromNothing(t *testing.T) {
	task := newTask(network.Real, 5, 1, 320, 0.1, wavy)
	_, guide := task.Tune(t.Context(), Guide{})
	misleading := newTask(network.Real, 5, 1, 160, 1e-4, func(x []float64, _ int) float64 { return x[4] })
	for name, drafted := range map[string]*Task{"alike": newTask(network.Real, 5, 1, 160, 0.1, wavy), "misleading": misleading} {
		guide.Start = drafted.Draft(t.Context(), guide.Shape)
		u := task.newTuner(task.Rows, nil)
		if _, _, near := u.fromDraft(t.Context(), guide); near != (name == "alike") {
			t.Errorf("%s: came near the goal from the draft: %v", name, near)
		}
		if _, end := u.optimum(t.Context(), guide); end.cost > guide.Goal.end.cost+5 {
			t.Errorf("%s: cost %g, and %g with no guide", name, end.cost, guide.Goal.end.cost)
		}
	}
}

func TestNothingOfAGoalPassesToTheMetric(t *testing.T) {
	task := newTask(network.Real, 5, 1, 200, 0.1, wavy)
	_, guide := task.Tune(t.Context(), Guide{})
	want, _ := task.Tune(t.Context(), guide)
	for i := range guide.Goal.end.setting {
		guide.Goal.end.setting[i] += 1e-6
	}
	if got, _ := task.Tune(t.Context(), guide); !reflect.DeepEqual(got, want) {
		t.Errorf("the metric moved with the goal:\n%+v\n%+v", got, want)
	}
}
