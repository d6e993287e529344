package newel_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

// A shardable is data whose inputs are dependent: one is a copy, one a sum, and one a category's levels.
type shardable []dataset.Column

func newShardable(rows int, seed uint64, complexTarget bool) shardable {
	random := rand.New(rand.NewPCG(seed, 0))
	s := shardable{dataset.Reals("a", nil), dataset.Reals("b", nil), dataset.Reals("copy", nil), dataset.Reals("sum", nil), dataset.Texts("kind", nil), dataset.Reals("y", nil)}
	for row := range rows {
		a, b := random.NormFloat64(), random.NormFloat64()
		for c, x := range []float64{a, b, a, a + b} {
			s[c].Re = append(s[c].Re, x)
		}
		s[4].Text = append(s[4].Text, fmt.Sprint("k", row%3))
		s[5].Re = append(s[5].Re, math.Sin(2*a)*b+float64(row%3)+0.1*random.NormFloat64())
		if complexTarget {
			s[5].Kind, s[5].Im = dataset.Complex, append(s[5].Im, a*b)
		}
	}
	return s
}

func (s shardable) rows(from, to int) newel.Data {
	var columns []dataset.Column
	for _, column := range s {
		columns = append(columns, column.Slice(from, to))
	}
	return newel.Data{Source: sure(dataset.NewTable("shard", columns...))}
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func withRows(t *testing.T, state *newel.State, data newel.Data) *newel.State {
	t.Helper()
	added, _, err := state.Add(t.Context(), data, newel.UpdateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return sure(newel.LoadState(bytes.NewReader(stateBytes(added))))
}

func stateBytes(state *newel.State) []byte {
	var file bytes.Buffer
	sure(0, state.Save(&file))
	return file.Bytes()
}

// farthestApart returns the largest difference between two models' predictions on the rows.
func (s shardable) farthestApart(a, b *newel.Model) (farthest float64) {
	ya, yb := make([]float64, a.OutputWidth()), make([]float64, a.OutputWidth())
	for row := range s[0].Re {
		x := []float64{s[0].Re[row], s[1].Re[row], s[2].Re[row], s[3].Re[row], float64(row % 3)}
		sure(0, errors.Join(a.Predict(ya, x), b.Predict(yb, x)))
		for k := range ya {
			farthest = max(farthest, math.Abs(ya[k]-yb[k]))
		}
	}
	return farthest
}

func TestUpdatedOrMergedEqualsFittedAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		rows    int
		complex bool
		options newel.Options
	}{
		"chosen":               {1500, false, newel.Options{MaxUnits: new(96)}},
		"complex":              {700, true, newel.Options{Units: new(30)}},
		"least squares":        {700, false, newel.Options{Units: new(0), Ridge: new(0.0)}},
		"no ridge":             {700, false, newel.Options{Units: new(60), Ridge: new(0.0)}},
		"no ridge and complex": {700, true, newel.Options{Units: new(20), Ridge: new(0.0)}},
		"fewer rows":           {45, false, newel.Options{Units: new(70), Ridge: new(0.0)}},
	} {
		t.Run(name, func(t *testing.T) {
			data, cut := newShardable(c.rows, 1, c.complex), c.rows/3
			c.options.KeepState = true
			atOnce := sure(newel.Fit(t.Context(), data.rows(0, c.rows), c.options))
			basis := sure(newel.LoadState(bytes.NewReader(stateBytes(atOnce.State.Basis()))))
			first := sure(newel.Fit(t.Context(), data.rows(0, cut), newel.Options{Basis: atOnce.State, KeepState: true})).State
			merged := withRows(t, basis, data.rows(cut+2, c.rows))
			for _, other := range []*newel.State{basis, first, withRows(t, basis, data.rows(cut, cut+2))} {
				merged = sure(merged.Merge(other, newel.UpdateOptions{}))
			}
			for way, state := range map[string]*newel.State{"updated": withRows(t, first, data.rows(cut, c.rows)), "merged": merged} {
				model := sure(state.Fit(t.Context(), newel.Options{})).Model
				if far := data.farthestApart(model, atOnce.Model); !(far <= 1e-8) || model.Spec().Rows != c.rows {
					t.Errorf("%s: predictions differ by %g, on %d rows", way, far, model.Spec().Rows)
				}
			}
		})
	}
}

func TestAddedRowsWidenTheRangesAndSupportMoreUnits(t *testing.T) {
	data := newShardable(4000, 2, false)
	// The first rows' targets are shuffled, so that they support only a constant and a huge ridge.
	rand.New(rand.NewPCG(1, 0)).Shuffle(24, func(i, j int) { data[5].Re[i], data[5].Re[j] = data[5].Re[j], data[5].Re[i] })
	first := sure(newel.Fit(t.Context(), data.rows(0, 24), newel.Options{KeepState: true, MaxUnits: new(128)}))
	before := stateBytes(first.State)
	model := sure(withRows(t, first.State, data.rows(24, 4000)).Fit(t.Context(), newel.Options{})).Model
	test := sure(model.Evaluate(t.Context(), newShardable(1000, 9, false).rows(0, 1000), newel.EvaluateOptions{}))[0]
	if first.Model.Units() > 0 || test.MSE > 0.1 {
		t.Errorf("%d units on 24 rows, and %d on 4000, with a test MSE of %g where the variance is 1.2", first.Model.Units(), model.Units(), test.MSE)
	}
	if got, want := model.Spec().Inputs[0].High[0], slices.Max(data[0].Re); got != want {
		t.Errorf("the range ends at %g, want %g", got, want)
	}
	if !bytes.Equal(before, stateBytes(first.State)) {
		t.Error("the first state changed")
	}
}

func TestAddUnitsTakesOnlyTheSameRows(t *testing.T) {
	data := newShardable(601, 3, false)
	small := sure(newel.Fit(t.Context(), data.rows(0, 600), newel.Options{Units: new(8), KeepState: true}))
	grown := sure(sure(small.State.AddUnits(t.Context(), data.rows(0, 600), 40, newel.UpdateOptions{})).Fit(t.Context(), newel.Options{}))
	top := grown.Stairs[len(grown.Stairs)-1]
	if grown.Model.Units() != 48 || top.TrainMSE > small.Stairs[len(small.Stairs)-1].TrainMSE/2 {
		t.Errorf("got %+v", grown.Stairs)
	}
	if far := data.farthestApart(sure(grown.Model.WithUnits(8)), small.Model); far > 1e-8 {
		t.Errorf("the old stair moved by %g", far)
	}
	for want, other := range map[string]newel.Data{"the data has 300": data.rows(0, 300), "other values": data.rows(1, 601)} {
		if _, err := small.State.AddUnits(t.Context(), other, 4, newel.UpdateOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMergeRefusesAnotherBasis(t *testing.T) {
	data := newShardable(200, 4, false)
	state := func(to int, options newel.Options) *newel.State {
		options.Units = new(8)
		return sure(newel.NewBasis(t.Context(), data.rows(0, to), options))
	}
	for want, other := range map[string]*newel.State{
		"scalings": state(100, newel.Options{}), "hidden layers": state(200, newel.Options{Seed: 1}), "columns": state(200, newel.Options{Ignore: []string{"sum"}}),
	} {
		if _, err := state(200, newel.Options{}).Merge(other, newel.UpdateOptions{}); !errors.Is(err, newel.ErrBasis) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABatchCountsOnlyOnce(t *testing.T) {
	data, ctx := newShardable(300, 6, false), t.Context()
	first := sure(newel.Fit(ctx, data.rows(0, 100), newel.Options{Units: new(4), KeepState: true})).State
	second := withRows(t, first.Basis(), data.rows(100, 200))
	both := sure(sure(first.Merge(second, newel.UpdateOptions{})).AddUnits(ctx, data.rows(0, 200), 2, newel.UpdateOptions{}))
	reversed := newShardable(300, 6, false)
	for _, column := range reversed {
		slices.Reverse(column.Re)
		slices.Reverse(column.Text)
	}
	for name, again := range map[string]newel.Data{"first": data.rows(0, 100), "reversed": reversed.rows(100, 200), "grown": data.rows(100, 300)} {
		if _, _, err := both.Add(ctx, again, newel.UpdateOptions{}); !errors.Is(err, newel.ErrRepeat) || !strings.Contains(err.Error(), "up to row 100") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	shard := withRows(t, both.Basis(), data.rows(100, 200))
	if _, err := both.Merge(shard, newel.UpdateOptions{}); !errors.Is(err, newel.ErrRepeat) {
		t.Errorf("merging gave %v", err)
	}
	allow := newel.UpdateOptions{AllowRepeats: true}
	if added, _, err := sure(both.Merge(shard, allow)).Add(ctx, data.rows(0, 100), allow); err != nil || added.Rows() != 400 {
		t.Errorf("with repeats allowed, got %v", err)
	}
}

func TestASavedStateStillKnowsItsRows(t *testing.T) {
	state := sure(newel.LoadState(bytes.NewReader(sure(os.ReadFile("testdata/saved/instant-fingerprint.state")))))
	if _, _, err := state.Add(t.Context(), newel.Data{Source: readTable(t, "testdata/saved/table.csv")}, newel.UpdateOptions{}); !errors.Is(err, newel.ErrRepeat) {
		t.Errorf("got %v", err)
	}
}

// sealed returns a state file with a true checksum.
func sealed(header, factor []byte) []byte {
	file := slices.Concat([]byte("newel-state 1\n"), header, []byte("\n"), factor)
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}

func unsealed(file []byte) (header, factor []byte) {
	parts := bytes.SplitN(file[:len(file)-sha256.Size], []byte("\n"), 3)
	return parts[1], parts[2]
}

// An earlier release reads the first line to tell a later state from a damaged one.
func TestAStateFileStatesTheVersionOfItsFrame(t *testing.T) {
	_, files := smallStates(t)
	released := stateBytes(sure(newel.LoadState(bytes.NewReader(sure(os.ReadFile("testdata/saved/instant-real.state"))))))
	for want, file := range map[string][]byte{"newel-state 2": files[0], "newel-state 1": released} {
		if line, _, _ := bytes.Cut(file, []byte("\n")); string(line) != want {
			t.Errorf("the first line is %q, want %q", line, want)
		}
	}
	later := bytes.Replace(files[0], []byte("newel-state 2"), []byte("newel-state 3"), 1)
	if _, err := newel.LoadState(bytes.NewReader(later)); err == nil || !strings.Contains(err.Error(), "upgrade Newel") {
		t.Errorf("a later version gives %v", err)
	}
}

func TestLoadStateRefusesAFalseHeader(t *testing.T) {
	header, factor := unsealed(sure(os.ReadFile("testdata/saved/instant-real.state")))
	for _, c := range [][3]string{
		{`"format":"newel-model",`, ``, "has format"},
		{`"rows":60`, `"rows":9223372036854775807`, "it counts"},
		{`"features":[`, `"signal":{},"features":[`, "not a table's"},
		{`"outputs":[{`, `"outputs":[{"tanh":true,`, "have a link"},
		{`"basis":`, `"fingerprints":[2,1],"basis":`, "out of order"},
		{`"chosen_on":60`, `"chosen_on":-1`, "out of range"},
		{`"linear":true`, `"linear":false`, "changed"},
	} {
		file := sealed(bytes.Replace(header, []byte(c[0]), []byte(c[1]), 1), factor)
		if _, err := newel.LoadState(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

// smallStates returns some rows, and the files of a real and a complex state of them and of their bases.
func smallStates(t testing.TB) (data newel.Data, files [][]byte) {
	for _, isComplex := range []bool{true, false} {
		data = newShardable(12, 7, isComplex).rows(0, 12)
		state := sure(newel.Fit(t.Context(), data, newel.Options{Units: new(1), KeepState: true, Inputs: []string{"a"}})).State
		files = append(files, stateBytes(state), stateBytes(state.Basis()))
	}
	return data, files
}

// useState requires a file that loads to survive all that a state can do, and to give only states and models that load.
func useState(t *testing.T, file []byte, data newel.Data) {
	state, err := newel.LoadState(bytes.NewReader(file))
	if err != nil {
		return
	}
	options := newel.UpdateOptions{AllowRepeats: true, Threads: 1}
	added, _, _ := state.Add(t.Context(), data, options)
	merged, _ := state.Merge(state, options)
	grown, _ := state.AddUnits(t.Context(), data, 1, options)
	for _, s := range []*newel.State{state, added, merged, grown} {
		if s == nil {
			continue
		}
		var again bytes.Buffer
		err := s.Save(&again)
		if _, failure := newel.LoadState(&again); err != nil || failure != nil {
			t.Errorf("a state does not load: %v", errors.Join(err, failure))
		}
		for _, validation := range []newel.Data{{}, data} {
			if result, err := s.Fit(t.Context(), newel.Options{Validation: validation, Threads: 1}); err == nil {
				check(newel.Load(bytes.NewReader(saved(t, result.Model))))(t)
			}
		}
	}
}

func TestAnyNumberInAStateMayBeExtreme(t *testing.T) {
	data, files := smallStates(t)
	header, factor := unsealed(files[2])
	for _, at := range regexp.MustCompile(`-?\d[\d.e+-]*`).FindAllIndex(header, -1) {
		for _, value := range []string{"0", "-1", "2", "1e-300", "1e308", "9223372036854775807"} {
			t.Run(fmt.Sprintf("%s%s", header[max(0, at[0]-12):at[0]], value), func(t *testing.T) {
				useState(t, sealed(slices.Concat(header[:at[0]], []byte(value), header[at[1]:]), factor), data)
			})
		}
	}
}

func FuzzLoadState(f *testing.F) {
	data, files := smallStates(f)
	for _, file := range files {
		header, factor := unsealed(file)
		f.Add(header, factor)
	}
	f.Fuzz(func(t *testing.T, header, factor []byte) { useState(t, sealed(header, factor), data) })
}

func TestLoadStateRefusesDamage(t *testing.T) {
	result := sure(newel.Fit(t.Context(), newShardable(100, 5, false).rows(0, 100), newel.Options{Units: new(4), KeepState: true}))
	file := stateBytes(result.State)
	flipped := slices.Clone(file)
	flipped[len(file)-100] ^= 1
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a state file"}, {[]byte(`{"format":"newel-model"}`), "not a state file"},
		{file[:20], "damaged"}, {file[:len(file)-1], "damaged"}, {flipped, "damaged"},
		{bytes.Replace(file, []byte("state 2"), []byte("state 3"), 1), "upgrade"},
	} {
		if _, err := newel.LoadState(bytes.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
