package varpro

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// newLabelled has weighted rows of so many classes, which depend on the product of two features.
func newLabelled(classes int) *fixture {
	outputs := map[bool]int{true: 1, false: classes}[classes == 2]
	x := &fixture{random: rand.New(rand.NewPCG(1, 3)), rows: network.NewRows(network.Real, 2, outputs, 2*blockRows+9)}
	x.noise(x.rows.X.Data)
	network.SetConstant(network.Real, x.rows.X)
	for row := range x.rows.Len() {
		place := 0.5 + 0.4*x.rows.X.At(1, row)*x.rows.X.At(2, row) + 0.2*(x.random.Float64()-0.5)
		if k := int(place*float64(classes)) - (classes - outputs); k >= 0 {
			x.rows.Y.Set(k, row, 1)
		}
		x.rows.Weights = append(x.rows.Weights, 0.5+x.random.Float64())
	}
	x.data = NewLogisticData(loss.Loss{Shares: make([]float64, outputs), Logits: true}, x.rows, network.Affine(0), 0, 3)
	x.net.Layer = x.unit(network.Tanh).Join(x.unit(network.Tanh)).Join(x.unit(network.Tanh)).Join(x.unit(network.Tanh))
	x.net.Decay = x.data.Uniform(0.1)
	x.solver = NewSolver(parallel.NewPool(2), 1e-6)
	return x
}

// deviance is twice the weighted log loss of a net's blocks.
func (x *fixture) deviance(net Net) (sum float64) {
	logits := loss.Sums(x.rows.Residuals(x.data.Blocks(net)), x.rows.Y).Transposed()
	for row, weight := range x.rows.RowWeights() {
		own, labels := logits.Row(row), x.rows.Y.ColRange(row, 1).Transposed().Row(0)
		if len(own) == 1 {
			own, labels = []float64{0, own[0]}, []float64{1 - labels[0], labels[0]}
		}
		sum += 2 * weight * (floats.LogSumExp(own) - floats.Dot(own, labels))
	}
	return sum
}

func TestTheLogLossHasTheGradientOfFiniteDifferences(t *testing.T) {
	const h = 1e-5
	for _, classes := range []int{2, 3} {
		x := newLabelled(classes)
		x.solver.Load(t.Context(), x.data, x.net)
		net := x.solver.Net()
		if got, want := net.Squares, x.deviance(net); math.Abs(got/want-1) > 1e-12 {
			t.Errorf("%d classes: the deviance is %v, but the blocks give %v", classes, got, want)
		}
		for i, got := range x.solver.gradient() {
			up, down := net, net
			up.Weights, down.Weights = slices.Clone(net.Weights), slices.Clone(net.Weights)
			up.Weights[i] += h
			down.Weights[i] -= h
			if want := (x.deviance(up)-x.deviance(down))/(4*h) + 0.1*net.Weights[i]; math.Abs(got-want) > 1e-6 {
				t.Errorf("%d classes: gradient[%d] = %v, want %v", classes, i, got, want)
			}
		}
		// The output weights are at their optimum, to within what a solve asks.
		for i := range net.Out.Cols {
			moved := net
			moved.Out = net.Out.Clone()
			moved.Out.Add(0, i, h)
			if slope := (x.deviance(moved)-x.deviance(net))/(2*h) + x.solver.outDecay(i)*net.Out.At(0, i); math.Abs(slope) > 0.3 {
				t.Errorf("%d classes: the loss has a slope of %v in output weight %d", classes, slope, i)
			}
		}
	}
}

func TestStepsReachTheLogLossOfTheTrueProbabilities(t *testing.T) {
	for _, classes := range []int{2, 3} {
		x, truth := newLabelled(classes), 0.0
		labels := loss.EveryClass(x.rows.Y)
		for row, weight := range x.rows.RowWeights() {
			class, centre := float64(metric.Winner(labels, row)), 0.5+0.4*x.rows.X.At(1, row)*x.rows.X.At(2, row)
			overlap := min(centre+0.1, (class+1)/float64(classes)) - max(centre-0.1, class/float64(classes))
			truth -= 2 * weight * math.Log(overlap/0.2)
		}
		x.solver.Load(t.Context(), x.data, x.net)
		for range 40 {
			x.solver.Step(nil)
		}
		if got := x.deviance(x.solver.Net()); got > 1.1*truth {
			t.Errorf("%d classes: the deviance is %v, and that of the truth %v", classes, got, truth)
		}
	}
}
