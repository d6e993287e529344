package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/chart"
)

// mostClasses is the size of the largest confusion matrix that can be read.
const mostClasses = 30

func (r *report) class(k int) string { return clip(r.Classes()[k], 24) }

func (r *report) confusion() section {
	s := r.fairest()
	margins := r.histogram("score of the true class − best other score", func(e example) float64 { return -e.loss })
	out := section{Title: "Accuracy", Text: r.foldNote(), Columns: 2, Plots: []plot{r.roc()}, Tables: []table{r.confusionMatrix(s)}}
	if r.HasProbabilities() {
		out.Plots = append(out.Plots, r.calibrationPlot())
	}
	out.Plots = append(out.Plots, draw("Margins", "Rows left of the line get the wrong label.", halfWidth, halfHeight, margins))
	if len(r.Classes()) > 12 {
		out.Tables[0].Class += " wide"
	}
	return out
}

// A calibrationBin is rows of about the same probability: its mean, and the share of them in which it came true.
type calibrationBin struct {
	rows                   int
	weight, promised, kept float64
}

// calibration returns the bins that have rows. Of two classes it takes the second's probability, and of more the winner's.
func (s *survey) calibration() []calibrationBin {
	const fewestBins, mostBins, rowsEach = 3, 10, 20
	bins := make([]calibrationBin, max(fewestBins, min(mostBins, len(s.sample)/rowsEach)))
	for _, e := range s.sample {
		class := 1
		if len(e.predicted) > 2 {
			class = slices.Index(e.predicted, slices.Max(e.predicted))
		}
		bin := &bins[min(len(bins)-1, int(float64(len(bins))*e.predicted[class]))]
		bin.rows++
		bin.weight += e.weight
		bin.promised += e.weight * e.predicted[class]
		if int(e.actual[0]) == class {
			bin.kept += e.weight
		}
	}
	bins = slices.DeleteFunc(bins, func(b calibrationBin) bool { return b.rows == 0 })
	for i := range bins {
		bins[i].promised /= bins[i].weight
		bins[i].kept /= bins[i].weight
	}
	return bins
}

func (r *report) calibrationPlot() plot {
	const fewestRows = 10
	whole := []float64{0, 1}
	panel := chart.Panel{X: chart.Axis{Label: "probability of the label given", Include: whole}, Y: chart.Axis{Label: "share that came true", Include: whole}}
	if len(r.Classes()) == 2 {
		panel.X.Label = "probability of " + r.class(1)
	}
	for _, s := range r.judged() {
		bins := s.calibration()
		fullest := slices.MaxFunc(bins, func(a, b calibrationBin) int { return a.rows - b.rows })
		series := chart.Series{Name: s.role + " rows", Colour: s.colour, Marker: chart.Disc}
		for _, bin := range bins {
			if bin.rows >= min(fewestRows, fullest.rows) {
				series.X, series.Y = append(series.X, bin.promised), append(series.Y, bin.kept)
			}
		}
		panel.Series = append(panel.Series, series)
	}
	panel.Series = append(panel.Series, guide(1, 1))
	return draw("Calibration", "Probabilities that can be trusted lie on the diagonal.", halfWidth, halfHeight, panel)
}

// confusionMatrix keeps to the classes with most errors, if there are too many.
func (r *report) confusionMatrix(s *survey) table {
	t := table{
		Title: "Confusion matrix", Class: "matrix", Head: []string{""},
		Note: fmt.Sprintf("Counts of %s rows, with the actual class down the side and the predicted one across.", s.role),
	}
	classes, wrong := make([]int, len(s.Confusion)), make([]int, len(s.Confusion))
	for k, labels := range s.Confusion {
		classes[k], wrong[k] = k, metric.Sum(labels)-labels[k]
	}
	if len(classes) > mostClasses {
		slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(wrong[b], wrong[a]) })
		t.Note += fmt.Sprintf(" These are the %d of %s classes with most errors.", mostClasses, grouped(len(classes)))
		classes = slices.Sorted(slices.Values(classes[:mostClasses]))
	}
	for _, actual := range classes {
		labels := s.Confusion[actual]
		total := float64(max(1, metric.Sum(labels)))
		row := cells(r.class(actual))
		for _, predicted := range classes {
			// Errors are rare, so they are shaded more strongly.
			c := cell{grouped(labels[predicted]), "wrong", min(1, 0.15+4*float64(labels[predicted])/total)}
			if labels[predicted] == 0 {
				c = cell{Text: "·", Class: "none"}
			} else if predicted == actual {
				c.Class, c.Share = "right", float64(labels[actual])/total
			}
			row = append(row, c)
		}
		recall := "–"
		if metric.Sum(labels) > 0 {
			recall = percent(float64(labels[actual]) / total)
		}
		t.Head, t.Rows = append(t.Head, r.class(actual)), append(t.Rows, append(row, cell{Text: recall}))
	}
	t.Head = append(t.Head, "right")
	return t
}
