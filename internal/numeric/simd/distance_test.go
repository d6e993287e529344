package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestDistancesMatchGonumAndIgnoreTheLayout(t *testing.T) {
	forEverySet(t, func(t *testing.T, _ kernelSet) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, shape := range [][2]int{{1, 1}, {1, 70}, {3, 7}, {9, 133}, {40, 33}} {
			x, centre := randomMat(random, shape[0], shape[1]), randomMat(random, 1, shape[0]).Row(0)
			// So far from 0, an expanded square would lose every digit.
			for _, plane := range [][]float64{x.Data, centre} {
				floats.AddConst(1e8, plane)
			}
			points := x.Transposed()
			for norm, distances := range map[float64]func(y, centre []float64, x Mat){1: CityDistances, 2: SquaredDistances} {
				y, swapped := slices.Repeat([]float64{math.NaN()}, x.Cols), []float64{0}
				distances(y, centre, x)
				for i, got := range y {
					want := math.Pow(floats.Distance(points.Row(i), centre, norm), norm)
					distances(swapped, points.Row(i), Dense(x.Rows, 1, centre))
					if !(math.Abs(got-want) <= 4*float64(x.Rows)*ulp*want) || swapped[0] != got {
						t.Fatalf("norm %g, shape %v, column %d: got %v, swapped %v, want %v", norm, shape, i, got, swapped[0], want)
					}
				}
			}
		}
	})
}

func TestADistanceInNoDimensionsIsZero(t *testing.T) {
	y := []float64{1, 2}
	SquaredDistances(y, nil, Mat{Cols: len(y)})
	if !slices.Equal(y, []float64{0, 0}) {
		t.Errorf("got %v", y)
	}
}

func TestGapsAreExact(t *testing.T) {
	forEverySet(t, func(t *testing.T, _ kernelSet) {
		x := append(spread(rand.New(rand.NewPCG(3, 4)), 100, -3, 3), 0.3)
		y := make([]float64, len(x))
		Gaps(y, x, 0.3)
		for i, got := range y {
			if want := max(x[i], 0.3) - min(x[i], 0.3); got != want {
				t.Fatalf("|%v - 0.3| = %v, want %v", x[i], got, want)
			}
		}
	})
}

func TestProfilesAreRightToAFewUlp(t *testing.T) {
	z := []float64{0, 5e-324, 300, 300 * 300, 1e308, math.Inf(1), math.NaN()}
	for _, x := range spread(rand.New(rand.NewPCG(5, 6)), 20001, -12, 5.5) {
		z = append(z, math.Abs(x))
	}
	forEverySet(t, func(t *testing.T, _ kernelSet) {
		faded, shaped := slices.Clone(z), slices.Clone(z)
		Fade(faded)
		Matern(shaped, 2, 3, 0.25)
		for i := range z {
			a := min(math.Sqrt(z[i]), 300)
			for _, c := range []struct {
				name      string
				got, want float64
			}{{"Fade", faded[i], math.Exp(-min(z[i], 300))}, {"Matern", shaped[i], (2 + 3*a + a*a/4) / math.Exp(a)}} {
				if !same(c.got, c.want) && !(math.Abs(c.got-c.want) <= 4*ulp*c.want) {
					t.Fatalf("%s(%v) = %v, want %v", c.name, z[i], c.got, c.want)
				}
			}
		}
	})
}
