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

// writeReport writes the report, if one was asked for.
func (f reportFlag) writeReport(env *environment, model *newel.Model, options report.Options) error {
	if f.Report == "" {
		return nil
	}
	return atomicfile.Write(f.Report, func(w io.Writer) error {
		return report.Write(env.ctx, w, model, options)
	})
}
