package amplifier

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// Faults are a modulator's and a receiver's, as ratios of power to the signal's. The receiver's are in the first capture.
type Faults struct{ TransmitterImage, TransmitterLeak, ReceiverImage, ReceiverDC float64 }

// Faults returns those that the model has.
func (m *Model) Faults() Faults {
	r := m.receiver(0)
	return Faults{
		dsp.Squared(m.values[transmitterImage]), dsp.Squared(m.values[transmitterLeak]) / m.power,
		dsp.Squared(r[receiverImage]), dsp.Squared(r[receiverDC]) / m.power,
	}
}

// Clean returns the first capture's output without the receiver's DC and image.
func (m *Model) Clean(y simd.Mat) simd.Mat {
	return dsp.Times(m.clean(0, dsp.Times(y, 1/m.outputScale)), m.outputScale)
}

// Respond returns the output for an input, as the first capture's receiver would see it without its faults.
func (m *Model) Respond(x simd.Mat, pool *parallel.Pool) simd.Mat {
	// Each piece begins early enough for the slowest filter of the envelope to settle.
	const piece, settling = 1 << 16, 4096
	y := simd.NewMat(2, x.Cols)
	pool.Pieces(x.Cols, piece, func(first, count int) {
		from, to := max(0, first-settling), min(x.Cols, first+count+2*m.ahead)
		z := m.distort(new(signals), m.modulate(dsp.Times(x.ColRange(from, to-from), complex(1/m.inputScale, 0))))
		y.ColRange(first, count).Copy(dsp.Times(m.outputFilter().Apply(z), m.outputScale).ColRange(first-from, count))
	})
	return y
}

// Drive returns the input whose output is nearest to a wanted one. It cancels the modulator's image and leak only if asked.
func (m *Model) Drive(wanted simd.Mat, image, leak bool) simd.Mat {
	target := m.undo(m.outputFilter(), dsp.Times(wanted, 1/m.outputScale))
	var s signals
	u := LearnDrive(target, headroom, func(u simd.Mat) simd.Mat { return m.core(&s, u) })
	drive := m.undo(m.inputFilter(), u)
	var a, l complex128
	if image {
		a = m.values[transmitterImage]
	}
	if leak {
		l = m.values[transmitterLeak]
	}
	return dsp.Map(drive, func(_ int, z complex128) complex128 { return complex(m.inputScale, 0) * dsp.WithoutImage(z-l, a) })
}

// Sensitivity returns, for each sample of a drive, the RMS gain for a small error in it. That falls where the amplifier is compressed.
func (m *Model) Sensitivity(drive simd.Mat) []float64 {
	const h = 1e-3
	u := m.inputFilter().Apply(m.modulate(dsp.Times(drive, complex(1/m.inputScale, 0))))
	gains := make([]float64, u.Cols)
	for n := range gains {
		amplitude := min(math.Hypot(u.At(0, n), u.At(1, n)), headroom-h)
		// An error in phase has the static gain, and one in amplitude has the slope of the output.
		gain := m.staticGain(amplitude)
		slope := gain + (m.staticGain(amplitude+h)-gain)*complex(amplitude/h, 0)
		gains[n] = math.Sqrt((dsp.Squared(gain) + dsp.Squared(slope)) / 2)
	}
	return gains
}

// staticGain sums the first carrier's polynomial, by Clenshaw's recurrence.
func (m *Model) staticGain(amplitude float64) complex128 {
	t := complex(chebyshevArgument(amplitude), 0)
	var last, before complex128
	for _, weight := range slices.Backward(m.values[coreWeights:][:staticOrders]) {
		last, before = weight+2*t*last-before, last
	}
	return last - t*before
}

// LearnDrive corrects a drive, sample by sample and within a limit, until the response of a system whose gain is
// about 1 is nearest to a target. This is iterative learning control. The edges of the record are left as they are.
func LearnDrive(target simd.Mat, limit float64, respond func(simd.Mat) simd.Mat) (best simd.Mat) {
	const rounds, pace, edge, slow = 24, 0.7, 16, 0.98
	inside := func(x simd.Mat) simd.Mat { return x.ColRange(edge, x.Cols-2*edge) }
	drive, least := target.Clone(), math.Inf(1)
	best = target
	var step complex128
	for round := range rounds {
		dsp.Limit(drive, limit)
		output := respond(drive)
		if round == 0 {
			step = pace / dsp.Gain(drive, output)
		}
		miss := dsp.Minus(inside(target), inside(output))
		before, squares := least, miss.SumSquares()
		if squares < least {
			least, best = squares, drive.Clone()
		}
		if !(squares < slow*before) {
			break
		}
		inside(drive).AddScaled(1, dsp.Times(miss, step))
	}
	return best
}

// halfPower is the share of its gain in the signal's band below which a filter is cut off.
const halfPower = 0.5

func binFrequency(bin, bins int) float64 { return float64(bin)/float64(bins) - 0.5 }

// gainsOf returns a filter's gain at each bin of a spectrum, and its mean power gain for that spectrum.
func gainsOf(filter dsp.FIR, spectrum []float64) (gains []complex128, mean float64) {
	total := 0.0
	for i, power := range spectrum {
		gains = append(gains, filter.Response(binFrequency(i, len(spectrum))))
		mean, total = mean+power*dsp.Squared(gains[i]), total+power
	}
	return gains, mean / total
}

// undo returns what a filter would turn into x.
func (m *Model) undo(filter dsp.FIR, x simd.Mat) simd.Mat {
	long := dsp.Resample(x, float64(-m.behind), 1, x.Cols+2*m.behind)
	return m.equaliser(filter, dsp.Spectrum(x)).Apply(long).ColRange(m.behind, x.Cols)
}

// equaliser returns the shortest filter that undoes another where a spectrum has its power.
// In the spectrum's skirts it does not undo a cut-off, which is most likely the receiver's.
func (m *Model) equaliser(undone dsp.FIR, spectrum []float64) dsp.FIR {
	const skirts, ridge = 0.01, 1e-9
	f, count := network.Complex, m.ahead+1+m.behind
	gains, mean := gainsOf(undone, spectrum)
	peak := slices.Max(spectrum)
	planes := simd.NewMat(f.Len(count+1), len(spectrum))
	for i, power := range spectrum {
		if power < skirts*peak && dsp.Squared(gains[i]) < halfPower*mean {
			continue
		}
		weight := math.Sqrt(power / peak / float64(len(spectrum)))
		for k := range count {
			f.SetSample(planes, k, i, gains[i]*cmplx.Rect(weight, -2*math.Pi*binFrequency(i, len(spectrum))*float64(k-m.ahead)))
		}
		f.SetSample(planes, count, i, complex(weight, 0))
	}
	dots, normal, taps := simd.NewMat(planes.Rows, planes.Rows), simd.NewMat(f.Len(count), f.Len(count)), make([]float64, f.Len(count))
	simd.MulAddT(dots, planes, planes)
	for k := range count {
		for l := range count {
			f.SetEntry(normal, k, l, f.Inner(dots, k, l))
		}
		lag := float64(k - m.ahead)
		f.SetEntry(normal, k, k, f.Inner(dots, k, k)+complex(ridge*(lag*lag+ridge), 0))
		f.Set(taps, k, f.Inner(dots, k, count))
	}
	if !linalg.Cholesky(normal) {
		return dsp.FIR{Taps: []complex128{1}}
	}
	linalg.SolveCholesky(normal, taps)
	filter := dsp.FIR{First: -m.ahead}
	for k := range count {
		filter.Taps = append(filter.Taps, f.At(taps, k))
	}
	return filter
}

// band returns the frequencies on each side of the signal at which the output filter falls to half power,
// or zero unless it goes on falling steeply on both sides, as a receiver's filter does and an amplifier does not.
func (t trial) band() (edges [2]float64) {
	const transition, stopped, widest = 0.06, 0.03, 0.4
	spectrum := dsp.Spectrum(t.distorted[0])
	filter := t.outputFilter()
	_, mean := gainsOf(filter, spectrum)
	gain := func(frequency float64) float64 { return dsp.Squared(filter.Response(frequency)) / mean }
	for side, step := range []float64{-1e-3, 1e-3} {
		edge := binFrequency(slices.Index(spectrum, slices.Max(spectrum)), len(spectrum))
		for math.Abs(edge) < widest && gain(edge) >= halfPower {
			edge += step
		}
		least := 1.0
		for beyond := 0.0; math.Abs(beyond) < transition; beyond += step {
			least = min(least, gain(edge+beyond))
		}
		if math.Abs(edge) >= widest || least > stopped {
			return [2]float64{}
		}
		edges[side] = edge
	}
	return edges
}
