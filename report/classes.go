package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/metric"
)

// mostClasses is the size of the largest confusion matrix that can be read.
const mostClasses = 30

func (r *report) class(k int) string { return clip(r.Classes()[k], 24) }

func (r *report) confusion() section {
	s := r.fairest()
	margins := r.histogram("score of the true class − best other score", func(e example) float64 { return -e.loss })
	out := section{
		Title: "Accuracy", Columns: 2, Tables: []table{r.confusionMatrix(s)},
		Plots: []plot{draw("Margins", "Rows left of the line get the wrong label.", halfWidth, halfHeight, margins)},
	}
	if len(r.Classes()) > 12 {
		out.Tables[0].Class += " wide"
	}
	return out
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
