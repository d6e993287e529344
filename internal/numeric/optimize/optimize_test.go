package optimize

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/functions"
)

var generous = Limits{MaxSteps: 10000, MinStep: 1e-16}

// standard adapts one of gonum's test functions.
type standard struct {
	f interface {
		Func(x []float64) float64
		Grad(grad, x []float64)
	}
}

func (s standard) Loss(x []float64) float64 { return s.f.Func(x) }

func (s standard) Gradient(x, grad []float64) float64 {
	s.f.Grad(grad, x)
	return s.f.Func(x)
}

// curve is a function of one variable, which returns its value and slope.
type curve func(x float64) (value, slope float64)

func (c curve) Loss(x []float64) float64 {
	value, _ := c(x[0])
	return value
}

func (c curve) Gradient(x, grad []float64) (value float64) {
	value, grad[0] = c(x[0])
	return value
}

var rosenbrock = standard{functions.ExtendedRosenbrock{}}

func TestBFGSFindsKnownMinima(t *testing.T) {
	for name, c := range map[string]struct {
		f           standard
		start, want []float64
		steps       int
	}{
		"Rosenbrock":     {rosenbrock, []float64{-1.2, 1}, []float64{1, 1}, 60},
		"Rosenbrock, 70": {rosenbrock, make([]float64, 70), slices.Repeat([]float64{1}, 70), 700},
		"Beale":          {standard{functions.Beale{}}, []float64{1, 1}, []float64{3, 0.5}, 40},
		"Wood":           {standard{functions.Wood{}}, []float64{-3, -1, -3, -1}, []float64{1, 1, 1, 1}, 150},
		"helical valley": {standard{functions.HelicalValley{}}, []float64{-1, 0, 0}, []float64{1, 0, 0}, 60},
		"badly scaled":   {standard{functions.BrownBadlyScaled{}}, []float64{1, 1}, []float64{1e6, 2e-6}, 60},
	} {
		d := NewBFGS(len(c.start), generous)
		d.Start(c.f, c.start)
		if stop := d.Finish(t.Context()); stop != Converged || d.Steps() > c.steps || !floats.EqualApprox(d.X(), c.want, 1e-9) {
			t.Errorf("%s: %s after %d steps at %v", name, stop, d.Steps(), d.X())
		}
	}
}

// The textbook form is H = (I - sy'/s'y) H (I - ys'/s'y) + ss'/s'y.
func TestBFGSUpdateIsTheTextbooks(t *testing.T) {
	const n = 5
	d := NewBFGS(n, generous)
	d.Start(rosenbrock, make([]float64, n))
	d.Advance(t.Context(), 3)
	inverse := d.compass.(*bfgs).inverse
	h := mat.NewDense(n, n, inverse.Data)
	before, s, y := mat.DenseCopyOf(h), mat.NewVecDense(n, slices.Clone(d.here.x)), mat.NewVecDense(n, slices.Clone(d.here.grad))
	d.Advance(t.Context(), 1)
	grad := mat.NewVecDense(n, d.here.grad)
	s.SubVec(mat.NewVecDense(n, d.here.x), s)
	y.SubVec(grad, y)

	var left, want mat.Dense
	left.RankOne(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), -1/mat.Dot(s, y), s, y)
	want.Product(&left, before, left.T())
	want.RankOne(&want, 1/mat.Dot(s, y), s, s)
	if !mat.EqualApprox(h, &want, 1e-12) {
		t.Errorf("H is\n%v\nwant\n%v", mat.Formatted(h), mat.Formatted(&want))
	}
	var direction mat.VecDense
	direction.MulVec(&want, grad)
	direction.ScaleVec(-1, &direction)
	if !floats.EqualApprox(d.direction, direction.RawVector().Data, 1e-12) {
		t.Errorf("the direction is %v, want %v", d.direction, direction.RawVector().Data)
	}
}

func TestGradientDescentFallsAtEveryStep(t *testing.T) {
	d := NewGradientDescent(2, generous)
	d.Start(standard{functions.Beale{}}, []float64{1, 1})
	for last := d.Loss(); d.Advance(t.Context(), 1) == Running; last = d.Loss() {
		if d.Loss() >= last {
			t.Fatalf("step %d took the loss from %g to %g", d.Steps(), last, d.Loss())
		}
	}
	if !floats.EqualApprox(d.X(), []float64{3, 0.5}, 1e-8) {
		t.Errorf("ended at %v", d.X())
	}
}

func TestEveryStopHasItsReason(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx    context.Context
		limits Limits
		start  []float64
		want   Stop
		steps  int
	}{
		{t.Context(), Limits{MaxSteps: 3}, []float64{-1.2, 1}, StepLimit, 3},
		{t.Context(), generous, []float64{1, 1}, Converged, 0},
		{t.Context(), Limits{MaxSteps: 3, MinStep: 10}, []float64{-1.2, 1}, Converged, 0},
		{t.Context(), generous, []float64{1e200, 1}, Overflow, 0},
		{t.Context(), generous, []float64{math.NaN(), 1}, Overflow, 0},
		{cancelled, generous, []float64{-1.2, 1}, Cancelled, 0},
	} {
		for _, d := range []*Descent{NewBFGS(2, c.limits), NewGradientDescent(2, c.limits)} {
			d.Start(rosenbrock, c.start)
			if stop := d.Finish(c.ctx); stop != c.want || d.Steps() != c.steps {
				t.Errorf("from %v: %q after %d steps, want %q after %d", c.start, stop, d.Steps(), c.want, c.steps)
			}
		}
	}
}

func TestStepsBackFromWhereTheLossIsUndefined(t *testing.T) {
	barrier := curve(func(x float64) (float64, float64) { return 1000*x - math.Log(x), 1000 - 1/x })
	d := NewBFGS(1, generous)
	d.Start(barrier, []float64{0.5})
	if stop := d.Finish(t.Context()); stop != Converged || math.Abs(d.X()[0]-0.001) > 1e-10 {
		t.Errorf("%s at %v, want 0.001", stop, d.X())
	}
}

func TestReuseRepeatsAndDoesNotAllocate(t *testing.T) {
	start, ctx := []float64{-1.2, 1}, t.Context()
	for _, d := range []*Descent{NewBFGS(2, generous), NewGradientDescent(2, generous)} {
		run := func() {
			d.Start(&rosenbrock, start)
			d.Advance(ctx, 20)
		}
		run()
		first := slices.Clone(d.X())
		if allocations := testing.AllocsPerRun(3, run); allocations != 0 || !slices.Equal(d.X(), first) {
			t.Errorf("%v allocations, and %v after %v", allocations, d.X(), first)
		}
	}
}

func TestGoldenSection(t *testing.T) {
	for name, c := range map[string]struct {
		f    func(x float64) float64
		want float64
	}{
		"from a saddle":          {func(x float64) float64 { return x*x*x*x - 8*x*x }, 2},
		"short of the first try": {func(x float64) float64 { return (x - 0.003) * (x - 0.003) }, 0.003},
		"uphill":                 {math.Exp, 0},
		"falling for ever":       {func(x float64) float64 { return -x }, 10},
		"level":                  {func(float64) float64 { return 1 }, 10},
		"up to a cliff":          {func(x float64) float64 { return math.Sqrt(3 - x) }, 3},
	} {
		x := []float64{0}
		f := curve(func(x float64) (float64, float64) { return c.f(x), math.NaN() })
		step := GoldenSection(t.Context(), f, x, []float64{1}, Bracket{First: 0.01, Longest: 10, Sections: 40})
		if math.Abs(step-c.want) > 1e-7 || x[0] != step {
			t.Errorf("%s: a step of %g to %v, want %g", name, step, x, c.want)
		}
	}
}

func TestADescentThatGainsTooLittleStalls(t *testing.T) {
	d := NewGradientDescent(2, Limits{MaxSteps: 1000, MinGain: 0.999})
	d.Start(rosenbrock, []float64{-1.2, 1})
	if stop := d.Finish(t.Context()); stop != Stalled || d.Steps()%stallSteps != 0 {
		t.Errorf("stopped as %q after %d steps", stop, d.Steps())
	}
}
