package main

import (
	"io"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/atomicfile"
	"github.com/newel-ml/newel/report"
)

type reportFlag struct {
	Report string `placeholder:"FILE.html" help:"Write a page of checks and plots that works offline."`
}

// writeReport writes the report, if one was asked for. Either kind of data may have no Source.
func (f reportFlag) writeReport(env *environment, model *newel.Model, train, test newel.Data, threads int) error {
	if f.Report == "" {
		return nil
	}
	return atomicfile.Write(f.Report, func(w io.Writer) error {
		return report.Write(env.ctx, w, model, report.Options{Train: train, Test: test, Threads: threads})
	})
}
