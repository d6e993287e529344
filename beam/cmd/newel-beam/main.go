// Command newel-beam fits an instant model to many files, on any Apache Beam runner.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/s3" // beamx registers only local files and gs://
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	newelbeam "github.com/newel-ml/newel/beam"
)

func main() {
	var o newelbeam.Options
	input := flag.String("input", "", "The data files, as a pattern such as data/*.csv.")
	model := flag.String("output", "", "Save the model here.")
	state := flag.String("state", "", "Save the state here too, for newel update and newel merge.")
	flag.Func("target", "The columns to predict (default: the last).", list(&o.Roles.Targets))
	flag.Func("inputs", "The columns to predict from (default: the others).", list(&o.Roles.Inputs))
	flag.Func("ignore", "Columns to leave out.", list(&o.Roles.Ignore))
	flag.StringVar(&o.Roles.Group, "group", "", "Rows with the same value here are held out together.")
	flag.StringVar(&o.Roles.Weights, "weights", "", "A column of weights. A weight of 2 counts as a repeated row.")
	flag.BoolVar(&o.Roles.Classify, "classify", false, "The target is a label, even if it is a number.")
	flag.BoolVar(&o.Roles.DropMissing, "drop-missing", false, "Leave out rows with an empty or NaN cell.")
	flag.StringVar(&o.Reading.Encoding, "encoding", "", "The encoding of text files, such as windows-1252.")
	flag.Func("skip", "Skip this many lines before the header.", optional(&o.Reading.Skip, strconv.Atoi))
	flag.Func("decimal", "The decimal mark, point or comma.", decimalMark(&o.Reading.Decimal))
	flag.Func("missing", "Further cells that mean a missing value.", list(&o.Reading.Missing))
	flag.Func("not-missing", "Values that are data, though they look like codes for a missing one.", numbers(&o.NotMissing))
	flag.Func("categories", "Columns that hold labels, to be taken as they are spelled.", list(&o.Reading.Categories))
	flag.Func("units", "Give exactly this size.", optional(&o.Units, strconv.Atoi))
	flag.Func("max-units", "Grow no further than this.", optional(&o.MaxUnits, strconv.Atoi))
	flag.Func("ridge", "Fix the weight decay.", optional(&o.Ridge, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }))
	flag.BoolVar(&o.AllowRepeats, "allow-repeats", false, "Let two files have the same rows.")
	flag.Uint64Var(&o.Seed, "seed", 0, "Seed for the random choices.")
	flag.Parse()
	beam.Init()

	if *input == "" || *model == "" || *model == *state || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "error: give --input 'PATTERN', in quotes, and --output MODEL; --state must be another file")
		os.Exit(2)
	}
	if err := run(context.Background(), *input, *model, *state, o); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, pattern, model, state string, options newelbeam.Options) error {
	system, err := filesystem.New(ctx, pattern)
	if err != nil {
		return err
	}
	files, err := system.List(ctx, pattern)
	if err := errors.Join(err, system.Close()); err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("no file matches %s", pattern)
	}
	if slices.Contains(files, model) || slices.Contains(files, state) {
		return fmt.Errorf("an output matches %s, and would overwrite an input", pattern)
	}
	slices.Sort(files)
	pipeline, scope := beam.NewPipelineWithRoot()
	newelbeam.Save(scope, newelbeam.Fit(scope, files, options), model, state)
	return beamx.Run(ctx, pipeline)
}

func list(names *[]string) func(string) error {
	return func(text string) error {
		*names = append(*names, strings.Split(text, ",")...)
		return nil
	}
}

func numbers(values *[]float64) func(string) error {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			x, err := strconv.ParseFloat(item, 64)
			if err != nil {
				return err
			}
			*values = append(*values, x)
		}
		return nil
	}
}

func decimalMark(mark *byte) func(string) error {
	return func(text string) error {
		if *mark = map[string]byte{"point": '.', "comma": ','}[text]; *mark == 0 {
			return errors.New("give point or comma")
		}
		return nil
	}
}

func optional[T any](value **T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		parsed, err := parse(text)
		*value = &parsed
		return err
	}
}
