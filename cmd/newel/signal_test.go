package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/newel-ml/newel/internal/radio/synth"
)

// captureCommand is capture INPUT OUTPUT SAMPLES, which writes a record of the simulated amplifier.
func captureCommand(ts *testscript.TestScript, _ bool, args []string) {
	samples, err := strconv.Atoi(args[2])
	ts.Check(err)
	random := rand.New(rand.NewPCG(1, uint64(samples)))
	x := synth.Carriers(random, samples, 0.18, 0.3)
	for i, record := range [][]complex128{x, synth.Add(synth.Amplify(x), synth.Noise(random, samples, 0.01))} {
		text := []byte("I,Q\n")
		for _, z := range record {
			text = fmt.Appendf(text, "%g,%g\n", real(z), imag(z))
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[i]), text, 0o644))
	}
}
