package newelbeam

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

func TestMain(m *testing.M) {
	beam.Init()
	os.Exit(m.Run())
}

const header = "run,z_re,z_im,metal,y\n"

// shard has its own range of z, and only the last has any tin, or a gap.
func shard(number, rows int) string {
	random := rand.New(rand.NewPCG(uint64(number), 1))
	var text strings.Builder
	for row := range rows {
		re, im, metal := float64(number)+random.Float64(), random.NormFloat64(), []string{"iron", "lead"}[row%2]
		if number == 2 && row == rows-1 {
			metal = "tin"
		}
		y := math.Sin(re)*im + float64(row%2) + 0.05*random.NormFloat64()
		if number == 2 && row == 7 {
			im = math.NaN()
		}
		fmt.Fprintf(&text, "%d,%g,%g,%s,%g\n", row/10, re, im, metal, y)
	}
	return text.String()
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func runOnPrism(t *testing.T, files []string) (model, state string, err error) {
	t.Helper()
	model, state = filepath.Join(t.TempDir(), "model.json"), filepath.Join(t.TempDir(), "fit.state")
	pipeline, scope := beam.NewPipelineWithRoot()
	Save(scope, Fit(scope, files, Options{Roles: dataset.Roles{Ignore: []string{"run"}}, Units: new(60)}), model, state)
	_, err = prism.Execute(t.Context(), pipeline)
	return model, state, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAgreesWithOneMachine(t *testing.T) {
	shards := []string{shard(0, 5000), shard(1, 300), shard(2, 2000)}
	memfs.Write("memfs://remote.csv", []byte(header+shards[1]))
	modelPath, statePath, err := runOnPrism(t, []string{write(t, "0.csv", header+shards[0]), "memfs://remote.csv", write(t, "2.csv", header+shards[2])})
	if err != nil {
		t.Fatal(err)
	}
	model := must(newel.Load(strings.NewReader(string(must(os.ReadFile(modelPath))))))
	state := must(newel.LoadState(strings.NewReader(string(must(os.ReadFile(statePath))))))
	whole := must(datafile.Open(write(t, "all.csv", header+strings.Join(shards, "")), datafile.Options{}))
	defer whole.Close()
	alone := must(newel.Fit(t.Context(), newel.Data{Source: whole}, newel.Options{Basis: state})).Model

	if score := must(model.Evaluate(t.Context(), newel.Data{Source: whole}, newel.EvaluateOptions{}))[0]; state.Rows() != 7300 || score.Units != 60 || score.RMSE > 0.1 {
		t.Errorf("%d rows gave %+v", state.Rows(), score)
	}
	x, got, want := []float64{0.5, 1, 0, 1.5, -1, 1, 2.5, 0.3, 2, math.NaN(), 0, -1}, make([]float64, 4), make([]float64, 4)
	if model.Predict(got, x) != nil || alone.Predict(want, x) != nil {
		t.Fatal("cannot predict")
	}
	for i := range got {
		if math.Abs(got[i]-want[i]) > 1e-8 {
			t.Errorf("predicted %v, and on one machine %v", got, want)
		}
	}
}

func TestADateIsATimeUnlessItIsACategory(t *testing.T) {
	text := "day,batch,y\n"
	for row := range 56 {
		text += fmt.Sprintf("2024-02-%02d,2023-01-0%d,%d\n", 1+row/2, 1+row%2, row)
	}
	path := filepath.Join(t.TempDir(), "model.json")
	options := Options{Roles: dataset.Roles{Inputs: []string{"day", "batch"}}, Reading: Reading{Categories: []string{"batch"}}, Units: new(1)}
	pipeline, scope := beam.NewPipelineWithRoot()
	Save(scope, Fit(scope, []string{write(t, "days.csv", text)}, options), path, "")
	must(prism.Execute(t.Context(), pipeline))
	inputs := must(newel.Load(strings.NewReader(string(must(os.ReadFile(path)))))).Spec().Schema.Inputs
	if !inputs[0].Time || inputs[1].Kind != dataset.Text {
		t.Errorf("the inputs are %v", inputs)
	}
}

func TestABadRowFailsTheJobWithItsFileAndLine(t *testing.T) {
	model, _, err := runOnPrism(t, []string{write(t, "good.csv", header+shard(0, 100)), write(t, "bad.csv", header+shard(1, 50)+"1,1.5,oops,iron,2\n")})
	if err == nil || !strings.Contains(err.Error(), "bad.csv, line 52") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(model); err == nil {
		t.Error("a model was written")
	}
}

func TestACopiedFileFailsTheJob(t *testing.T) {
	rows := header + shard(0, 100)
	if _, _, err := runOnPrism(t, []string{write(t, "a.csv", rows), write(t, "b.csv", rows)}); err == nil || !strings.Contains(err.Error(), "would count twice") {
		t.Errorf("got %v", err)
	}
}

func TestThinningIsEvenAndKeepsEveryCategoryAndAGap(t *testing.T) {
	const rows = 6 * maxSampleRows
	var s sample
	random := rand.New(rand.NewPCG(1, 1))
	for first := 0; first < rows; first += 1000 {
		x, label := make([]float64, 1000), make([]string, 1000)
		for i := range x {
			x[i], label[i] = float64(first+i)/rows, "common"
		}
		label[0] = fmt.Sprint(first)
		if first == 0 {
			x[1] = math.NaN()
		}
		s.add(&intake.Batch{Rows: 1000, Inputs: []dataset.Column{dataset.Reals("x", x)}, Targets: []dataset.Column{dataset.Texts("label", label)}}, "", random)
	}
	s.thin()
	gap := slices.IndexFunc(s.Columns[0].Re, math.IsNaN)
	if gap < 0 {
		t.Fatal("the row with a gap was lost")
	}
	s.Columns[0].Re[gap] = 0
	sum, labels := 0.0, map[string]bool{}
	for i, x := range s.Columns[0].Re {
		sum, labels[s.Columns[1].Text[i]] = sum+x, true
	}
	if mean := sum / float64(len(s.Tickets)); len(s.Tickets) > maxSampleRows+301 || len(labels) != 301 || math.Abs(mean-0.5) > 0.005 {
		t.Errorf("kept %d rows with mean %g, and %d labels", len(s.Tickets), mean, len(labels))
	}
}
