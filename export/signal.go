package export

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/spec"
)

// A stream is what a signal model adds to a network, whose x is then a window
// of History + 1 + Latency samples, oldest first. [spec.Signal] gives the steps.
// In real numbers, with a sample as a row:
//
//	a sample is limited by input_limit, and then multiplied by the matrix image
//	one that is made up is its Startup neighbours, nearest first, times forwards or backwards, limited by peak
//	a prediction is limited by output_limit
//
// To limit z is to multiply z[i] by bound[i] / max(bound[i], hypot(z[i], z[partner[i]])).
type stream struct {
	// History and Startup are at least 1, which changes no result and spares the targets a special case.
	History, Latency, Startup int
}

// Window returns the number of samples that a prediction is made from.
func (s *stream) Window() int { return s.History + 1 + s.Latency }

// Owed returns the most samples that can be waiting for their predictions.
func (s *stream) Owed() int { return max(s.Startup-1, s.Latency) }

func newStream(m *spec.Model) *stream {
	if m.Signal == nil {
		return nil
	}
	return &stream{History: max(1, m.History()), Latency: m.Latency(), Startup: max(1, m.Startup())}
}

func (n *network) lowerSignal() {
	width, signal := n.InputWidth, n.Model.Signal
	image := n.newTable("image", width, width)
	forwards, backwards := n.newTable("forwards", n.Stream.Startup*width, width), n.newTable("backwards", n.Stream.Startup*width, width)
	for i, input := range n.Inputs {
		channel := signal.Channels[i]
		n.appendPartners("input_partner", input)
		n.appendBound("input_limit", input, channel.Limit)
		n.appendBound("peak", input, channel.Peak)
		for part, unit := range []complex128{1, 1i}[:len(input.Low)] {
			set := func(matrix *table, row int, z complex128) {
				copy(matrix.at(row + input.At + part).values[input.At:], []float64{real(z), imag(z)}[:len(input.Low)])
			}
			set(image, 0, unit+complex(channel.Image[0], channel.Image[1])*cmplx.Conj(unit))
			for k, w := range channel.Extension {
				set(forwards, k*width, complex(w[0], w[1])*unit)
				set(backwards, k*width, complex(w[0], -w[1])*unit)
			}
		}
	}
	for _, target := range n.Targets {
		n.appendPartners("output_partner", target)
		n.appendBound("output_limit", target, signal.Limit)
	}
}

// appendPartners pairs a complex number's parts, and a real number with itself.
func (n *network) appendPartners(name string, c column) {
	for part := range c.Low {
		n.appendIndex(name, c.At+len(c.Low)-1-part)
	}
}

func (n *network) appendBound(name string, c column, limit float64) {
	none := math.MaxFloat64
	if n.Float {
		none = math.MaxFloat32
	}
	if !c.IsComplex() {
		limit *= math.Sqrt2 // as it is its own partner
	}
	for range c.Low {
		n.append(name, min(cmp.Or(limit, none), none))
	}
}

func (n *network) describeSignal() []string {
	s := n.Stream
	lines := []string{
		"",
		fmt.Sprintf("Rows are samples in time. Prediction n is made from samples n - %d to n + %d, so the latency is %s.", s.History, s.Latency, describe.Count(s.Latency, "sample")),
		fmt.Sprintf("A stream gives nothing until it has %s, from which it makes up the time before the record.", describe.Count(s.Owed()+1, "sample")),
		"Flushing makes up the time after it, and gives the predictions still owed: in all, one for each sample.",
	}
	if inverse := n.Model.Signal.Inverse; inverse != nil {
		lines = append(lines, fmt.Sprintf("This is a predistorter. Driven with its output, the amplifier should give %g times its input, %s later.",
			inverse.Gain, describe.Count(inverse.Delay, "sample")))
	}
	return lines
}
