package papers

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/support/chart"
)

const (
	// The paper shows single runs, so it is set against the median of this many.
	reilRuns = 101
	// The paper gives the baselines' nodes and epochs, but not the passes or the rate.
	baselineNodes, bpEpochs = 6, 2000
	lsbPasses, bpRate       = 20, 0.05
)

// curves is many runs of one experiment.
type curves []curve

func repeat(o *Options, run func(*rand.Rand) curve) (runs curves) {
	for i := range uint64(reilRuns) {
		runs = append(runs, run(rand.New(rand.NewPCG(o.Seed, i))))
	}
	return runs
}

// quantile returns the curve below which the given share of the runs lie, step by step.
func (runs curves) quantile(share float64) (c curve) {
	at := func(step int, errors func(curve) []float64) float64 {
		var values []float64
		for _, run := range runs {
			values = append(values, errors(run)[min(step, len(run.mse)-1)])
		}
		slices.Sort(values)
		return values[int(share*float64(len(values)-1))]
	}
	for step := range runs[0].mse {
		c.worst = append(c.worst, at(step, func(c curve) []float64 { return c.worst }))
		c.mse = append(c.mse, at(step, func(c curve) []float64 { return c.mse }))
	}
	return c
}

// spans reports whether the middle nine tenths of the runs take in one of the paper's figures.
func (runs curves) spans(figure float64, at func(curve) float64) bool {
	return at(runs.quantile(0.05)) <= figure && figure <= at(runs.quantile(0.95))
}

func (c curve) lastWorst() float64 { return c.worst[len(c.worst)-1] }

func byLastWorst(a, b curve) int { return cmp.Compare(a.lastWorst(), b.lastWorst()) }

func reproduceREIL(ctx context.Context, o *Options, r *report) error {
	r.paragraph("# Chen and Luo's REIL experiments, reproduced")
	r.paragraph("The paper shows one run of each experiment. These are medians of %d, from seed %d, and a figure of the paper's\n"+
		"holds if it lies among the middle nine tenths of them. Table 1 counts the bias as its first added node; the figures do not.", reilRuns, o.Seed)
	reproduceZurada(o, r)
	reproduceMapping(o, r)
	return ctx.Err()
}

func reproduceZurada(o *Options, r *report) {
	rows := patterns(zurada().Train(0))
	expansions := repeat(o, func(random *rand.Rand) curve { return expand(rows, random) })
	lsb := repeat(o, func(random *rand.Rand) curve {
		return newPerceptron(rows, baselineNodes, random).leastSquaresBack(lsbPasses)
	})
	bp := repeat(o, func(random *rand.Rand) curve {
		return newPerceptron(rows, baselineNodes, random).backPropagate(bpEpochs, bpRate)
	})
	median, last := expansions.quantile(0.5), slices.MaxFunc(expansions, byLastWorst)
	count := func(runs curves, holds func(curve) bool) int {
		return len(runs) - len(slices.DeleteFunc(slices.Clone(runs), holds))
	}
	small, large := count(expansions, func(c curve) bool { return c.worst[5] <= 0.064 }), count(lsb, func(c curve) bool { return c.lastWorst() > 1 })
	bpWorst := bp.quantile(0.5).lastWorst()

	r.paragraph("## Example 1: nine points in three classes")
	r.claims([]claim{
		{
			"With 5 nodes the maximum error is 0.064", fmt.Sprintf("median %.3g; 0.064 or less in %d of %d runs", median.worst[5], small, reilRuns),
			expansions.spans(0.064, func(c curve) float64 { return c.worst[5] }),
		},
		{
			"With 6 nodes it is the 0.001 chopped off, and the MSE is 0",
			fmt.Sprintf("%.3g in the worst run, with an MSE of %.2g", last.lastWorst(), last.mse[len(last.mse)-1]), last.lastWorst() < 1.001*reil.Precision,
		},
		{"LSB's maximum error stays above 1 in most runs", fmt.Sprintf("in %d of %d", large, reilRuns), 2*large > reilRuns},
		{"Back-propagation's error is still large after 2,000 epochs", fmt.Sprintf("maximum error %.3g", bpWorst), bpWorst > muchBetter*reil.Precision},
	})
	r.paragraph("An MSE of 0 is 0.000001, the square of the amount chopped off. The paper's MSE with 5 nodes, 0.000004, cannot go with\n" +
		"a maximum error of 0.064, which alone makes it 0.00015.")
	r.paragraph("### Figures 1 to 4: REIL")
	r.figure("figures-1-4", "REIL's errors on example 1", 240, errorPanels("hidden nodes", 0,
		labelled{"median", median, chart.Blue}, labelled{"best tenth", expansions.quantile(0.1), chart.Green}))
	r.paragraph("### Figures 5 to 8: least-squares back-propagation, with %d nodes", baselineNodes)
	r.figure("figures-5-8", "LSB's errors on example 1", 240, errorPanels("passes", 1,
		labelled{"best run", slices.MinFunc(lsb, byLastWorst), chart.Green}, labelled{"worst run", slices.MaxFunc(lsb, byLastWorst), chart.Red}))
	r.paragraph("### Figures 9 and 10: back-propagation, with %d nodes and a rate of %g", baselineNodes, bpRate)
	r.figure("figures-9-10", "Back-propagation's errors on example 1", 240, errorPanels("epochs", 1, labelled{"median", bp.quantile(0.5), chart.Orange}))
}

// tableOne is the paper's Table 1.
var tableOne = []struct {
	added      int
	worst, mse float64
}{
	{1, 0.1075, 0.000746}, {5, 0.0871, 0.000612}, {10, 0.0835, 0.000507}, {12, 0.0835, 0.000446},
	{24, 0.0498, 0.000217}, {36, 0.0327, 0.000051}, {40, 0.0200, 0.000014},
}

func reproduceMapping(o *Options, r *report) {
	runs := func(low float64) curves {
		return repeat(o, func(random *rand.Rand) curve { return expand(patterns(drawMapping(low)(random, false)), random) })
	}
	positive, stated := runs(0), runs(-1).quantile(0.5)
	median, matches := positive.quantile(0.5), 0
	rows := [][]string{{"Added nodes", "Max error: paper", "(0, 1)", "(-1, 1)", "MSE: paper", "(0, 1)", "(-1, 1)"}}
	paper := make([]chart.Series, 2)
	for _, row := range tableOne {
		step := row.added - 1
		rows = append(rows, []string{fmt.Sprint(row.added)})
		for i, errors := range [][]float64{{row.worst, median.worst[step], stated.worst[step]}, {row.mse, median.mse[step], stated.mse[step]}} {
			for _, value := range errors {
				rows[len(rows)-1] = append(rows[len(rows)-1], fmt.Sprintf("%.*f", 4+2*i, value))
			}
			paper[i] = chart.Series{Name: "the paper", X: append(paper[i].X, float64(step)), Y: append(paper[i].Y, errors[0]), Colour: chart.Ink, Marker: draw.RingGlyph{}, Style: chart.Dashed}
		}
		if positive.spans(row.mse, func(c curve) float64 { return c.mse[step] }) {
			matches++
		}
	}
	falling := slices.IsSortedFunc(median.mse, func(a, b float64) int { return cmp.Compare(b, a) })

	r.paragraph("## Example 2: three functions of eight inputs")
	r.claims([]claim{
		{"Table 1's MSE, with inputs from (0, 1)", fmt.Sprintf("among the runs in %d of %d rows", matches, len(tableOne)), matches == len(tableOne)},
		{"The inputs are from (-1, 1)", fmt.Sprintf("the MSE would start at %.2g, not 0.000746", stated.mse[0]), stated.mse[0] < muchTheSame*tableOne[0].mse},
		{"The MSE falls with every node", fmt.Sprintf("from %.2g to %.2g, with %d nodes", median.mse[0], median.mse[len(median.mse)-1], len(median.mse)-1), falling},
	})
	r.paragraph("### Table 1")
	r.paragraph("Inputs are drawn from (0, 1), and from (-1, 1) as the text states. There y3 is often above 1, which tanh cannot reach.")
	r.table(rows)
	r.paragraph("### Figures 11 and 12")
	// With the last node the error is only rounding, which would flatten the rest of the curve.
	median.worst, median.mse = median.worst[:len(median.worst)-1], median.mse[:len(median.mse)-1]
	panels := errorPanels("hidden nodes", 0, labelled{"inputs from (0, 1)", median, chart.Blue}, labelled{"inputs from (-1, 1)", stated, chart.Orange})
	for i := range panels {
		panels[i].Series = append(panels[i].Series, paper[i])
	}
	r.figure("figures-11-12", "REIL's errors on example 2", 260, panels)
}

type labelled struct {
	name   string
	curve  curve
	colour color.NRGBA
}

// errorPanels draws the maximum error and the MSE of curves whose steps are numbered from first.
func errorPanels(steps string, first int, all ...labelled) []chart.Panel {
	var panels []chart.Panel
	for _, measure := range []string{"maximum error", "mean squared error"} {
		panels = append(panels, chart.Panel{X: chart.Axis{Label: steps, Whole: true}, Y: chart.Axis{Label: measure, Log: true}, Legend: true})
	}
	for _, l := range all {
		x := make([]float64, len(l.curve.mse))
		for i := range x {
			x[i] = float64(first + i)
		}
		for i, y := range [][]float64{l.curve.worst, l.curve.mse} {
			panels[i].Series = append(panels[i].Series, chart.Series{Name: l.name, X: x, Y: y, Colour: l.colour})
		}
	}
	return panels
}
