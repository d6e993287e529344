package taps

import (
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// A Modulator turns a complex channel x into x + Image·conj(x) + Leak. Where IQ imbalance and
// carrier leakage come before an amplifier, these two numbers stand for a host of terms in x³ and x².
type Modulator struct{ Image, Leak complex128 }

// A part of a modulator must bring the error below this share.
const worthwhile = 0.97

// Modulator returns the one for a channel that lets a pilot fit best, with 0 for a part that hardly helps.
func (f *Finder) Modulator(w Window, channel int) (m Modulator) {
	const steps, arrived = 10, 0.995
	fit := func(m Modulator) pilot { return f.pilot(w, f.modulate(channel, m), []shape{{kind: network.Linear}}) }
	best := fit(m)
	for i := range steps {
		next, ratio := f.improve(w, channel, m, best)
		if ratio > arrived || i == 0 && ratio > worthwhile {
			break
		}
		p := fit(next)
		if !(p.mse < best.mse) {
			break
		}
		m, best = next, p
	}
	if m.Leak != 0 && best.mse > worthwhile*fit(Modulator{Image: m.Image}).mse {
		m.Leak = 0
	}
	if m.Image != 0 && best.mse > worthwhile*fit(Modulator{Leak: m.Leak}).mse {
		m.Image = 0
	}
	if m.Image != 0 && f.mimicsTaps(w, channel, m, best) {
		m.Image = 0
	}
	return m
}

// mimicsTaps reports whether an image only stands in, and poorly, for conjugate taps on a path of their own.
func (f *Finder) mimicsTaps(w Window, channel int, m Modulator, withImage pilot) bool {
	const muchBetter = 0.5
	fit := func(m Modulator) float64 { return f.pilot(w, f.modulate(channel, m), w.plainShapes()).mse }
	withTaps := fit(Modulator{Leak: m.Leak})
	return withTaps < muchBetter*withImage.mse && fit(m) > worthwhile*withTaps
}

func (f *Finder) modulate(channel int, m Modulator) network.Rows {
	record := f.record
	record.X = record.X.Clone()
	x := record.Field.Planes(record.X, 1+channel, 1)
	dsp.AddImage(x, m.Image)
	simd.Affine(x.Row(0), x.Row(0), real(m.Leak), 1, 0)
	simd.Affine(x.Row(1), x.Row(1), imag(m.Leak), 1, 0)
	return record
}

// improve takes a Gauss-Newton step with the pilot's weights held still, but for
// its constant. It also returns the share of the error that it expects to remain.
func (f *Finder) improve(w Window, channel int, m Modulator, p pilot) (Modulator, float64) {
	const h, damping = 1e-6, 1e-9
	directions := []Modulator{{Image: 1}, {Image: 1i}, {Leak: 1}, {Leak: 1i}}
	move := func(m, direction Modulator, by float64) Modulator {
		return Modulator{m.Image + complex(by, 0)*direction.Image, m.Leak + complex(by, 0)*direction.Leak}
	}
	n, length := len(directions), p.residuals.Cols
	columns := simd.NewMat(n+1, p.residuals.Rows*length)
	for i, direction := range directions {
		slope := simd.Dense(p.residuals.Rows, length, columns.Row(i))
		slope.Copy(f.lagged(w, f.modulate(channel, move(m, direction, h))).Residuals(p.blocks))
		slope.AddScaled(-1, p.residuals)
		for plane, mean := range network.Mean(slope) {
			simd.Affine(slope.Row(plane), slope.Row(plane), -mean, 1/h, 0)
		}
	}
	simd.Dense(p.residuals.Rows, length, columns.Row(n)).Copy(p.residuals)
	normal := simd.NewMat(n, n+1)
	simd.MulAddT(normal, columns.RowRange(0, n), columns)
	for i := range n {
		normal.Add(i, i, damping*float64(length))
	}
	if !linalg.Cholesky(normal) || p.mse == 0 {
		return m, 1
	}
	step := normal.ColRange(n, 1).Clone()
	ratio := 1 - step.SumSquares()/p.residuals.SumSquares()
	linalg.Solve(normal, step.Data)
	for i, direction := range directions {
		m = move(m, direction, -step.Data[i])
	}
	return m, ratio
}
