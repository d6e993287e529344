package newel_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

// Each NAME.json or NAME.state in testdata/saved predicted NAME.csv when it was written, and always must.
func TestSavedFilesOpenAndPredictAsTheyDid(t *testing.T) {
	models, states := check(filepath.Glob("testdata/saved/*.json"))(t), check(filepath.Glob("testdata/saved/*.state"))(t)
	if len(models) < 19 || len(states) < 3 {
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
			inputs := "testdata/saved/table.csv"
			if model.Spec().Signal != nil {
				inputs = "testdata/saved/signal.csv"
			} else if strings.HasPrefix(filepath.Base(path), "v2-") {
				inputs = "testdata/saved/v2-table.csv"
			}
			options := newel.StreamOptions{Scores: strings.Contains(path, "probabilities")}
			if strings.Contains(path, "intervals") {
				options.Interval = 0.9
			}
			stream := check(model.Stream(newel.Data{Source: readTable(t, inputs)}, options))(t)
			now := filepath.Join(t.TempDir(), "now.csv")
			var text bytes.Buffer
			writer := check(datafile.NewWriter(&text, now, stream.Fields))(t)
			check(stream.Run(t.Context(), writer.Write))(t)
			if writer.Close() != nil || os.WriteFile(now, text.Bytes(), 0o644) != nil {
				t.Fatal("cannot write the predictions")
			}
			then := readTable(t, strings.TrimSuffix(path, filepath.Ext(path))+".csv")
			if diff := cmp.Diff(then.Columns(), readTable(t, now).Columns(), cmpopts.EquateApprox(1e-9, 1e-9)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func readTable(t *testing.T, path string) *dataset.Table {
	t.Helper()
	file := check(datafile.Open(path, datafile.Options{}))(t)
	defer file.Close()
	return check(dataset.Load(t.Context(), file))(t)
}
