package encode

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

func TestAMissingPartOfATotalIsRecovered(t *testing.T) {
	const rows = 600
	random := rand.New(rand.NewPCG(1, 1))
	a, b, total := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for row := range rows {
		a[row], b[row] = 0.1+random.Float64(), 0.1+random.Float64()
		total[row] = a[row] + b[row]
		if row%3 == 0 {
			a[row] = math.NaN()
		}
	}
	table, _ := dataset.NewTable("data", dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("total", total), dataset.Reals("y", b))
	examples, err := intake.Assign(table, nil, dataset.Roles{})
	if err != nil {
		t.Fatal(err)
	}
	survey, err := TakeSurvey(t.Context(), examples, Style{}, nil, true)
	if err != nil {
		t.Fatal(err)
	}
	m, _, err := survey.Model()
	if err != nil {
		t.Fatal(err)
	}
	survey.ModelGaps(t.Context(), m, 0)
	filled, _ := NewCoder(m).imputer.fill(survey.Sample.Inputs())
	worst := 0.0
	for row, x := range filled.Row(0) {
		worst = max(worst, math.Abs(x-(total[row]-b[row])))
	}
	if !(worst < 0.035) {
		t.Errorf("a part is off by %g", worst)
	}
}
