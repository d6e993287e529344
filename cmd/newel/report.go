package main

import "github.com/newel-ml/newel"

type reportFlag struct {
	Report string `placeholder:"FILE.html" help:"Write a page of plots that works offline."`
}

// writeReport writes the report, if one was asked for. Either kind of data may have no Source.
func (f reportFlag) writeReport(_ *environment, _ *newel.Model, _, _ newel.Data) error {
	if f.Report != "" {
		return badUsage("--report is not built yet")
	}
	return nil
}
