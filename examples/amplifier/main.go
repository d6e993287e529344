// Command amplifier writes the example captures, amplifier_*.csv, in the folder that it is run in.
//
// They are of a simulated amplifier with memory, a delay and noise, driven by a
// 20 MHz channel that is sampled at 100 MHz. docs/signals.md models it.
package main

//go:generate go run -C .. ./amplifier

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/newel-ml/newel/internal/radio/synth"
)

func main() {
	// A tenth of the channel is left as a guard band.
	const width, drive, noise = 0.18, 0.33, 0.005
	random := rand.New(rand.NewPCG(1, 1))
	for _, capture := range []struct {
		name    string
		samples int
	}{{"amplifier", 6000}, {"amplifier_test", 3000}} {
		x := synth.Carriers(random, capture.samples, width, drive)
		y := synth.Add(synth.Amplify(x), synth.Noise(random, len(x), noise))
		if err := errors.Join(write(capture.name+"_input.csv", x, 5), write(capture.name+"_output.csv", y, 4)); err != nil {
			log.Fatal(err)
		}
	}
}

func write(path string, samples []complex128, decimals int) error {
	text := []byte("I,Q\n")
	for _, z := range samples {
		text = fmt.Appendf(text, "%.*f,%.*f\n", decimals, real(z), decimals, imag(z))
	}
	return os.WriteFile(path, text, 0o644)
}
