package main

import (
	"fmt"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/numeral"
)

// A presenter holds the flags that say how to show a result.
type presenter struct {
	JSON    bool
	Threads int
}

// present prints what a fit found. Its model is saved by now, whatever happens to the test data.
func (c presenter) present(env *environment, result *newel.Result, path string, test newel.Data, took time.Duration) error {
	env.note(result.Notes...)
	var score *newel.Score
	if test.Source != nil {
		scores, err := result.Model.Evaluate(env.ctx, test, newel.EvaluateOptions{Threads: c.Threads})
		if err != nil {
			return fmt.Errorf("the model is saved in %s, but could not be tested: %w", path, err)
		}
		score = &scores[0]
		env.note(score.Notes...)
	}
	model := result.Model.Spec()
	if c.JSON {
		summary := summarise(model, result.Stairs)
		summary.Model, summary.Seconds, summary.Test = path, took.Seconds(), score
		summary.responseSummary = summariseResponse(env, result.Model)
		return env.printJSON(summary)
	}
	printModel(env, model, result.Stairs)
	printPassivity(env, result.Model)
	if score != nil {
		env.printf("\nOn the test data:\n")
		printScore(env, *score)
	}
	env.printf("\nSaved %s (%s s).\n", path, numeral.Spell(took.Seconds(), 3))
	return nil
}
