// Command responses scores poles on simulated systems and circuits. docs/responses.md explains its lines.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/internal/support/circuits"
)

func main() {
	first := flag.Uint64("seed", 1000, "the first seed; the defaults were set on those from 0")
	flag.Parse()
	systems(*first)
	devices(*first)
}

// A result has its errors in dB, of a fit to a sweep's even points.
type result struct {
	order                 int
	train, estimate, test float64
}

func fit(sweep circuits.Sweep, options newel.Options) result {
	ctx := context.Background()
	options.Unit, options.Targets = "pole", sweep.Names()
	model := must.Get(newel.Fit(ctx, newel.Data{Source: sweep.Half(0)}, options)).Model
	score := must.Get(model.Evaluate(ctx, newel.Data{Source: sweep.Half(1)}, newel.EvaluateOptions{}))[0]
	stair := model.Stairs()[slices.IndexFunc(model.Stairs(), func(s newel.Stair) bool { return s.Units == model.Units() })]
	return result{stair.Units, 10 * math.Log10(stair.TrainMSE), 10 * math.Log10(stair.HeldOutMSE), 10 * math.Log10(score.MSE)}
}

// systems draws three of each order from 2 to 40.
func systems(first uint64) {
	const count, noise = 117, -60
	atNoise, exact := 0, 0
	for i := range count {
		seed, order := first+uint64(i), 2+i/3
		if r := fit(circuits.NewSystem(seed, order, math.Pow(10, noise/20)).Sweep, newel.Options{}); r.test <= noise+1 && r.order <= order+2 {
			atNoise++
		}
		if fit(circuits.NewSystem(seed, order, 0).Sweep, newel.Options{}).test <= -200 {
			exact++
		}
	}
	fmt.Printf("systems: of %d, %d are within 1 dB of the noise at their order plus 2 or less, and %d have 10 digits without noise\n", count, atNoise, exact)
}

func devices(first uint64) {
	const count, spike = 40, 10
	var test, estimate, passivity float64
	spikes, costly := 0, 0
	for i := range uint64(count) {
		sweep := circuits.Device(first + i)
		free, passive := fit(sweep, newel.Options{}), fit(sweep, newel.Options{Passive: true})
		test += free.test / count
		estimate += (free.estimate - free.test) / count
		passivity += (passive.test - free.test) / count
		if free.test > free.train+spike {
			spikes++
		}
		if passive.test > free.test+1 {
			costly++
		}
	}
	fmt.Printf("devices: of %d, the mean error is %.1f dB, the estimate %+.1f dB from that, and %d are over %d dB worse between the points\n", count, test, estimate, spikes, spike)
	fmt.Printf("passive: the mean error changes by %+.1f dB, and by over 1 dB on %d\n", passivity, costly)
}
