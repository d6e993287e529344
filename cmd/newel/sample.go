package main

import (
	"io"

	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/papers"
)

type sampleCmd struct {
	Name   string `arg:"" optional:"" help:"The data set. Leave it out for a list."`
	Seed   uint64 `default:"1" placeholder:"S" help:"Which random draw (default: 1)."`
	Test   bool   `help:"Write the test set, not the training set."`
	Output string `short:"o" placeholder:"FILE" help:"Write here, not to standard output."`
}

func (c *sampleCmd) Run(env *environment) error {
	if c.Name == "" {
		var rows [][]string
		for _, sample := range papers.Samples() {
			rows = append(rows, []string{sample.Name, sample.About})
		}
		env.printf("%s", table(rows, alignLeft))
		return nil
	}
	sample, err := papers.FindSample(c.Name)
	if err != nil {
		return usageError{err}
	}
	draw := sample.Train
	if c.Test {
		draw = sample.Test
	}
	columns := draw(c.Seed)
	var fields []dataset.Field
	for _, column := range columns {
		fields = append(fields, column.Field)
	}
	return env.writeOutput(c.Output, func(file io.Writer) error {
		writer, err := datafile.NewWriter(file, c.Output, fields)
		if err != nil {
			return err
		}
		if err := writer.Write(columns); err != nil {
			return err
		}
		return writer.Close()
	})
}
