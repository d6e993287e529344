package newel_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/seeded"
	"github.com/newel-ml/newel/spec"
)

// lookingAhead returns a model that reads later samples, and an input for it.
func lookingAhead(t *testing.T) (*newel.Model, []complex128) {
	t.Helper()
	x, y := capture(1, 700)
	return fitModel(t, signalData(t, x[:680], y[20:]), signalOptions(12)), x
}

func TestFilterGivesTheSameBitsHoweverTheStreamIsCut(t *testing.T) {
	model, x := lookingAhead(t)
	filter := check(model.Filter())(t)
	if filter.Latency() < 3 {
		t.Fatalf("the latency is %d, but the output leads by 3", filter.Latency())
	}
	startup := model.Spec().Startup()
	seeded.Check(t, func(r *rapid.T) {
		record := x[:rapid.IntRange(0, len(x)).Draw(r, "length")]
		var y []complex128
		for taken := 0; taken < len(record); {
			count := min(len(record)-taken, rapid.IntRange(0, 300).Draw(r, "piece"))
			y = check(filter.ProcessComplex(y, record[taken:][:count]))(t)
			if taken += count; taken >= startup && len(y) != taken-filter.Latency() {
				r.Fatalf("%d predictions after %d samples", len(y), taken)
			}
		}
		if !slices.Equal(filter.FlushComplex(y), respond(t, model, record)) {
			r.Fatal("the stream's predictions differ from the record's")
		}
	})
}

func TestFilterRefusesBadSamplesWithoutLosingItsPlaceOrAllocating(t *testing.T) {
	model, x := lookingAhead(t)
	filter := check(model.Filter())(t)
	y := check(filter.ProcessComplex(nil, x[:100]))(t)
	if _, err := filter.ProcessComplex(y, []complex128{1, complex(0, math.NaN())}); err == nil || err.Error() != "sample 102: an input is NaN" {
		t.Errorf("got %v", err)
	}
	if y = filter.FlushComplex(check(filter.ProcessComplex(y, x[100:]))(t)); !slices.Equal(y, respond(t, model, x)) {
		t.Error("the refused samples changed the predictions")
	}
	// The race detector makes a pool drop some workspaces, so one clean run is the most to ask.
	allocations := drawn(20, func(int) float64 {
		return testing.AllocsPerRun(1, func() { y, _ = filter.ProcessComplex(y[:0], x[:50]) })
	})
	if slices.Min(allocations) > 0 {
		t.Errorf("%v allocations a call", allocations)
	}
}

func TestDamagedSignalModelsAreRefused(t *testing.T) {
	model, _ := lookingAhead(t)
	for name, damage := range map[string]func(*spec.Model){
		"lags in a table": func(m *spec.Model) { m.Signal = nil },
		"far history":     func(m *spec.Model) { m.Features[0].Lag = math.MaxInt },
		"far future":      func(m *spec.Model) { m.Features[0].Lag = math.MinInt },
		"far delay":       func(m *spec.Model) { m.Signal.Delay = math.MinInt },
		"no channel":      func(m *spec.Model) { m.Signal.Channels = nil },
		"long extension":  func(m *spec.Model) { m.Signal.Channels[0].Extension = make([][2]float64, 65) },
		"negative limit":  func(m *spec.Model) { m.Signal.Limit = -1 },
		"no gain":         func(m *spec.Model) { m.Signal.Inverse = &spec.Inverse{} },
	} {
		m := model.Spec()
		damage(m)
		var file bytes.Buffer
		if err := m.Write(&file); err != nil {
			t.Fatal(err)
		}
		if _, err := newel.Load(&file); err == nil {
			t.Errorf("%s: it was loaded", name)
		}
	}
}
