package papers

import (
	"errors"
	"path/filepath"

	"github.com/newel-ml/newel/internal/chart"
)

// figure saves rows of panels, each of the given height in points, as name.svg, and links to it.
func (r *report) figure(name, caption string, height float64, rows ...[]chart.Panel) {
	const width = 720
	r.err = errors.Join(r.err, save(filepath.Join(r.dir, name+".svg"), []byte(chart.SVG(width, height*float64(len(rows)), rows...))))
	r.paragraph("![%s](%s.svg)", caption, name)
}
