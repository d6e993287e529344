package main

import (
	"io"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

type predictCmd struct {
	modelArgs
	Data     string  `arg:"" help:"The data file, or - for standard input."`
	Output   string  `short:"o" placeholder:"FILE" help:"Write here: CSV, or .npy, .cf32 or Touchstone by extension (default: CSV on standard output)."`
	Scores   bool    `help:"Add a column with each class's probability."`
	Interval float64 `placeholder:"0.95" help:"Add columns that hold the true value with this probability."`
	reader
}

func (c *predictCmd) Run(env *environment) error {
	defer c.close()
	if c.Interval < 0 || c.Interval >= 1 {
		return badUsage("--interval is a probability between 0 and 1, such as 0.95")
	}
	if err := checkOutputs([]string{c.Output}, c.Model, c.Data); err != nil {
		return err
	}
	model, err := c.load()
	if err != nil {
		return err
	}
	data, err := c.openOnly(env.ctx, c.Data, "")
	if err != nil {
		return err
	}
	stream, err := model.Stream(data, newel.StreamOptions{Scores: c.Scores, Interval: c.Interval, Inputs: datafile.IsTouchstone(c.Output), Threads: c.Threads})
	if err != nil {
		return err
	}
	return env.writeOutput(c.Output, func(file io.Writer) error {
		writer, err := c.newWriter(file, model, stream.Fields)
		if err != nil {
			return err
		}
		writer.Threads = c.Threads
		notes, err := stream.Run(env.ctx, writer.Write)
		if err != nil {
			return err
		}
		env.note(notes...)
		return writer.Close()
	})
}

func (c *predictCmd) newWriter(file io.Writer, model *newel.Model, fields []dataset.Field) (*datafile.Writer, error) {
	if datafile.IsTouchstone(c.Output) {
		return datafile.NewTouchstoneWriter(file, c.Output, fields, model.Spec().Schema.Reference)
	}
	return datafile.NewWriter(file, c.Output, fields)
}
