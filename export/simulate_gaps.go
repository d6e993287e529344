package export

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// fillLevels returns a row in which each category that is NaN has its empty level.
func (s simulation) fillLevels(x []float64) []float64 {
	if s.Len("blank") == 0 {
		return x
	}
	x = slices.Clone(x[:s.InputWidth])
	s.each("blank", func(at int, read func(string) float64) {
		if math.IsNaN(x[at]) {
			x[at] = read("blank_level")
		}
	})
	return x
}

// impute returns a row with its missing numbers filled in, and then the flags of those.
func (s simulation) impute(x []float64) []float64 {
	if s.Gappy == 0 {
		return x
	}
	round, loadings := s.round, s.table("loadings")
	read := func(name string, j int) float64 { return round(s.table("variable_" + name).values[j]) }
	clamp := func(value float64, j int) float64 { return max(read("low", j), min(value, read("high", j))) }
	isLogged := func(j int) bool { return s.Len("logged") > 0 && slices.Contains(s.table("logged").values, float64(j)) }
	isMissing := func(j int) bool {
		return math.IsNaN(x[int(s.table("variable").values[j])] + x[int(s.table("variable_partner").values[j])])
	}
	system := simd.NewMat(s.Latents, s.Latents+1)
	for a := range s.Latents {
		system.Set(a, a, 1)
	}
	for j, at := range s.table("variable").values {
		if isMissing(j) {
			continue
		}
		u := clamp(round(x[int(at)]), j)
		if isLogged(j) {
			u = round(math.Log(u))
		}
		terms := append(slices.Clone(loadings.at(j).values), round(u-read("center", j))/read("scale", j))
		for a := range s.Latents {
			s.addScaled(system.Row(a), terms[a], terms)
		}
	}
	s.eliminate(system)
	filled := append(slices.Clone(x[:s.InputWidth]), make([]float64, s.Gappy)...)
	for j, at := range s.table("variable").values[:s.Gappy] {
		if !isMissing(j) {
			continue
		}
		u := make([]float64, 1)
		for a, loading := range loadings.at(j).values {
			s.addScaled(u, loading, system.Row(a)[s.Latents:])
		}
		guess := round(read("center", j) + round(read("scale", j)*u[0]))
		if isLogged(j) {
			guess = round(math.Exp(guess))
		}
		filled[int(at)], filled[s.InputWidth+j] = clamp(guess, j), 1
	}
	return filled
}

func (s simulation) addScaled(y []float64, a float64, x []float64) {
	for i := range y {
		y[i] = s.round(y[i] + s.round(s.round(a)*s.round(x[i])))
	}
}

// eliminate leaves the solution of a positive definite system in its last column.
func (s simulation) eliminate(system simd.Mat) {
	for a := range system.Rows {
		row, pivot := system.Row(a), system.At(a, a)
		for i := range row {
			row[i] = s.round(row[i] / pivot)
		}
		for b := range system.Rows {
			if b != a {
				s.addScaled(system.Row(b), -system.At(b, a), row)
			}
		}
	}
}
