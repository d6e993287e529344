package intake

import "github.com/newel-ml/newel/dataset"

// A rowBuffer collects the rows that remain of several blocks into one batch.
type rowBuffer struct {
	columns []dataset.Column
	origins []origin
}

type origin struct {
	place func(int) string
	row   int
}

// add copies the given rows of the columns until the buffer is full, and returns the rest.
func (b *rowBuffer) add(columns []dataset.Column, rows []int, place func(int) string) (rest []int) {
	if b.columns == nil {
		b.columns = make([]dataset.Column, len(columns))
	}
	have := len(b.origins)
	room := min(len(rows), dataset.BlockRows-have)
	rows, rest = rows[:room], rows[room:]
	for i, from := range columns {
		to := &b.columns[i]
		to.Field = from.Field
		to.Re, to.Im = gather(to.Re, have, from.Re, rows), gather(to.Im, have, from.Im, rows)
		to.Text = gather(to.Text, have, from.Text, rows)
	}
	for _, row := range rows {
		b.origins = append(b.origins, origin{place, row})
	}
	return rest
}

// gather puts the given rows of from after the first have values of to.
func gather[T any](to []T, have int, from []T, rows []int) []T {
	if from == nil {
		return nil
	}
	to = to[:have]
	for _, row := range rows {
		to = append(to, from[row])
	}
	return to
}

// take empties the buffer. The columns are valid until the next add.
func (b *rowBuffer) take() (columns []dataset.Column, rows int, place func(int) string) {
	origins := b.origins
	b.origins = nil
	return b.columns, len(origins), func(row int) string { return origins[row].place(origins[row].row) }
}
