package race

import "github.com/newel-ml/newel/internal/search"

// Suits reports whether a race can reach a useful size in reasonable time on data of this shape.
func Suits(p *search.Problem) bool {
	units := max(16, 6*p.Rows.Outputs())
	return p.Total <= 1_000_000 && units*p.Rows.X.Rows <= 900
}
