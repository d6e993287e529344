// Package circuits simulates frequency responses, for tests and benchmarks. It shares no code with the fit.
package circuits

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/newel-ml/newel/dataset"
)

// A Sweep is a response at some frequencies, in Hz.
type Sweep struct {
	Frequencies []float64
	Outputs     []dataset.Column
}

// Names lists the outputs.
func (s Sweep) Names() (names []string) {
	for _, output := range s.Outputs {
		names = append(names, output.Name)
	}
	return names
}

// Half returns the even points, or for 1 the odd ones between them.
func (s Sweep) Half(parity int) *dataset.Table {
	pick := func(values []float64) (picked []float64) {
		for i := parity; i < len(values)-parity; i += 2 {
			picked = append(picked, values[i])
		}
		return picked
	}
	columns := []dataset.Column{dataset.Reals("frequency", pick(s.Frequencies))}
	for _, output := range s.Outputs {
		columns = append(columns, dataset.Column{Field: output.Field, Re: pick(output.Re), Im: pick(output.Im)})
	}
	table, err := dataset.NewTable("sweep", columns...)
	if err != nil {
		panic(err)
	}
	return table
}

// Measure returns a response at some frequencies, with complex normal noise of some RMS.
func Measure(frequencies []float64, names []string, response func(hertz float64) []complex128, noise float64, random *rand.Rand) Sweep {
	values := make([][]complex128, len(names))
	for _, hertz := range frequencies {
		for k, z := range response(hertz) {
			values[k] = append(values[k], z+complex(noise/math.Sqrt2, 0)*normal(random))
		}
	}
	s := Sweep{Frequencies: frequencies}
	for k, name := range names {
		s.Outputs = append(s.Outputs, dataset.Complexes(name, values[k]))
	}
	return s
}

func normal(random *rand.Rand) complex128 { return complex(random.NormFloat64(), random.NormFloat64()) }

// between draws evenly on a logarithmic scale.
func between(random *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, random.Float64())
}

// Linear returns evenly spaced frequencies.
func Linear(low, high float64, count int) (frequencies []float64) {
	for i := range count {
		frequencies = append(frequencies, low+(high-low)*float64(i)/float64(count-1))
	}
	return frequencies
}

// Logarithmic returns frequencies in equal ratios.
func Logarithmic(low, high float64, count int) []float64 {
	frequencies := Linear(math.Log(low), math.Log(high), count)
	for i, exponent := range frequencies {
		frequencies[i] = math.Exp(exponent)
	}
	return frequencies
}

// Entries names the S-parameters of so many ports, row by row.
func Entries(ports int) (names []string) {
	for i := range ports * ports {
		names = append(names, fmt.Sprintf("S%d%d", 1+i/ports, 1+i%ports))
	}
	return names
}

// A Circuit is nodes that lines and lumped parts join. Its first nodes are ports, and impedances are in units of theirs.
type Circuit struct {
	Ports, Nodes int
	// Parts each add their admittances at a frequency to the nodal matrix.
	Parts []func(y [][]complex128, gigahertz float64)
}

// Line adds a transmission line with skin loss, of some delay in ns.
func (c *Circuit) Line(a, b int, impedance, delay, loss float64) {
	c.Parts = append(c.Parts, func(y [][]complex128, gigahertz float64) {
		s := complex(0, 2*math.Pi*gigahertz)
		length := complex(delay, 0) * (s + complex(loss, 0)*cmplx.Sqrt(s))
		own, across := 1/(complex(impedance, 0)*cmplx.Tanh(length)), -1/(complex(impedance, 0)*cmplx.Sinh(length))
		y[a][a], y[b][b], y[a][b], y[b][a] = y[a][a]+own, y[b][b]+own, y[a][b]+across, y[b][a]+across
	})
}

// Resonator adds a series RLC branch between two nodes or, if they are the same, to ground.
func (c *Circuit) Resonator(a, b int, centre, reactance, quality float64) {
	c.Parts = append(c.Parts, func(y [][]complex128, gigahertz float64) {
		branch := 1 / complex(reactance/quality, reactance*(gigahertz/centre-centre/gigahertz))
		y[a][a] += branch
		if a != b {
			y[b][b], y[a][b], y[b][a] = y[b][b]+branch, y[a][b]-branch, y[b][a]-branch
		}
	})
}

// S returns the S-parameters at a frequency above 0, row by row. With every port matched, they are twice the node impedances, less 1.
func (c *Circuit) S(hertz float64) (entries []complex128) {
	y := make([][]complex128, c.Nodes)
	for i := range y {
		y[i] = make([]complex128, c.Nodes+c.Ports)
		if i < c.Ports {
			y[i][i], y[i][c.Nodes+i] = 1, 2
		}
	}
	for _, part := range c.Parts {
		part(y, hertz/1e9)
	}
	for i, pivot := range y {
		for j, row := range y {
			for k, factor := 0, row[i]/pivot[i]; k < len(row) && j != i; k++ {
				row[k] -= factor * pivot[k]
			}
		}
	}
	for i, row := range y[:c.Ports] {
		row[c.Nodes+i] -= row[i]
		for _, z := range row[c.Nodes:] {
			entries = append(entries, z/row[i])
		}
	}
	return entries
}

// Device measures a random passive circuit as an analyser would: with noise, a faint echo from its cables, and often uneven steps.
func Device(seed uint64) Sweep {
	random := rand.New(rand.NewPCG(seed, 11))
	c := &Circuit{Ports: 1 + random.IntN(4)}
	c.Nodes = c.Ports + 1 + random.IntN(3)
	inner := func() int { return c.Ports + random.IntN(c.Nodes-c.Ports) }
	for node := range c.Nodes - 1 {
		c.Line(node, max(node+1, inner()), between(random, 0.7, 1.4), between(random, 0.01, 0.15), between(random, 0.02, 0.3))
	}
	for range random.IntN(5) {
		c.Resonator(inner(), inner(), between(random, 1, 9), between(random, 1, 10), between(random, 15, 100))
	}
	count := 2*int(between(random, 60, 400)) + 1
	frequencies := Linear(between(random, 1e7, 1e9), 1e10, count)
	switch seed % 4 {
	case 1:
		frequencies = Logarithmic(frequencies[0], 1e10, count)
	case 2:
		frequencies = append(Linear(frequencies[0], 7e9, count-count/20*2), Linear(7e9, 1e10, count/20*2+1)[1:]...)
	}
	echo, delay := complex(between(random, 3e-4, 5e-3), 0), between(random, 1e-9, 8e-9)
	measured := func(hertz float64) []complex128 {
		entries := c.S(hertz)
		for k := range entries {
			entries[k] *= 1 + echo*cmplx.Rect(1, -2*math.Pi*hertz*delay*(1+float64(k%c.Ports+k/c.Ports)/7))
		}
		return entries
	}
	return Measure(frequencies, Entries(c.Ports), measured, between(random, 1e-4, 2e-3), random)
}
