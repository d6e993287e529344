package export

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/spec"
)

// A numbering is how a target's users count the places in a row.
type numbering struct {
	// first is the number of the first place, level or class.
	first int
	// pairs says that a complex column takes two places.
	pairs bool
}

// header describes the model in lines that are safe in a line comment of any
// target: users' text is quoted, so it has no control character, and cannot start or end a line.
func (n *network) header(by numbering) []string {
	m, stair := n.Model, n.stair()
	lines := []string{
		fmt.Sprintf("%s: a model of %s, fitted by Newel to %s.", n.Name, describe.Count(stair.Params, "parameter"), describe.Count(m.Rows, "row")),
		"", "Inputs, in order, with their training ranges. Beyond those the model is guessing.",
	}
	for i, input := range n.Inputs {
		lines = append(lines, by.column(i, input, input.ranges())...)
	}
	if slices.ContainsFunc(n.Inputs, func(c column) bool { return c.Gaps }) {
		lines = append(lines, "Give NaN for a value that is missing, if its input may be.")
	}
	if n.TakesUnseen() {
		lines = append(lines, fmt.Sprintf("Any other level has the number %d, and is taken as an average one.", by.first+spec.UnseenLevel))
	}
	if classes := m.Classes(); classes != nil {
		lines = append(lines, "", fmt.Sprintf("Outputs: a %s for each class of %q. The first of the highest wins.", n.Score(), n.Targets[0].Name))
		lines = append(lines, by.levels(classes, "  ")...)
		if held := stair.HeldOut; held != nil {
			lines = append(lines, fmt.Sprintf("Accuracy on held-out rows: %.2f%%.", 100*held.Accuracy))
		}
		return lines
	}
	lines = append(lines, "", "Outputs, in order.")
	for t, target := range n.Targets {
		about := fmt.Sprintf("RMSE %s on the training rows", numeral.Spell(math.Sqrt(stair.TrainMSE[t]), 4))
		if held := stair.HeldOut; held != nil {
			about = fmt.Sprintf("RMSE %s on held-out rows", numeral.Spell(math.Sqrt(held.MSE[t]), 4))
		}
		lines = append(lines, by.column(t, target, about)...)
	}
	if n.Stream != nil {
		lines = append(lines, n.describeSignal()...)
	}
	return lines
}

func (by numbering) column(i int, c column, about string) []string {
	place := fmt.Sprint(by.first + i)
	if by.pairs {
		place = fmt.Sprint(c.At)
	}
	if c.IsComplex() && by.pairs {
		place, about = fmt.Sprintf("%d, %d", c.At, c.At+1), "real part first; "+about
	} else if c.IsComplex() {
		about = "complex; " + about
	}
	return append([]string{fmt.Sprintf("  %s: %q, %s", place, c.Name, about)}, by.levels(c.Levels, "      ")...)
}

func (by numbering) levels(levels []string, indent string) (lines []string) {
	for i, level := range levels {
		lines = append(lines, fmt.Sprintf("%s%d: %q", indent, by.first+i, level))
	}
	return lines
}

func (c column) ranges() string {
	gaps := ""
	if c.Gaps {
		gaps = ", may be missing"
	}
	switch {
	case c.Levels != nil:
		return "a category" + gaps + ", with these levels:"
	case c.Time:
		return fmt.Sprintf("seconds since 1970-01-01 UTC, %s (%s)%s", describe.Range(c.Domain, -1), describe.Period(c.Domain), gaps)
	}
	return describe.Range(c.Domain, -1) + gaps
}

func comment(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(mark+" "+line, " ") + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}
