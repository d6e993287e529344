package study

import (
	"context"
	"fmt"
	"iter"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/amplifier"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/table/intake"
)

// The weights are fitted to at most fittedSamples, in runs that are spread over the record.
const fittedSamples, fittedRuns = 1 << 16, 32

// Training is a record as rows, each with all its taps.
type Training struct {
	Window taps.Window
	// Rows are those of the given Samples of the record. Scan reads all of them, which number Total.
	Rows    network.Rows
	Samples []int
	Total   int
	Scan    func(context.Context) iter.Seq2[network.Rows, error]
}

func (s *Study) training(r capture.Record) Training {
	encoded, runs := s.encode(r), s.runs(r.Inputs.Cols)
	first, count := s.window.Inside(encoded.Len())
	t := Training{Window: s.window, Rows: s.window.Rows(network.Rows{}, encoded, runs...), Total: count}
	for _, run := range runs {
		t.Samples = append(t.Samples, network.Span(run.First, run.Count)...)
	}
	t.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			var rows network.Rows
			for done := 0; done < count; done += dataset.BlockRows {
				rows = s.window.Rows(rows, encoded, taps.Run{First: first + done, Count: min(dataset.BlockRows, count-done)})
				if err := ctx.Err(); !yield(rows, err) || err != nil {
					return
				}
			}
		}
	}
	return t
}

// Validation reads another record of the same system, and returns its rows to score.
func (s *Study) Validation(ctx context.Context, name string, examples *intake.Examples) (network.Rows, error) {
	r, err := capture.Read(ctx, name, examples)
	if err != nil {
		return network.Rows{}, err
	}
	if s.Plan != nil {
		// The plan gives the drive for any input, so only that is needed.
		if r.Inputs.Cols < amplifier.FewestSamples || dsp.Power(r.Inputs) == 0 {
			return network.Rows{}, fmt.Errorf("%s: the input is too short, or silent", name)
		}
		r = s.Plan.Record(r)
	} else if r, err = receiver.Like(ctx, r, s.record, receiver.Options{Conjugate: s.Conjugate, Pool: s.Pool}); err != nil {
		return network.Rows{}, err
	}
	if err := s.checkWindow(r); err != nil {
		return network.Rows{}, err
	}
	return s.window.Rows(network.Rows{}, s.encode(r), s.runs(r.Inputs.Cols)...), nil
}

// encode returns a record's channels and outputs.
func (s *Study) encode(r capture.Record) network.Rows {
	inputs := r.Inputs.Clone()
	filter.Prepare(inputs, s.coder.Inputs, s.unlagged.Signal.Channels)
	return s.coder.Rows(network.Rows{}, inputs, r.Targets)
}

// runs returns the samples of a record to fit or to score: those inside it, or an even share of them.
func (s *Study) runs(length int) (runs []taps.Run) {
	first, count := s.window.Inside(length)
	if count <= fittedSamples {
		return []taps.Run{{First: first, Count: count}}
	}
	for i := range fittedRuns {
		runs = append(runs, taps.Run{First: first + i*count/fittedRuns, Count: fittedSamples / fittedRuns})
	}
	return runs
}
