package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"github.com/newel-ml/newel/dataset"
)

// labels are the regression tables with the target cut into classes, at some of its quantiles. They test on three folds of ten at a time.
func labels() (cases []benchCase) {
	if *dataDir == "" {
		return nil
	}
	halves, rare, quarters := []float64{0.5}, []float64{0.9}, []float64{0.25, 0.5, 0.75}
	for _, c := range []struct {
		table       string
		rows, draws int
		cuts        []float64
	}{
		{"autompg", 400, 3, halves}, {"concreteslump", 100, 3, halves}, {"machine", 200, 3, quarters}, {"servo", 200, 3, halves},
		{"pendulum", 600, 2, rare}, {"energy", 400, 2, quarters}, {"concrete", 1000, 2, halves}, {"forest", 500, 2, halves},
		{"solar", 1000, 2, rare}, {"skillcraft", 1500, 1, quarters}, {"sml", 1500, 1, rare}, {"pumadyn32nm", 2000, 1, halves},
		{"elevators", 4000, 1, rare}, {"kin40k", 2000, 1, halves},
	} {
		draw := func(number int, random *rand.Rand) trial {
			columns := load(filepath.Join(*dataDir, "tables", c.table+".csv.gz")).Columns()
			fold, last := columns[len(columns)-1].Re, len(columns)-2
			if *tune {
				random.Shuffle(len(fold), reflect.Swapper(fold))
			}
			columns[last] = cutInto(columns[last], c.cuts)
			// Of a long table, only some rows are trained on, and the rest test.
			spare := c.rows * 7 / 10
			isTest := make([]bool, len(fold))
			for _, row := range random.Perm(len(fold)) {
				isTest[row] = int(fold[row])/3 == number%3 || spare == 0
				if !isTest[row] {
					spare--
				}
			}
			return split(columns[:last+1], func(row int) bool { return isTest[row] })
		}
		cases = append(cases, benchCase{name: fmt.Sprint(c.table, "-", len(c.cuts)+1), draws: c.draws, pooled: true, draw: draw})
	}
	return cases
}

func cutInto(target dataset.Column, quantiles []float64) dataset.Column {
	sorted, classes := slices.Sorted(slices.Values(target.Re)), make([]string, target.Len())
	for row, y := range target.Re {
		above := 0
		for _, quantile := range quantiles {
			if y > sorted[int(quantile*float64(len(sorted)))] {
				above++
			}
		}
		classes[row] = "class" + strconv.Itoa(above)
	}
	return dataset.Texts(target.Name, classes)
}
