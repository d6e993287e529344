package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// Sine is the kind of unit that oscillates in a real network, as an exponential does in a complex one.
const Sine Kind = "sine"

var sine = Unit{
	Kind: Sine, Formula: "sin(z)", Projections: 1, RealOnly: true,
	// The gates keep the cosines, which are the slopes.
	activate: func(_ Field, s state) {
		for j := range s.gates.Rows {
			simd.SinCos(s.values.Row(j), s.gates.Row(j))
		}
	},
	slopes: func(_ Field, slopes [maxSlopes]simd.Mat, s state) { slopes[0].Copy(s.gates) },
}
