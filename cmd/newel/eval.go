package main

import (
	"fmt"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/report"
	"github.com/newel-ml/newel/spec"
)

type evalCmd struct {
	modelArgs
	Data      string `arg:"" help:"The data file, or - for standard input."`
	Targets   string `arg:"" optional:"" help:"A second file that holds the targets."`
	AllStairs bool   `help:"Score every stair as well."`
	JSON      bool   `help:"Print the result as one JSON object."`

	measureFlags `group:"Signals"`
	weightsFlag
	reportFlag
	reader
}

func (c *evalCmd) Run(env *environment) error {
	defer c.close()
	if err := checkOutputs([]string{c.Report}, c.Model, c.Data, c.Targets); err != nil {
		return err
	}
	model, err := c.load()
	if err != nil {
		return err
	}
	data, err := c.openOnly(env.ctx, c.Data, c.Targets)
	if err != nil {
		return err
	}
	data.Weights = c.Weights
	if c.Through != "" {
		return c.through(env, model, data)
	}
	scores, err := model.Evaluate(env.ctx, data, c.options())
	if err != nil {
		return err
	}
	score := scores[slices.IndexFunc(scores, func(s newel.Score) bool { return s.Units == model.Units() })]
	env.note(score.Notes...)
	if err := c.writeReport(env, model, report.Options{Test: data, Threads: c.Threads}); err != nil {
		return err
	}
	if !c.AllStairs {
		scores = nil
	}
	if c.JSON {
		return env.printJSON(struct {
			newel.Score
			Stairs []newel.Score `json:"stairs,omitempty"`
		}{score, scores})
	}
	if scores != nil {
		printStairScores(env, scores, model.Units())
	}
	printScore(env, score)
	return nil
}

func (c *evalCmd) options() newel.EvaluateOptions {
	return newel.EvaluateOptions{AllStairs: c.AllStairs, Band: c.band(), Threads: c.Threads}
}

func printStairScores(env *environment, scores []newel.Score, chosen int) {
	rows := [][]string{{"units", "params", "MSE", "RMSE"}}
	if scores[0].ClassScore != nil {
		rows[0] = append(rows[0], "log loss", "accuracy")
	} else if scores[0].SignalScore != nil {
		rows[0] = append(rows[0], "NMSE", "inside")
	}
	for _, s := range scores {
		row := []string{fmt.Sprint(s.Units), fmt.Sprint(s.Params), figure(s.MSE), figure(s.RMSE)}
		if s.ClassScore != nil {
			row = append(row, figure(s.LogLoss), fmt.Sprintf("%.2f%%", 100*s.Accuracy))
		} else if s.SignalScore != nil {
			row = append(row, decibels(s.NMSE), decibels(s.InsideNMSE))
		}
		if s.Units == chosen {
			row = append(row, "<- chosen")
		}
		rows = append(rows, row)
	}
	env.printf("%s\n", table(rows, alignRight))
}

func printScore(env *environment, s newel.Score) {
	counted := describe.Count(s.Rows, "row")
	if s.Weights != "" {
		counted += " weighted by " + printable(s.Weights)
	}
	env.printf("%s, %s, %s\n", counted, describeSize(s.Units, s.Family), describe.Count(s.Params, "parameter"))
	if s.ClassScore != nil {
		printConfusion(env, s.ClassScore)
		return
	}
	rows := [][]string{{"target", "RMSE", "MSE", "mean absolute error", "median error", "max error", "R²"}}
	for _, t := range s.Targets {
		rows = append(rows, []string{printable(t.Name), figure(t.RMSE), figure(t.MSE), figure(t.MAE), figure(t.Median), figure(t.Max), fmt.Sprintf("%.6f", t.R2)})
	}
	env.printf("%s", table(rows, alignRight))
	if s.SignalScore != nil {
		printSignalScore(env, s.SignalScore)
	}
}

func printConfusion(env *environment, s *newel.ClassScore) {
	rows := [][]string{{"actual \\ predicted"}}
	for i, class := range s.Classes {
		rows[0] = append(rows[0], printable(class))
		row := []string{printable(class)}
		for _, n := range s.Confusion[i] {
			row = append(row, fmt.Sprint(n))
		}
		rows = append(rows, row)
	}
	classified := spec.Classified{Accuracy: s.Accuracy, Commonest: s.Commonest, LogLoss: s.LogLoss, AUC: s.AUC}
	env.printf("Accuracy %s\n\n%s", describeClassified(classified), table(rows, alignRight))
}

// describeClassified goes on from the word accuracy.
func describeClassified(c spec.Classified) string {
	text := fmt.Sprintf("%.2f%%", 100*c.Accuracy)
	if c.Commonest > 0 {
		text += fmt.Sprintf(" (always the commonest class: %.2f%%), log loss %s", 100*c.Commonest, figure(c.LogLoss))
	}
	if c.AUC != nil {
		text += fmt.Sprintf(", AUC %.4f", *c.AUC)
	}
	return text
}

func figure(x float64) string { return numeral.Spell(x, 4) }
