package validate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// labelsBy draws two planes of labels, where the second class has the given log odds.
func labelsBy(random *rand.Rand, odds []float64) simd.Mat {
	labels := simd.NewMat(2, len(odds))
	for row, x := range odds {
		labels.Set(int(random.Float64()+sigmoid(x)), row, 1)
	}
	return labels
}

// scoresOf gives two planes that sum to 1.
func scoresOf(second []float64) simd.Mat {
	return simd.Dense(2, len(second), append(drawn(len(second), func(row int) float64 { return 1 - second[row] }), second...))
}

func TestCalibrationFindsTheLogOdds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	odds := drawn(20_000, func(int) float64 { return 1.5*random.NormFloat64() - 4 })
	c := Calibrate(scoresOf(drawn(len(odds), func(row int) float64 { return 0.04 + (odds[row]+4)/1000 })), labelsBy(random, odds), nil)
	for _, want := range []float64{-6, -4, -1} {
		score := 0.04 + (want+4)/1000
		if got := c.Gain*(2*score-1) + c.Offsets[1] - c.Offsets[0]; math.Abs(got-want) > 0.25 {
			t.Errorf("log odds of %g, want %g", got, want)
		}
	}
}

func TestAFewDoubtfulRowsDoNotMoveTheLabels(t *testing.T) {
	scores := drawn(400, func(row int) float64 { return float64(row%2) + 0.2*math.Sin(float64(row)) })
	labels := scoresOf(drawn(400, func(row int) float64 { return float64(row % 2) }))
	scores[0] = 0.52
	if c := Calibrate(scoresOf(scores), labels, nil); c.Offsets[0] != c.Offsets[1] || c.Gain < 4 {
		t.Errorf("got %+v", c)
	}
}

func TestACalibrationNeverTurnsScoresRound(t *testing.T) {
	labels := scoresOf(drawn(90, func(row int) float64 { return float64(row % 3 / 2) }))
	scores := scoresOf(drawn(90, func(row int) float64 { return 0.4 - 0.1*labels.At(1, row) }))
	if c := Calibrate(scores, labels, nil); c.Gain != 0 || math.Abs(sigmoid(c.Offsets[1]-c.Offsets[0])-1.0/3) > 0.01 {
		t.Errorf("got %+v, want the classes' shares", c)
	}
	scores.Scale(30)
	if c := temper(scores, labels, nil); c.Gain <= 0 {
		t.Errorf("tempering gave %+v", c)
	}
}

func TestTemperingMakesTimidLogitsSure(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 7))
	odds := drawn(10_000, func(int) float64 { return 3 * random.NormFloat64() })
	timid := simd.Dense(1, len(odds), drawn(len(odds), func(row int) float64 { return odds[row] / 2 }))
	if c := temper(timid, labelsBy(random, odds).RowRange(1, 1), nil); math.Abs(c.Gain-2) > 0.1 || math.Abs(c.Offsets[0]) > 0.05 {
		t.Errorf("got %+v, want a gain of 2", c)
	}
}
