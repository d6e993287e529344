package reil

import (
	"fmt"
	"strings"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/validate"
)

// distinct returns one row for each set with equal inputs, with the mean of their
// targets. It also lists the sets whose targets differ, which no network can fit.
func distinct(rows network.Rows) (kept network.Rows, clashes [][]int) {
	specimens := validate.Repeats(rows.X)
	sets, firsts := make([][]int, specimens.Count), make([]int, specimens.Count)
	for row, specimen := range specimens.Of {
		sets[specimen] = append(sets[specimen], row)
		firsts[specimen] = sets[specimen][0]
	}
	kept = rows.Select(firsts)
	for i, set := range sets {
		clash := false
		for p := range rows.Y.Rows {
			for _, row := range set[1:] {
				difference := rows.Y.At(p, row) - rows.Y.At(p, set[0])
				kept.Y.Add(p, i, difference/float64(len(set)))
				clash = clash || difference != 0
			}
		}
		if clash {
			clashes = append(clashes, set)
		}
	}
	return kept, clashes
}

// describeClashes names the first few sets of rows.
func describeClashes(clashes [][]int) string {
	const shownSets, shownRows = 8, 6
	var sets []string
	for _, set := range clashes[:min(shownSets, len(clashes))] {
		var rows []string
		for _, row := range set[:min(shownRows, len(set))] {
			rows = append(rows, fmt.Sprint(row+1))
		}
		if len(set) > shownRows {
			rows = append(rows, fmt.Sprintf("%d more", len(set)-shownRows))
		}
		sets = append(sets, "rows "+strings.Join(rows[:len(rows)-1], ", ")+" and "+rows[len(rows)-1])
	}
	if len(clashes) > shownSets {
		sets = append(sets, fmt.Sprintf("%d more sets", len(clashes)-shownSets))
	}
	return "rows with equal inputs and different targets cannot be fitted, so each set gets its mean (counting the rows used from 1): " + strings.Join(sets, "; ")
}
