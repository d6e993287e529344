package newelbeam

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
)

// A sample has at most this many rows and cells, besides one row for each category.
const maxSampleRows, maxSampleCells = 50_000, 1_000_000

// A sample is the rows that drew the lowest tickets, so samples of any parts
// merge into an even one of the whole. It also keeps the first row of each
// category and class, and the first with and without each number, since the basis must know them all.
type sample struct {
	Tickets []uint64
	// Columns has the inputs, the targets, any weights, and then any group column.
	Columns []dataset.Column
	Grouped bool
	Schema  dataset.Schema
}

func (s *sample) append(tickets []uint64, columns []dataset.Column) {
	if s.Columns == nil {
		s.Columns = make([]dataset.Column, len(columns))
	}
	s.Tickets = append(s.Tickets, tickets...)
	for c, column := range columns {
		s.Columns[c].Field = column.Field
		s.Columns[c].Append(column)
	}
}

func (s *sample) limit() int { return min(maxSampleRows, maxSampleCells/len(s.Columns)) }

// thin sorts the rows by ticket, and drops those that are past the limit and bring no new category.
func (s *sample) thin() {
	order := make([]int, len(s.Tickets))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(s.Tickets[a], s.Tickets[b]) })
	kept := sample{Grouped: s.Grouped, Schema: s.Schema}
	seen, row := make([]map[string]bool, len(s.Columns)), make([]dataset.Column, len(s.Columns))
	for rank, i := range order {
		keep := rank < s.limit()
		for c := range s.Columns {
			row[c] = s.Columns[c].Slice(i, i+1)
			if s.Grouped && c == len(row)-1 {
				continue
			}
			if seen[c] == nil {
				seen[c] = map[string]bool{}
			}
			// One level past the limit is enough for the fit to refuse the column.
			if level := levelOf(&row[c]); !seen[c][level] && len(seen[c]) <= encode.MaxLevels {
				seen[c][level], keep = true, true
			}
		}
		if keep {
			kept.append(s.Tickets[i:i+1], row)
		}
	}
	*s = kept
}

// levelOf returns the category in a column of one row. For a number, it says whether that is missing.
func levelOf(c *dataset.Column) string {
	if c.Kind == dataset.Text {
		return c.Text[0]
	}
	return strconv.FormatBool(c.Missing(0))
}

func toGob(value any) ([]byte, error) {
	return encoded(func(w io.Writer) error { return gob.NewEncoder(w).Encode(value) })
}

func fromGob[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

type firstSchema struct{ Options Options }

func (fn *firstSchema) ProcessElement(ctx context.Context, path string) (schema []byte, err error) {
	if fn.Options.Roles.Order != "" {
		return nil, errors.New("a pipeline samples its files in no order, so it takes no order column; use a group")
	}
	err = withFile(ctx, path, fn.Options.Reading, func(source dataset.Source) error {
		examples, err := intake.Assign(source, nil, fn.Options.Roles)
		if err == nil {
			schema, err = toGob(examples.Schema())
		}
		return err
	})
	return schema, err
}

// exactly returns roles that name every column, so that no file's values can change them.
func exactly(roles dataset.Roles, schema dataset.Schema) dataset.Roles {
	names := func(fields []dataset.Field) (names []string) {
		for _, field := range fields {
			names = append(names, field.Name)
		}
		return names
	}
	roles.Inputs, roles.Targets, roles.Ignore = names(schema.Inputs), names(schema.Targets), nil
	return roles
}

type sampleFile struct{ Options Options }

func (fn *sampleFile) ProcessElement(ctx context.Context, path string, first []byte) ([]byte, error) {
	schema, err := fromGob[dataset.Schema](first)
	if err != nil {
		return nil, err
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(path)) // a hash never fails
	random, s := rand.New(rand.NewPCG(name.Sum64(), fn.Options.Seed)), sample{Grouped: fn.Options.Roles.Group != "", Schema: schema}
	err = withFile(ctx, path, fn.Options.Reading, func(source dataset.Source) error {
		examples, err := intake.Assign(source, nil, exactly(fn.Options.Roles, schema))
		if err != nil {
			return err
		}
		if own := examples.Schema(); !slices.Equal(own.Inputs, schema.Inputs) || !slices.Equal(own.Targets, schema.Targets) {
			return fmt.Errorf("%s has the columns %v, but the first file has %v", path, slices.Concat(own.Inputs, own.Targets), slices.Concat(schema.Inputs, schema.Targets))
		}
		for batch, err := range examples.Scan(ctx) {
			if err != nil {
				return err
			}
			s.add(batch, fn.Options.Roles.Group, random)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.thin()
	return toGob(s)
}

func (s *sample) add(batch *intake.Batch, group string, random *rand.Rand) {
	columns, tickets := slices.Concat(batch.Inputs, batch.Targets), make([]uint64, batch.Rows)
	if batch.Weights != nil {
		columns = append(columns, dataset.Reals(s.Schema.Weights, batch.Weights))
	}
	if s.Grouped {
		columns = append(columns, dataset.Texts(group, batch.Group))
	}
	for i := range tickets {
		tickets[i] = random.Uint64()
	}
	if s.append(tickets, columns); len(s.Tickets) > 4*s.limit() {
		s.thin()
	}
}

func mergeSamples(a, b []byte) ([]byte, error) {
	if len(a) == 0 || len(b) == 0 {
		return append(a, b...), nil
	}
	first, errA := fromGob[sample](a)
	second, errB := fromGob[sample](b)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	first.append(second.Tickets, second.Columns)
	first.thin()
	return toGob(first)
}

// table lays the sample out as the files are, so that a model matches files without a header by position.
func (s *sample) table() (*dataset.Table, error) {
	byName := map[string]dataset.Column{}
	for _, column := range s.Columns {
		if pair := column.Pair; pair[0] != "" {
			byName[pair[0]], byName[pair[1]] = dataset.Reals(pair[0], column.Re), dataset.Reals(pair[1], column.Im)
		} else if _, isInput := byName[column.Name]; !isInput { // the group may be one too
			byName[column.Name] = column
		}
	}
	columns := make([]dataset.Column, len(s.Schema.Columns))
	for c, name := range s.Schema.Columns {
		var used bool
		if columns[c], used = byName[name]; !used {
			columns[c] = dataset.Reals(name, make([]float64, len(s.Tickets)))
		}
	}
	return dataset.NewTable("the sample", columns...)
}

// settled is a table whose text is all categories, as the files' columns have been judged already.
type settled struct{ *dataset.Table }

func (s settled) Hints() (hints dataset.Hints) {
	for _, field := range s.Fields() {
		if field.Kind == dataset.Text {
			hints.Categories = append(hints.Categories, field.Name)
		}
	}
	return hints
}

type chooseBasis struct{ Options Options }

func (fn *chooseBasis) ProcessElement(ctx context.Context, merged []byte) ([]byte, error) {
	s, err := fromGob[sample](merged)
	if err != nil {
		return nil, err
	}
	table, err := s.table()
	if err != nil {
		return nil, err
	}
	o, roles := fn.Options, exactly(fn.Options.Roles, s.Schema)
	data := newel.Data{Source: settled{table}, NotMissing: o.NotMissing, Weights: s.Schema.Weights}
	basis, err := newel.NewBasis(ctx, data, newel.Options{
		Inputs: roles.Inputs, Targets: roles.Targets, Group: roles.Group, Classify: roles.Classify,
		Units: o.Units, MaxUnits: o.MaxUnits, Ridge: o.Ridge, Seed: o.Seed,
	})
	if err != nil {
		return nil, err
	}
	return encoded(basis.Save)
}
