package amplifier

import (
	"math"
	"math/bits"
	"slices"

	"github.com/newel-ml/newel/internal/radio/dsp"
)

// A prior says what each coefficient is expected to be. It decides all that a capture cannot show: of the
// models that fit, it prefers the one with the shortest filters and the least memory in its core.
type prior struct {
	mean []complex128
	// A coefficient's variance is a guess, times a factor that its group learns from the data. A variance of 0 fixes it.
	guess  []float64
	group  []int
	factor [groups]float64
}

// The groups. The first learns nothing, and each of the last three is the first of several.
const (
	fixedGroup = iota
	imageGroup
	leakGroup
	farInputGroup
	staticGroups
	memoryGroups = staticGroups + staticOrders/ordersInGroup
	outputGroups = memoryGroups + 12
	groups       = outputGroups + 12

	ordersInGroup = 3
)

// newPrior returns the prior for some captures. The input filter's far taps start fixed at 0.
func newPrior(m coefficients, captures int, options Options) prior {
	// The deviations are of an amplifier whose filters are within a few tenths of flat, and whose memory is 30 dB down.
	const fault, nearInput, farInput, static, memory, output, free = 0.03, 0.1, 0.1, 0.3, 0.03, 0.2, 1
	var p prior
	copy(p.factor[:], slices.Repeat([]float64{1}, groups))
	p.factor[farInputGroup] = 0
	add := func(mean complex128, deviation float64, group int) {
		p.mean, p.guess, p.group = append(p.mean, mean), append(p.guess, deviation*deviation), append(p.group, group)
	}
	addIf := func(allowed bool, deviation float64, group int) {
		if !allowed {
			deviation, group = 0, fixedGroup
		}
		add(0, deviation, group)
	}
	addIf(options.TransmitterImage, fault, imageGroup)
	add(0, fault, leakGroup)
	for lag := -inputAhead; lag <= inputBehind; lag++ {
		if lag > inputAhead {
			add(0, farInput/float64(lag), farInputGroup)
		} else if lag != 0 {
			add(0, math.Ldexp(nearInput, 1-max(lag, -lag)), fixedGroup)
		}
	}
	// The output filter has the gain, so the core's first weight stays 1.
	add(1, 0, fixedGroup)
	for order := 1; order < staticOrders; order++ {
		add(0, static/float64((1+order)*(1+order)), staticGroups+order/ordersInGroup)
	}
	for _, c := range carriers[1:] {
		for order := range c.orders {
			add(0, memory/float64(1+order), memoryGroups+c.family)
		}
	}
	for lag := -m.ahead; lag <= m.behind; lag++ {
		if distance := max(lag, -lag); lag == 0 {
			add(1, free, fixedGroup)
		} else {
			add(0, output/float64(distance), outputGroups+bits.Len(uint(distance)))
		}
	}
	for capture := range captures {
		addIf(capture > 0, free, fixedGroup)
		addIf(capture > 0, free, fixedGroup)
		addIf(options.ReceiverImage, fault, fixedGroup)
		add(0, free, fixedGroup)
	}
	return p
}

func (p *prior) deviation(i int) float64 { return math.Sqrt(p.guess[i] * p.factor[p.group[i]]) }

// penalty returns the sum of the squared distances from the mean, in deviations.
func (p *prior) penalty(values []complex128) (sum float64) {
	for i, value := range values {
		if deviation := p.deviation(i); deviation > 0 {
			sum += dsp.Squared(value-p.mean[i]) / (deviation * deviation)
		}
	}
	return sum
}

// learn takes a step of MacKay's towards the factors with the most evidence, given
// how much of each coefficient the data determines, from 0 to 1.
func (p *prior) learn(values []complex128, determined []float64) {
	const least, most = 1e-8, 1e3
	var squares, counts [groups]float64
	for i, g := range p.group {
		if g != fixedGroup {
			squares[g] += dsp.Squared(values[i]-p.mean[i]) / p.guess[i]
			counts[g] += determined[i]
		}
	}
	for g, count := range counts {
		if count > 0 && p.factor[g] > 0 {
			p.factor[g] = max(least, min(most, squares[g]/count))
		}
	}
}
