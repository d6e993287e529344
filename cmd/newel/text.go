package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/numeral"
)

const alignLeft, alignRight = 0, tabwriter.AlignRight

// table lines up rows of cells.
func table(rows [][]string, align uint) string {
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', align)
	for _, row := range rows {
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t")+"\t") // a Builder never fails
	}
	_ = writer.Flush()
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// stairTable lays out a staircase, with only the columns that it has figures for.
// Errors are in dB relative to a signal's power, unless that is 0.
func stairTable(stairs []newel.Stair, chosen int, power float64, limit newel.Tolerance) string {
	rows := make([][]string, 1+len(stairs))
	column := func(title string, cell func(newel.Stair) string) {
		if !slices.ContainsFunc(stairs, func(s newel.Stair) bool { return cell(s) != "" }) {
			return
		}
		rows[0] = append(rows[0], title)
		for i, stair := range stairs {
			rows[1+i] = append(rows[1+i], cell(stair))
		}
	}
	when := func(known bool, format string, value any) string {
		if !known {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	column("units", func(s newel.Stair) string { return fmt.Sprint(s.Units) })
	column("params", func(s newel.Stair) string { return fmt.Sprint(s.Params) })
	measure, spell := "MSE", figure
	if power > 0 {
		measure, spell = "NMSE", func(mse float64) string { return decibels(dsp.Decibels(mse, power)) }
	}
	if stairs[0].TrainLogLoss == 0 {
		column("train "+measure, func(s newel.Stair) string { return spell(s.TrainMSE) })
		column("held-out "+measure, func(s newel.Stair) string { return when(!math.IsNaN(s.HeldOutMSE), "%s", spell(s.HeldOutMSE)) })
	}
	column("train log loss", func(s newel.Stair) string { return when(s.TrainLogLoss > 0, "%s", figure(s.TrainLogLoss)) })
	column("held-out log loss", func(s newel.Stair) string { return when(s.HeldOutLogLoss > 0, "%s", figure(s.HeldOutLogLoss)) })
	column("relative error", func(s newel.Stair) string {
		return when(s.HeldOutRelative > 0, "%s", numeral.Percent(s.HeldOutRelative, 3))
	})
	column("train worst", func(s newel.Stair) string { return when(limit.Limit > 0, "%s", limit.Spell(s.Worst.Train)) })
	column("held-out worst", func(s newel.Stair) string { return when(limit.Limit > 0, "%s", limit.Spell(s.Worst.HeldOut)) })
	column("searches", func(s newel.Stair) string { return when(s.Searches > 0, "%d", s.Searches) })
	column("pruned", func(s newel.Stair) string { return when(s.Pruned > 0, "%d", s.Pruned) })
	column("seconds", func(s newel.Stair) string { return when(s.Time > 0, "%.2f", s.Time.Seconds()) })
	column("family", func(s newel.Stair) string { return s.Family })
	column("", func(s newel.Stair) string { return when(s.Units == chosen, "%s", "<- chosen") })
	return table(rows, alignRight)
}

// describeSize words a stair's size. One that has no units goes by its family.
func describeSize(units int, family string) string {
	if units == 0 {
		return "a " + family + " model"
	}
	return describe.Count(units, "unit")
}

// listFields names every field, with its kind after each run of one kind.
func listFields(fields []dataset.Field) string {
	var text strings.Builder
	for i, field := range fields {
		text.WriteString(printable(field.Name))
		if field.Pair[0] != "" {
			text.WriteString(printable(fmt.Sprintf(" = %s + j %s", field.Pair[0], field.Pair[1])))
		}
		switch {
		case i == len(fields)-1:
			text.WriteString(" (" + describe.Kind(field) + ")")
		case describe.Kind(fields[i+1]) != describe.Kind(field):
			text.WriteString(" (" + describe.Kind(field) + "); ")
		default:
			text.WriteString(", ")
		}
	}
	return text.String()
}

func listSome(items []string, most int) string {
	text := printable(strings.Join(items[:min(most, len(items))], ", "))
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return text
}

// printable quotes text that would break a table or steer a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
