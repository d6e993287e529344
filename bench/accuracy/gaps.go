package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
)

// gaps is the tables, with a fifth of the input cells removed at random from the training and the test rows.
func gaps() []benchCase {
	cases := tables()
	for i, whole := range cases {
		cases[i].name = whole.name + "-gaps"
		cases[i].draw = func(number int, random *rand.Rand) trial {
			t := whole.draw(number, random)
			t.train, t.test = withGaps(t.train, random), withGaps(t.test, random)
			return t
		}
	}
	return cases
}

// fillNewGaps puts the training median in the test rows' gaps that a model refuses: those of a column that has none in training.
// One column of horse-colic has just one gap.
func fillNewGaps(test, train []dataset.Column) {
	for c, column := range test {
		for row, x := range column.Re {
			if math.IsNaN(x) && !slices.ContainsFunc(train[c].Re, math.IsNaN) {
				column.Re[row] = slices.Sorted(slices.Values(train[c].Re))[train[c].Len()/2]
			}
		}
	}
}

func withGaps(rows newel.Data, random *rand.Rand) newel.Data {
	const share = 0.2
	columns := must.Get(dataset.Load(context.Background(), rows.Source)).Columns()
	for _, input := range columns[:len(columns)-1] {
		for row := range input.Re {
			if random.Float64() < share {
				input.Re[row] = math.NaN()
			}
		}
	}
	return data(columns...)
}
