package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

func load(set, name string) []dataset.Column {
	file := must.Get(datafile.Open(filepath.Join(*dataDir, set, name), datafile.Options{}))
	defer file.Close()
	return must.Get(dataset.Load(context.Background(), file)).Columns()
}

func pick(columns []dataset.Column, rows []int) []dataset.Column {
	picked := make([]dataset.Column, len(columns))
	for c, column := range columns {
		picked[c].Field = column.Field
		for _, row := range rows {
			picked[c].Re = append(picked[c].Re, column.Re[row])
		}
	}
	return picked
}

// split returns a standard split or, for tuning, a random one of train.csv alone.
func split(set string, number int) (train, test []dataset.Column) {
	all := load(set, "train.csv")
	if *inner {
		order := rand.New(rand.NewPCG(uint64(number/10), 1)).Perm(all[0].Len())
		from, to := number%10*len(order)/10, (number%10+1)*len(order)/10
		return pick(all, slices.Concat(order[:from], order[to:])), pick(all, order[from:to])
	}
	if number == 0 {
		return all, load(set, "test.csv")
	}
	for c, column := range load(set, "test.csv") {
		all[c].Append(column)
	}
	var kept, held []int
	splits := load(set, "splits.csv")
	for i, row := range splits[1].Re {
		if int(splits[0].Re[i]) == number {
			held = append(held, int(row))
		}
	}
	for row := range all[0].Len() {
		if !slices.Contains(held, row) {
			kept = append(kept, row)
		}
	}
	return pick(all, kept), pick(all, held)
}

// An average is the mean outcome of several fits.
type average struct{ runs, rmse, estimate, accuracy, coverage, units, params float64 }

func (a *average) add(model *newel.Model, test []dataset.Column) {
	s := score(model, data(test))
	a.runs++
	a.rmse, a.estimate = a.rmse+s.RMSE, a.estimate+math.Sqrt(chosen(model).HeldOutMSE)
	a.units, a.params = a.units+float64(s.Units), a.params+float64(s.Params)
	if s.ClassScore != nil {
		a.accuracy += s.Accuracy
	} else {
		a.coverage += coverage(model, test)
	}
}

// coverage returns the share of the rows that lie in their 95% interval.
func coverage(model *newel.Model, test []dataset.Column) float64 {
	truth, row, inside := test[len(test)-1].Re, 0, 0
	stream := must.Get(model.Stream(data(test), newel.StreamOptions{Interval: 0.95}))
	must.Get(stream.Run(context.Background(), func(columns []dataset.Column) error {
		for i, low := range columns[1].Re {
			if low <= truth[row] && truth[row] <= columns[2].Re[i] {
				inside++
			}
			row++
		}
		return nil
	}))
	return float64(inside) / float64(row)
}

func (a *average) String() string {
	size := fmt.Sprintf("%.1f units, %.0f parameters", a.units/a.runs, a.params/a.runs)
	if a.accuracy > 0 {
		return fmt.Sprintf("accuracy %.2f%%, %s", 100*a.accuracy/a.runs, size)
	}
	return fmt.Sprintf("RMSE %.4g, estimated %.4g (%+.0f%%), 95%% intervals cover %.1f%%, %s",
		a.rmse/a.runs, a.estimate/a.runs, 100*(a.estimate/a.rmse-1), 100*a.coverage/a.runs, size)
}

func table(set string, splits int) func() string {
	return func() string {
		var a average
		for number := range count(splits) {
			train, test := split(set, number)
			a.add(fit(data(train), newel.Options{Classify: set == "pendigits"}), test)
		}
		return a.String()
	}
}

// repeats fits 120 concrete specimens, each measured 5 times with noise, and tests on the others.
func repeats() string {
	var a average
	all := load("concrete", "train.csv")
	for seed := range count(10) {
		random := rand.New(rand.NewPCG(uint64(*first+seed), 2))
		order := random.Perm(all[0].Len())
		train := pick(all, slices.Repeat(order[:120], 5))
		for i := range train[len(train)-1].Re {
			train[len(train)-1].Re[i] += random.NormFloat64()
		}
		a.add(fit(data(train), newel.Options{}), pick(all, order[120:]))
	}
	return a.String()
}
