package papers

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/newel-ml/newel/internal/support/chart"
)

// A report gathers Markdown, and saves the figures that it links to.
type report struct {
	dir  string
	text strings.Builder
	err  error // from saving figures
}

// paragraph adds a paragraph or a heading.
func (r *report) paragraph(format string, args ...any) {
	if r.text.Len() > 0 {
		r.text.WriteString("\n")
	}
	fmt.Fprintf(&r.text, format+"\n", args...)
}

// table adds rows, of which the first is the header, padded so that they read well as plain text too.
func (r *report) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	r.text.WriteString("\n")
	for n, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(&r.text, "| %-*s ", widths[i], cell)
		}
		r.text.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				r.text.WriteString("|" + strings.Repeat("-", width+2))
			}
			r.text.WriteString("|\n")
		}
	}
}

// A claim is one of a paper's conclusions, and what the reproduction found.
type claim struct {
	paper, found string
	holds        bool
}

func (r *report) claims(claims []claim) {
	rows := [][]string{{"The paper", "This run", "Holds"}}
	for _, c := range claims {
		verdict := "no"
		if c.holds {
			verdict = "yes"
		}
		rows = append(rows, []string{c.paper, c.found, verdict})
	}
	r.table(rows)
}

// figure saves rows of panels, each of the given height in points, as name.svg, and links to it.
func (r *report) figure(name, caption string, height float64, rows ...[]chart.Panel) {
	const width = 720
	r.err = errors.Join(r.err, save(filepath.Join(r.dir, name+".svg"), []byte(chart.SVG(width, height*float64(len(rows)), rows...))))
	r.paragraph("![%s](%s.svg)", caption, name)
}
