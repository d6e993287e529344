package export

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/table/encode"
)

// probeRows is how many rows a probe has.
const probeRows = 128

// A probe is rows of features, as double and as single precision have them.
type probe struct{ exact, rounded [][]float64 }

// checkFloat refuses a model that single precision would ruin, as it does one
// whose large weights cancel, or one with an input far from 0 for its spread.
func (n *network) checkFloat() error {
	for _, t := range n.Tables {
		if slices.ContainsFunc(t.values, overflows) {
			return fmt.Errorf("the model's %s is beyond the range of single precision; export it in double precision", t.Name)
		}
	}
	if n.featuresOverflow() {
		return errors.New("once scaled, an input's training range is beyond that of single precision; export the model in double precision")
	}
	if err := n.checkMoves(n.randomProbe()); err != nil {
		return err
	}
	if n.Gappy > 0 {
		if err := n.checkMoves(n.gappyProbe()); err != nil {
			return err
		}
	}
	if !n.HasKernels() {
		return nil
	}
	return n.checkMoves(n.centredProbe())
}

func overflows(x float64) bool { return !(math.Abs(x) <= math.MaxFloat32) }

// window returns how many rows of inputs a prediction reads.
func (n *network) window() int {
	if n.Stream == nil {
		return 1
	}
	return n.Stream.Window()
}

// featuresOverflow tries both ends of the training ranges, as a logarithm's scaling multiplies its input by a great deal.
func (n *network) featuresOverflow() bool {
	low, high := make([]float64, n.InputWidth), make([]float64, n.InputWidth)
	for _, input := range n.Inputs {
		copy(low[input.At:], input.Low)
		copy(high[input.At:], input.High)
	}
	return slices.ContainsFunc([][]float64{low, high}, func(x []float64) bool {
		return slices.ContainsFunc(simulation{n, inSingle}.features(slices.Repeat(x, n.window())), overflows)
	})
}

// randomProbe spreads its rows over the training ranges.
func (n *network) randomProbe() probe {
	count := probeRows + n.window() - 1
	rows := simd.Dense(count, n.InputWidth, encode.RandomRows(n.Model, count))
	if signal := n.Model.Signal; signal != nil {
		planes := rows.Transposed()
		filter.Prepare(planes, encode.NewCoder(n.Model).Inputs, signal.Channels)
		rows = planes.Transposed()
	}
	return n.probeOf(rows)
}

// gappyProbe has random rows that each lack every third of the numbers that may be missing.
func (n *network) gappyProbe() probe {
	const every = 3
	rows := simd.Dense(probeRows, n.InputWidth, encode.RandomRows(n.Model, probeRows))
	for row := range probeRows {
		for j := row % min(every, n.Gappy); j < n.Gappy; j += every {
			rows.Set(row, int(n.table("variable").values[j]), math.NaN())
		}
	}
	return n.probeOf(rows)
}

func (n *network) probeOf(rows simd.Mat) (p probe) {
	for row := range probeRows {
		x := rows.Data[row*n.InputWidth:]
		p.exact = append(p.exact, simulation{n, inDouble}.features(x))
		p.rounded = append(p.rounded, simulation{n, inSingle}.features(x))
	}
	return p
}

// centredProbe puts its rows at the centres of kernel units. Those are where the data is, and a random row may be far from them all.
func (n *network) centredProbe() probe {
	p := n.randomProbe()
	// Where groups read the same feature, the largest has the last word.
	for _, g := range slices.SortedStableFunc(slices.Values(n.Groups), func(a, b *group) int { return a.Blocks - b.Blocks }) {
		if g.Kernel == nil {
			continue
		}
		for row := range probeRows {
			for i, x := range n.table(g.Name + "_centres").at(row * g.Blocks / probeRows).values {
				p.exact[row][g.places[i]], p.rounded[row][g.places[i]] = x, inSingle(x)
			}
		}
	}
	return p
}

// checkMoves requires that single precision moves each output little, at the median of a probe's rows.
func (n *network) checkMoves(p probe) error {
	var exact, rounded [probeRows][]float64
	for row := range probeRows {
		exact[row] = simulation{n, inDouble}.outputs(p.exact[row])
		rounded[row] = simulation{n, inSingle}.outputs(p.rounded[row])
	}
	for k, output := range n.Model.Outputs {
		moves, slopes := make([]float64, probeRows), make([]float64, probeRows)
		for row := range probeRows {
			for _, place := range n.parts[k] {
				moves[row] = math.Hypot(moves[row], rounded[row][place]-exact[row][place])
			}
			slopes[row] = exact[row][n.parts[k][0]]
		}
		name, linked := n.Targets[output.Column].Name, slices.Clone(slopes)
		encode.Link(linked, output.Link)
		if slices.ContainsFunc(moves, overflows) || slices.ContainsFunc(linked, overflows) {
			return fmt.Errorf("%q would go beyond the range of single precision; export the model in double precision", name)
		}
		// A move is measured before the link, and takes the target's units as the model's own error did.
		encode.LinkSlope(slopes, output.Link)
		gain := math.Sqrt(simd.Dot(slopes, slopes) / probeRows)
		slices.Sort(moves)
		move, own := gain*moves[probeRows/2], math.Sqrt(n.stair().TrainMSE[output.Column])
		const tolerable = 1e-3 // of a target's spread, where the model's own error is less
		if !(move <= max(own/2, tolerable*gain*output.Scale)) {
			return fmt.Errorf("single precision would move %q by about %.2g, where the model's own error is %.2g; export it in double precision",
				name, move, own)
		}
	}
	return nil
}
