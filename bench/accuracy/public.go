package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

func load(path ...string) *dataset.Table {
	file := must.Get(datafile.Open(filepath.Join(path...), datafile.Options{}))
	defer file.Close()
	return must.Get(dataset.Load(context.Background(), file))
}

func data(columns ...dataset.Column) newel.Data {
	return newel.Data{Source: must.Get(dataset.NewTable("data", columns...))}
}

// split tests on the rows that isTest picks, and trains on the others.
func split(columns []dataset.Column, isTest func(row int) bool) trial {
	parts := map[bool][]dataset.Column{false: make([]dataset.Column, len(columns)), true: make([]dataset.Column, len(columns))}
	for c, column := range columns {
		parts[false][c].Field, parts[true][c].Field = column.Field, column.Field
		for row := range column.Len() {
			parts[isTest(row)][c].Append(column.Slice(row, row+1))
		}
	}
	fillNewGaps(parts[true], parts[false])
	return trial{train: data(parts[false]...), test: data(parts[true]...)}
}

// byFold has a case for each file in a folder, whose last column numbers the test rows of each split.
func byFold(folder string, folds int, draws map[string]int) (cases []benchCase) {
	if *dataDir == "" {
		return nil
	}
	for _, path := range must.Get(filepath.Glob(filepath.Join(*dataDir, folder, "*.csv.gz"))) {
		name := strings.TrimSuffix(filepath.Base(path), ".csv.gz")
		cases = append(cases, benchCase{name: name, draws: max(1, draws[name]), pooled: true, counts: accuracy, draw: func(number int, random *rand.Rand) trial {
			columns := load(path).Columns()
			fold := columns[len(columns)-1].Re
			if *tune {
				random.Shuffle(len(fold), reflect.Swapper(fold))
			}
			return split(columns[:len(columns)-1], func(row int) bool { return int(fold[row]) == number%folds })
		}})
	}
	return cases
}

func tables() []benchCase {
	return byFold("tables", 10, map[string]int{
		"autompg": 5, "concreteslump": 10, "forest": 5, "machine": 10, "pendulum": 5, "servo": 10, "energy": 3, "concrete": 3, "solar": 3,
	})
}

func classes() []benchCase {
	return byFold("classes", 5, map[string]int{"pima": 5, "sonar": 5, "german": 5, "horse-colic": 5})
}

// accuracy counts a classifier's rows and its mistakes.
func accuracy(o outcome) []string {
	if o.test.ClassScore == nil {
		return nil
	}
	wrong := int(math.Round((1 - o.test.Accuracy) * float64(o.test.Rows)))
	return append(slices.Repeat([]string{"rows"}, o.test.Rows), slices.Repeat([]string{"wrong"}, wrong)...)
}

// standard is the tables that have published splits: split 0 in two files, and the others as lists of test rows.
func standard() (cases []benchCase) {
	for _, set := range []struct {
		name   string
		splits int
	}{{"concrete", 20}, {"energy", 20}, {"kin8nm", 1}, {"power", 1}, {"pendigits", 1}} {
		cases = append(cases, benchCase{name: set.name + "-gal", draws: set.splits, counts: accuracy, draw: func(number int, _ *rand.Rand) trial {
			all := load(*dataDir, set.name, "train.csv").Columns()
			rows := all[0].Len()
			for c, column := range load(*dataDir, set.name, "test.csv").Columns() {
				all[c].Append(column)
			}
			isTest := func(row int) bool { return row >= rows }
			if number %= set.splits; number > 0 {
				lists, listed := load(*dataDir, set.name, "splits.csv").Columns(), map[int]bool{}
				for i, row := range lists[1].Re {
					listed[int(row)] = listed[int(row)] || int(lists[0].Re[i]) == number
				}
				isTest = func(row int) bool { return listed[row] }
			}
			t := split(all, isTest)
			t.options.Classify = set.name == "pendigits"
			return t
		}})
	}
	return cases
}

func amplifiers() (cases []benchCase) {
	for _, amplifier := range []string{"APA", "DPA"} {
		for _, params := range []int{50, 100, 275} {
			record := func(part string) newel.Data {
				folder := filepath.Join(*dataDir, "opendpd-"+amplifier+"_200MHz")
				return newel.Data{Source: load(folder, part+"_input.csv"), Targets: load(folder, part+"_output.csv")}
			}
			cases = append(cases, benchCase{
				name: fmt.Sprint(amplifier, "-", params), draws: 1,
				draw: func(int, *rand.Rand) trial {
					return trial{record("train"), record("test"), newel.Options{Signal: &newel.SignalOptions{}, MaxParams: params}}
				},
				counts: func(o outcome) []string { return []string{fmt.Sprintf("NMSE inside %.2f dB", o.test.InsideNMSE)} },
			})
		}
	}
	return cases
}

// faultFiles tests on a case's own rows if it has no test file.
// After a real first column all complex ones are targets, and a last column of 0s and 1s is labels.
func faultFiles() (cases []benchCase) {
	if *faultsDir == "" {
		return nil
	}
	for _, path := range must.Get(filepath.Glob(filepath.Join(*faultsDir, "*.csv*"))) {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if strings.HasSuffix(name, "_test") {
			continue
		}
		cases = append(cases, benchCase{name: name + ".csv", draws: 1, draw: func(int, *rand.Rand) trial {
			train, tests := load(path), must.Get(filepath.Glob(filepath.Join(*faultsDir, name+"_test.csv*")))
			t := trial{train: newel.Data{Source: train}, test: newel.Data{Source: load(append(tests, path)[0])}}
			for _, c := range train.Columns() {
				if c.Kind == dataset.Complex && train.Columns()[0].Kind == dataset.Real {
					t.options.Targets = append(t.options.Targets, c.Name)
				}
				t.options.Classify = c.Kind == dataset.Real && !slices.ContainsFunc(c.Re, func(x float64) bool { return x != 0 && x != 1 })
			}
			return t
		}})
	}
	return cases
}
