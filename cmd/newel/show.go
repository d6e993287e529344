package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/spec"
)

type showCmd struct {
	modelArgs
	JSON    bool `xor:"form" help:"Print the description as one JSON object."`
	Formula bool `xor:"form" help:"Print only the equation, in the columns' names."`
}

func (c *showCmd) Run(env *environment) error {
	model, err := c.load()
	if err != nil {
		return err
	}
	if c.Formula {
		return env.writeOutput("", func(w io.Writer) error { return export.WriteFormula(w, model) })
	}
	m := model.Spec()
	if c.JSON {
		summary := summarise(m, model.Stairs())
		summary.responseSummary = summariseResponse(env, model)
		return env.printJSON(summary)
	}
	env.printf("Fitted by %s to %d rows.\n\n", m.Method, m.Rows)
	rows := [][]string{{"column", "role", "kind", "training range"}}
	for i, field := range m.Schema.Inputs {
		rows = append(rows, []string{printable(field.Name), "input", describe.Kind(field), describeDomain(field, m.Inputs[i])})
	}
	for t, field := range m.Schema.Targets {
		rows = append(rows, []string{printable(field.Name), "target", string(field.Kind), describeDomain(field, m.Targets[t])})
	}
	env.printf("%s", table(rows, alignLeft))
	printPoles(env, m, model.Rational())
	printModel(env, m, model.Stairs())
	printPassivity(env, model)
	return nil
}

func describeDomain(field dataset.Field, d spec.Domain) string {
	if d.Levels == nil {
		return describe.Extent(field, d, 6)
	}
	var levels []string
	for _, level := range d.Levels {
		levels = append(levels, describe.Level(level))
	}
	return listSome(levels, 12)
}

// printModel prints the staircase, and what is known about the stair in use.
func printModel(env *environment, m *spec.Model, stairs []newel.Stair) {
	chosen := m.Stair(m.Chosen)
	env.printf("\n%s\nChose %s, with %s, because %s.\n", stairTable(stairs, m.Chosen, signalPower(m), m.MaxError), describeBlocks(m), describe.Count(chosen.Params, "parameter"), printable(m.Reason))
	for _, reading := range describe.Readings(m) {
		env.printf("%s: %s\n", reading.Phrase, listSome(reading.Names, 16))
	}
	if small := describe.Compact(m); small != nil && small.Params < chosen.Params && chosen.Worst == nil {
		size := describe.Count(small.Params, "parameter")
		env.printf("The smallest within 10%% of the lowest held-out error is stair %d, with %s.\n", small.Units, size)
	}
	printWorst(env, m)
	printSignal(env, m)
	if held := chosen.HeldOut; held != nil {
		env.printf("Expected on new data, from %s:\n", printable(m.HeldOutBy))
		for t, field := range m.Schema.Targets {
			env.printf("  %s: %s\n", printable(field.Name), expected(held, t, field))
		}
	}
	if shares := chosen.Importance; len(shares) > 1 && slices.Max(shares) > 0 {
		order := network.Span(0, len(shares))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
		var inputs []string
		for _, i := range order {
			inputs = append(inputs, fmt.Sprintf("%s %.0f%%", m.Schema.Inputs[i].Name, 100*shares[i]))
		}
		env.printf("Importance: %s\n", listSome(inputs, 16))
	}
}

// expected words one target's held-out error.
func expected(held *spec.HeldOut, target int, field dataset.Field) string {
	if field.Kind == dataset.Text {
		return "accuracy " + describeClassified(held.Classified)
	}
	rmse := "RMSE " + figure(math.Sqrt(held.MSE[target]))
	if held.IsRelative(target) {
		return fmt.Sprintf("relative error %s, %s", numeral.Percent(held.Relative[target], 3), rmse)
	}
	return rmse
}

// describeBlocks counts the blocks in use by kind, as in "8 linear terms and 3 tanh units".
func describeBlocks(m *spec.Model) string { return describe.BlockList(m, describe.Count) }
