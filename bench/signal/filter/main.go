// Command filter prints how many nanoseconds a signal model takes for a sample, on one thread.
//
//	go run ./bench/signal/filter MODEL
package main

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/radio/synth"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: filter MODEL")
	}
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	model, err := newel.Load(bytes.NewReader(text))
	if err != nil {
		log.Fatal(err)
	}
	const samples, runs = 1 << 20, 5
	x, y := synth.Noise(rand.New(rand.NewPCG(1, 1)), samples, model.Spec().Features[0].Scale), make([]complex128, samples)
	fastest := time.Hour
	for range runs {
		began := time.Now()
		if err := model.PredictComplex(y, x); err != nil {
			log.Fatal(err)
		}
		fastest = min(fastest, time.Since(began))
	}
	fmt.Println(float64(fastest.Nanoseconds()) / samples)
}
