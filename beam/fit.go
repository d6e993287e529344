// Package newelbeam fits an instant model to many files on Apache Beam.
//
// One pass draws a sample, from which the scaling and the hidden layer are
// chosen. A second sums each file's rows into a [newel.State], and a combiner
// merges those, as newel merge does.
package newelbeam

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

// Options are the ones of [newel.Options] that apply.
type Options struct {
	Roles   dataset.Roles
	Reading Reading
	// NotMissing is as in [newel.Data].
	NotMissing []float64
	// Units fixes the size, and MaxUnits limits it. Ridge fixes the weight decay.
	Units, MaxUnits *int
	Ridge           *float64
	Seed            uint64
	// AllowRepeats lets two files have the same rows, as in [newel.UpdateOptions].
	AllowRepeats bool
}

func init() {
	register.DoFn2x2[context.Context, string, []byte, error](&firstSchema{})
	register.DoFn3x0[[]byte, func(*int) bool, func([]byte)](&ifComplete{})
	register.DoFn2x0[[]byte, func(string, []byte)](&withEachFile{})
	register.DoFn3x2[context.Context, string, []byte, []byte, error](&sampleFile{})
	register.Function2x2(mergeSamples)
	register.DoFn2x2[context.Context, []byte, []byte, error](&chooseBasis{})
	register.DoFn3x2[context.Context, string, []byte, []byte, error](&sumFile{})
	register.Combiner1[[]byte](&mergeStates{})
	register.DoFn2x1[context.Context, []byte, error](&save{})
}

// Fit returns a collection of one element: the state of all the files' rows, as
// [newel.State.Save] writes it. There must be a file, and the first decides the columns.
func Fit(s beam.Scope, files []string, options Options) beam.PCollection {
	s = s.Scope("newel.Fit")
	schema := beam.ParDo(s, &firstSchema{options}, beam.Create(s, files[0]))
	sample := pass(s.Scope("sample"), files, schema, &sampleFile{options}, mergeSamples)
	return pass(s.Scope("sum"), files, beam.ParDo(s, &chooseBasis{options}, sample), &sumFile{options}, &mergeStates{options.AllowRepeats})
}

// pass reads every file, given one shared element, and merges the results.
//
// Prism runs later stages even after one has failed. So the shared element is no side
// input, whose absence would hide the real error, and a merge of only some files goes no further.
func pass(s beam.Scope, files []string, shared beam.PCollection, read, merge any) beam.PCollection {
	parts := beam.ParDo(s, read, beam.Reshuffle(s, beam.ParDo(s, &withEachFile{files}, shared)))
	return beam.ParDo(s, &ifComplete{len(files)}, beam.Combine(s, merge, parts), beam.SideInput{Input: stats.CountElms(s, parts)})
}

type withEachFile struct{ Files []string }

func (fn *withEachFile) ProcessElement(shared []byte, emit func(string, []byte)) {
	for _, path := range fn.Files {
		emit(path, shared)
	}
}

type ifComplete struct{ Files int }

func (fn *ifComplete) ProcessElement(merged []byte, next func(*int) bool, emit func([]byte)) {
	if parts := 0; next(&parts) && parts == fn.Files {
		emit(merged)
	}
}

// Save solves for the model of a state from Fit, and writes it. It writes the state too, unless its path is empty.
func Save(s beam.Scope, state beam.PCollection, modelPath, statePath string) {
	beam.ParDo0(s.Scope("newel.Save"), &save{modelPath, statePath}, state)
}

type sumFile struct{ Options Options }

func (fn *sumFile) ProcessElement(ctx context.Context, path string, basis []byte) ([]byte, error) {
	state, err := newel.LoadState(bytes.NewReader(basis))
	if err != nil {
		return nil, err
	}
	err = withFile(ctx, path, fn.Options.Reading, func(source dataset.Source) (err error) {
		data := newel.Data{Source: source, DropMissing: fn.Options.Roles.DropMissing, NotMissing: fn.Options.NotMissing}
		state, _, err = state.Add(ctx, data, newel.UpdateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return encoded(state.Save)
}

type mergeStates struct{ AllowRepeats bool }

func (fn *mergeStates) MergeAccumulators(a, b []byte) ([]byte, error) {
	if len(a) == 0 || len(b) == 0 { // a runner may start from an empty accumulator
		return append(a, b...), nil
	}
	first, errA := newel.LoadState(bytes.NewReader(a))
	second, errB := newel.LoadState(bytes.NewReader(b))
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	merged, err := first.Merge(second, newel.UpdateOptions{AllowRepeats: fn.AllowRepeats})
	if errors.Is(err, newel.ErrRepeat) {
		return nil, fmt.Errorf("two files have the same rows, so %w; leave one out, or give --allow-repeats", newel.ErrRepeat)
	}
	if err != nil {
		return nil, err
	}
	return encoded(merged.Save)
}

type save struct{ Model, State string }

func (fn *save) ProcessElement(ctx context.Context, saved []byte) error {
	state, err := newel.LoadState(bytes.NewReader(saved))
	if err != nil {
		return err
	}
	result, err := state.Fit(ctx, newel.Options{})
	if err != nil {
		return err
	}
	if fn.State != "" {
		if err := writeFile(ctx, fn.State, result.State.Save); err != nil {
			return err
		}
	}
	return writeFile(ctx, fn.Model, result.Model.Save)
}

func encoded(write func(io.Writer) error) ([]byte, error) {
	var buffer bytes.Buffer
	err := write(&buffer)
	return buffer.Bytes(), err
}
