package main

import (
	"cmp"

	"github.com/newel-ml/newel/internal/papers"
)

type reproduceCmd struct {
	Paper   string `arg:"" help:"The paper: c-ssf or reil."`
	Quick   bool   `help:"Shrink the experiments to about a minute."`
	Output  string `short:"o" placeholder:"DIR" help:"The folder for the tables and figures (default: PAPER-results)."`
	Resume  bool   `help:"Keep the runs that the folder holds, and make only the rest."`
	Seed    uint64 `default:"1" placeholder:"S" help:"Which random draw of the data (default: 1)."`
	Threads int    `placeholder:"N" help:"Use at most this many threads (default: one per CPU)."`
}

func (c *reproduceCmd) Run(env *environment) error {
	paper, err := papers.FindPaper(c.Paper)
	if err != nil {
		return usageError{err}
	}
	dir := cmp.Or(c.Output, paper.Name+"-results")
	report, err := paper.Reproduce(env.ctx, papers.Options{
		Dir: dir, Quick: c.Quick, Resume: c.Resume, Seed: c.Seed, Threads: c.Threads, Logf: env.logf,
	})
	if err != nil {
		return err
	}
	env.printf("%s", report)
	env.logf("The tables and figures are in %s.\n", dir)
	return nil
}
