package dataset

import (
	"context"
	"fmt"
	"iter"
	"slices"
)

// A Table is a Source in memory.
type Table struct {
	name    string
	columns []Column
	index   map[string]int
	hints   Hints
}

// NewTable returns a table of columns of one length, which it does not copy.
// The name is what messages call it. A column without a name gets its [DefaultName].
func NewTable(name string, columns ...Column) (*Table, error) {
	if len(columns) == 0 {
		return nil, fmt.Errorf("%s has no columns", name)
	}
	t := &Table{name: name, columns: slices.Clone(columns), index: make(map[string]int, len(columns))}
	for i := range t.columns {
		c, first := &t.columns[i], &t.columns[0]
		if c.Name == "" {
			c.Name = DefaultName(i)
		}
		_, taken := t.index[c.Name]
		switch {
		case taken:
			return nil, fmt.Errorf("%s has two columns named %q; rename one", name, c.Name)
		case c.Kind != Real && c.Kind != Complex && c.Kind != Text:
			return nil, fmt.Errorf("%s, column %q: %q is not a kind of column", name, c.Name, c.Kind)
		case c.Kind == Complex && len(c.Im) != len(c.Re):
			return nil, fmt.Errorf("%s, column %q has %d real parts but %d imaginary ones", name, c.Name, len(c.Re), len(c.Im))
		case c.Len() != first.Len():
			return nil, fmt.Errorf("%s: column %q has %d rows, but %q has %d", name, c.Name, c.Len(), first.Name, first.Len())
		}
		t.index[c.Name] = i
	}
	return t, nil
}

// Load reads all of a source into memory.
func Load(ctx context.Context, source Source) (*Table, error) {
	fields := source.Fields()
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	for block, err := range source.Scan(ctx, fields) {
		if err != nil {
			return nil, err
		}
		for i := range columns {
			columns[i].Append(block.Columns[i])
		}
	}
	t, err := NewTable(source.Name(), columns...)
	if err != nil {
		return nil, err
	}
	t.hints = HintsOf(source)
	return t, nil
}

// Name returns what messages call the table.
func (t *Table) Name() string { return t.name }

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.columns[0].Len() }

// Columns returns the columns, whose values must not be changed.
func (t *Table) Columns() []Column { return slices.Clone(t.columns) }

// Hints returns those of the source that the table was loaded from.
func (t *Table) Hints() Hints { return t.hints }

// Fields lists the columns' names and kinds.
func (t *Table) Fields() []Field {
	fields := make([]Field, len(t.columns))
	for i := range t.columns {
		fields[i] = t.columns[i].Field
	}
	return fields
}

// Scan reads the wanted columns, each in its own kind.
func (t *Table) Scan(ctx context.Context, want []Field) iter.Seq2[*Block, error] {
	return func(yield func(*Block, error) bool) {
		columns := make([]Column, len(want))
		for from := 0; from < t.Rows(); from += BlockRows {
			if err := ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			to := min(from+BlockRows, t.Rows())
			for i, f := range want {
				at, ok := t.index[f.Name]
				if !ok {
					yield(nil, fmt.Errorf("%s has no column %q", t.name, f.Name))
					return
				}
				columns[i] = t.columns[at].Slice(from, to)
			}
			place := func(row int) string { return fmt.Sprintf("%s, row %d", t.name, from+row+1) }
			if !yield(&Block{Rows: to - from, Columns: columns, Place: place}, nil) {
				return
			}
		}
	}
}
