package newel_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// Each NAME.json or NAME.state in testdata/saved predicted NAME.csv when it was written, and always must.
func TestSavedFilesOpenAndPredictAsTheyDid(t *testing.T) {
	models, states := check(filepath.Glob("testdata/saved/*.json"))(t), check(filepath.Glob("testdata/saved/*.state"))(t)
	if len(models) < 29 || len(states) < 6 {
		t.Fatalf("only %d models and %d states are left", len(models), len(states))
	}
	for _, path := range append(models, states...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var model *newel.Model
			if file := bytes.NewReader(check(os.ReadFile(path))(t)); filepath.Ext(path) == ".json" {
				model = check(newel.Load(file))(t)
			} else {
				model = check(check(newel.LoadState(file))(t).Fit(t.Context(), newel.Options{}))(t).Model
			}
			name := strings.TrimSuffix(path, filepath.Ext(path))
			options := newel.StreamOptions{Scores: strings.Contains(path, "probabilities")}
			if strings.Contains(path, "intervals") {
				options.Interval = 0.9
			}
			stream := check(model.Stream(newel.Data{Source: readTable(t, savedInputs(name, model))}, options))(t)
			now := filepath.Join(t.TempDir(), "now.csv")
			var text bytes.Buffer
			writer := check(datafile.NewWriter(&text, now, stream.Fields))(t)
			check(stream.Run(t.Context(), writer.Write))(t)
			if writer.Close() != nil || os.WriteFile(now, text.Bytes(), 0o644) != nil {
				t.Fatal("cannot write the predictions")
			}
			then := readTable(t, name+".csv")
			if diff := cmp.Diff(then.Columns(), readTable(t, now).Columns(), cmpopts.EquateApprox(1e-9, 1e-9)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// savedInputs returns the path of a saved file's inputs: its own NAME.inputs.csv, or else those that it shares.
func savedInputs(name string, model *newel.Model) string {
	switch _, err := os.Stat(name + ".inputs.csv"); {
	case err == nil:
		return name + ".inputs.csv"
	case model.Spec().Signal != nil:
		return "testdata/saved/signal.csv"
	case strings.HasPrefix(filepath.Base(name), "v2-"):
		return "testdata/saved/v2-table.csv"
	}
	return "testdata/saved/table.csv"
}

func savedModels(t *testing.T) (models []*spec.Model) {
	for _, path := range check(filepath.Glob("testdata/saved/*.json"))(t) {
		models = append(models, check(newel.Load(bytes.NewReader(check(os.ReadFile(path))(t))))(t).Spec())
	}
	return models
}

// Only the chosen stair counts, since the saved predictions are of that one.
func TestEveryKindOfBlockIsInASavedModel(t *testing.T) {
	isSaved := map[network.Kind]bool{}
	for _, m := range savedModels(t) {
		for _, place := range m.Stair(m.Chosen).Bases {
			isSaved[network.Kind(m.Bases[place].Kind)] = true
		}
	}
	for _, kind := range network.Kinds() {
		if !isSaved[kind] {
			t.Errorf("no model in testdata/saved has a block of the kind %q", kind)
		}
	}
}

func TestEveryFieldOfTheModelFileIsInASavedModel(t *testing.T) {
	isSet := map[string]bool{}
	for _, m := range savedModels(t) {
		markFields(isSet, reflect.ValueOf(m))
	}
	for field, ok := range isSet {
		if !ok {
			t.Errorf("no model in testdata/saved sets %s", field)
		}
	}
}

// markFields gives every field of the structs in a value an entry, and makes that true if the field is not zero.
func markFields(isSet map[string]bool, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		markFields(isSet, value.Elem())
	case reflect.Slice:
		for _, element := range value.Seq2() {
			markFields(isSet, element)
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			name := value.Type().String() + "." + field.Name
			isSet[name] = isSet[name] || !member.IsZero()
			markFields(isSet, member)
		}
	}
}

func readTable(t *testing.T, path string) *dataset.Table {
	t.Helper()
	file := check(datafile.Open(path, datafile.Options{}))(t)
	defer file.Close()
	return check(dataset.Load(t.Context(), file))(t)
}
