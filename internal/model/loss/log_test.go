package loss

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestTheDevianceAgreesWithGonumFromTinyLogitsToHuge(t *testing.T) {
	const rows = 2*chunk + 3
	for _, planes := range []int{1, 4} {
		logits, labels := simd.NewMat(planes, rows), simd.NewMat(planes, rows)
		for row := range rows {
			for k := range planes {
				logits.Set(k, row, math.Sin(float64(7*row+k))*math.Pow(10, float64(row%9-3)))
			}
			labels.Set(row%planes, row, float64(1-row%2/planes))
		}
		chances, scores := logits.Clone(), make([]float64, rows)
		total := Deviance(chances, labels, nil, scores)
		for row := range rows {
			own, truth := logits.Transposed().Row(row), EveryClass(labels).Transposed().Row(row)
			if planes == 1 {
				own = []float64{0, own[0]}
			}
			want, chance := 2*(floats.LogSumExp(own)-floats.Dot(own, truth)), math.Exp(own[len(own)-1]-floats.LogSumExp(own))
			if math.Abs(scores[row]-want) > 1e-10 || math.Abs(chances.At(planes-1, row)-chance) > 1e-10 {
				t.Fatalf("%v: got %g and %g, want %g and %g", own, scores[row], chances.At(planes-1, row), want, chance)
			}
		}
		if quick := Deviance(logits, labels, nil, nil); math.Abs(quick/total-1) > 1e-13 {
			t.Errorf("the deviance is %g with each row's part, and %g without", total, quick)
		}
	}
}
