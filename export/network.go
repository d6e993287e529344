package export

import (
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/spec"
)

// A network is one stair in real numbers. From a row x it computes
//
//	x[blank] = blank_level, if it is NaN
//	x[variable] = what a [spec.Imputation] gives, if it or its partner is NaN; a flag of that follows the row
//	f = x[source]
//	f[indicator] = 1 if it equals level or -2 - level, else share if it is -1, else 0
//	f[looked_up] = lookup[lookup_start + max(f[looked_up], -1)]
//	f = (f - center) * gain
//	f[warped] = asinh(f[warped])
//	f[raised] = exp(power * f[raised])
//	f[warped] = (f[warped] - warp_center) * warp_gain
//	f[bent] = knot_to + knot_slope * (f[bent] - knot_from), at the last knot below it, or else the first knot_to
//	s = constant + what each group makes of f
//	s[squashed] = tanh(s[squashed])
//	y = s * scale + offset
//	y[exponential] = exp(y[exponential])
//	y[squared] = y[squared]²
//	y = exp(y) / Σ exp(y), if the outputs are probabilities
//
// where each word is one of its tables. If a category is -1 and there are draws, y is
// the sum over those of draw_weight times the y for which each such category is its stand_in.
type network struct {
	Options
	Model *spec.Model
	// Inputs and Targets say where each column is in x and y. Classes have a place each in y.
	Inputs, Targets []column
	// InputWidth, Features and OutputWidth are the lengths of x, f and y.
	InputWidth, Features, OutputWidth int
	// Gappy is how many of the variables may be missing, and Latents how many loadings each has.
	Gappy, Latents int
	// Knots is how many each bent feature has.
	Knots int
	// Stream is nil unless the model is of a signal.
	Stream *stream
	// Interval is nil unless the export gives intervals.
	Interval *interval
	Groups   []*group
	Tables   []*table

	// planes has the places in f of each of the model's features that the stair reads: one, or two if it is complex.
	planes map[int][]int
	// flags has the place in the filled x of the flag of each numeric input that may be missing.
	flags map[int]int
	// parts has the places in y of each of the model's outputs.
	parts [][]int
}

// A column is an input or a target.
type column struct {
	dataset.Field
	spec.Domain
	// At is its first place in a row.
	At int `json:"at"`
}

// IsComplex reports whether the column takes two places.
func (c column) IsComplex() bool { return c.Kind == dataset.Complex }

// Parts names the pair of real columns that the column was joined from, if it was.
func (c column) Parts() []string {
	if c.Pair[0] == "" {
		return nil
	}
	return c.Pair[:]
}

func layOut(fields []dataset.Field, domains []spec.Domain) (columns []column, width int) {
	for i, field := range fields {
		columns = append(columns, column{field, domains[i], width})
		width += max(1, len(domains[i].Low))
	}
	return columns, width
}

func lower(m *spec.Model, options Options) (*network, error) {
	n := &network{Options: options, Model: m, Stream: newStream(m), planes: map[int][]int{}, flags: map[int]int{}}
	n.Inputs, n.InputWidth = layOut(m.Schema.Inputs, m.Inputs)
	n.Targets, _ = layOut(m.Schema.Targets, m.Targets)
	if m.Signal != nil && m.Signal.Inverse != nil { // its predictions are the amplifier's input
		n.Targets[0].Field = n.Inputs[0].Field
	}
	for _, input := range n.Inputs {
		if input.Kind == dataset.Text {
			n.appendIndex("category", input.At)
			n.append("level_count", float64(len(input.Levels)))
		}
		if level := input.GapLevel(); level >= 0 {
			n.appendIndex("blank", input.At)
			n.append("blank_level", float64(level))
		}
	}
	n.lowerImputation()
	n.lowerDraws()
	n.lowerFeatures()
	n.lowerOutputs()
	if n.Stream != nil {
		n.lowerSignal()
	}
	return n, n.lowerBlocks()
}

func (n *network) stair() *spec.Stair { return n.Model.Stair(n.Model.Chosen) }

func (n *network) lowerOutputs() {
	for _, output := range n.Model.OutputsOf(n.stair()) {
		places := []int{n.OutputWidth}
		if n.Targets[output.Column].IsComplex() {
			places = append(places, n.OutputWidth+1)
		}
		for part, place := range places {
			n.append("constant", 0)
			n.append("scale", output.Scale)
			n.append("offset", output.Center[part])
			if output.Tanh {
				n.appendIndex("squashed", place)
			}
			switch output.Link {
			case spec.Exp:
				n.appendIndex("exponential", place)
			case spec.Square:
				n.appendIndex("squared", place)
			}
		}
		n.parts, n.OutputWidth = append(n.parts, places), n.OutputWidth+len(places)
	}
}

// Score names what a classifier gives for each class.
func (n *network) Score() string {
	if n.Model.HasProbabilities() {
		return "probability"
	}
	return "score"
}

// ChunkRows is how many rows a language of arrays should work on at once.
func (n *network) ChunkRows() int {
	const cells, fewest = 1 << 16, 32
	widest := max(1, n.Features)
	for _, g := range n.Groups {
		widest = max(widest, g.Blocks)
	}
	return max(fewest, cells/widest)
}
