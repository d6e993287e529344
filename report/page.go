package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"image/color"
	"slices"

	"github.com/newel-ml/newel/internal/support/chart"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	style string
)

// A page is what the template shows.
type page struct {
	Style           template.CSS
	Title, Subtitle string
	Figures         []keyFigure
	Checks          []check
	Warnings        int
	Sections        []section
}

// A section has a row of plots, and then tables.
type section struct {
	Title, Text string
	// Folded sections start closed.
	Folded bool
	// Columns is how many plots and tables share a row.
	Columns int
	Legend  []legendEntry
	Plots   []plot
	Tables  []table
}

type plot struct {
	Title, Note string
	SVG         template.HTML
	Legend      []legendEntry
}

type legendEntry struct{ Name, Colour string }

type table struct {
	Title, Note, Class string
	Head               []string
	Rows               [][]cell
}

// A cell may have a bar, or be shaded, by a share from 0 to 1.
type cell struct {
	Text, Class string
	Share       float64
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

func (r *report) page(ctx context.Context) (*page, error) {
	p := &page{Style: template.CSS(style), Title: r.title(), Subtitle: r.subtitle(), Figures: r.keyFigures(), Checks: r.checks()}
	for _, c := range p.Checks {
		if c.Warning {
			p.Warnings++
		}
	}
	responses, err := r.responses(ctx)
	if err != nil {
		return nil, err
	}
	if r.hasOneInput() {
		p.Sections, responses = responses, nil
	}
	if r.Classes() != nil {
		p.Sections = append(p.Sections, r.confusion())
	} else {
		p.Sections = append(p.Sections, r.accuracy()...)
	}
	p.Sections = slices.Concat(p.Sections, []section{r.staircase()}, responses, r.worstRows())
	return p, nil
}

// draw renders a panel. The SVG is trusted since its writer escapes all text.
func draw(title, note string, width, height float64, panel chart.Panel) plot {
	return plot{Title: title, Note: note, SVG: template.HTML(chart.SVG(width, height, []chart.Panel{panel})), Legend: legend(panel)}
}

func legend(panel chart.Panel) (entries []legendEntry) {
	for _, s := range panel.Series {
		if s.Name != "" {
			entries = append(entries, legendEntry{s.Name, hex(s.Colour)})
		}
	}
	return entries
}

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// withSharedLegend lists each of the plots' series once, by the heading.
func (s section) withSharedLegend() section {
	for i := range s.Plots {
		for _, entry := range s.Plots[i].Legend {
			if !slices.Contains(s.Legend, entry) {
				s.Legend = append(s.Legend, entry)
			}
		}
		s.Plots[i].Legend = nil
	}
	return s
}
