package newel_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

func smallFiles(t testing.TB) (files [][]byte) {
	labelled := realColumns(1, 30)
	labelled[2] = dataset.Texts("y", drawn(30, func(i int) string { return []string{"p", "q"}[i%2] }))
	for _, columns := range [][]dataset.Column{realColumns(1, 30), complexColumns(1, 30), labelled} {
		files = append(files, saved(t, check(newel.Fit(t.Context(), tableData(t, columns...), newel.Options{Units: new(1), Unit: "tanh"}))(t).Model))
	}
	return files
}

func TestDamagedModelFilesNameTheCause(t *testing.T) {
	file := string(smallFiles(t)[0])
	for _, c := range [][3]string{
		{file, file[:200], "cut short after 200 bytes"},
		{file, file + file, "after top-level value"},
		{file, "a,b\n1,2\n", "not a model file"},
		{`"version":2`, `"version":99`, "upgrade Newel"},
		{`"rows":30`, `"rows":?`, "at byte"},
		{`"rows":30`, `"rose":30`, `unknown field "rose"`},
		{`"version":2`, `"novelty":0,"version":3`, "upgrade Newel"},
		{`"chosen":1`, `"chosen":7`, "no stair of the chosen 7"},
		{`"kind":"tanh"`, `"kind":"relu"`, `kind "relu" is unknown`},
		{`"reads":[0,1,2]`, `"reads":[0,1,3]`, "feature outside 0 to 2"},
		{`"weights":[`, `"weights":[1,`, "3 features with 4 weights"},
		{`"out":[`, `"out":[1,`, "stair 1 of 2"},
		{`"column":1`, `"column":2`, "feature 2 of 2: there is no column 2"},
	} {
		_, err := newel.Load(strings.NewReader(strings.Replace(file, c[0], c[1], 1)))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func TestEveryKindOfModelPredictsAlikeOnceSavedAndLoaded(t *testing.T) {
	for _, c := range append(testkit.Cases(t), testkit.Signals(t)...) {
		again := check(newel.Load(bytes.NewReader(saved(t, c.Model))))(t)
		size := len(c.X) / again.InputWidth() * again.OutputWidth()
		got, want := make([]float64, size), make([]float64, size)
		if err := errors.Join(again.Predict(got, c.X), c.Model.Predict(want, c.X)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v (error: %v)", c.Name, got, want, err)
		}
	}
}

func TestModelFilesHoldEveryNumberAsTheStandardLibraryDoes(t *testing.T) {
	m := check(spec.Read(bytes.NewReader(smallFiles(t)[0])))(t)
	random := rand.New(rand.NewPCG(1, 0))
	for len(m.Bases) < 20_000 {
		anyBits := math.Float64frombits(random.Uint64() &^ (1 << (52 + random.IntN(11)))) // never all ones in the exponent
		weights := []float64{anyBits, random.NormFloat64(), math.Pow10(random.IntN(60) - 30)}
		m.Bases = append(m.Bases, spec.Basis{Kind: "tanh", Reads: []int{0, 1, 2}, Weights: weights})
	}
	var file bytes.Buffer
	if err := m.Write(&file); err != nil || file.String() != string(check(json.Marshal(m))(t))+"\n" {
		t.Errorf("the text differs from encoding/json's (%v)", err)
	}
	if !reflect.DeepEqual(check(spec.Read(&file))(t), m) {
		t.Error("the model changed")
	}
}

// Whatever loads must predict, and save, without a panic.
func FuzzLoad(f *testing.F) {
	for _, file := range smallFiles(f) {
		f.Add(file)
	}
	for _, c := range append(testkit.Cases(f), testkit.Signals(f)...) {
		f.Add(saved(f, c.Model))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		model, err := newel.Load(bytes.NewReader(file))
		if err != nil {
			return
		}
		for _, stair := range model.Stairs() {
			other := check(model.WithUnits(stair.Units))(t)
			_ = other.Predict(make([]float64, other.OutputWidth()), make([]float64, other.InputWidth()))
			_ = other.Derivative(make([]float64, other.OutputWidth()*other.InputWidth()), make([]float64, other.InputWidth()))
			_, _ = other.Interval(0.9)
		}
		again := saved(t, model)
		if !bytes.Equal(saved(t, check(newel.Load(bytes.NewReader(again)))(t)), again) {
			t.Error("saving and loading changed the model")
		}
	})
}
