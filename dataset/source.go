// Package dataset holds columns in memory, and describes a source of rows.
// It knows no file format: package datafile opens files as sources.
package dataset

import (
	"context"
	"iter"
)

// BlockRows is the number of rows in every block of a scan but the last.
// It is the same for every format, so that sums over blocks round alike.
const BlockRows = 4096

// Kind is the kind of value in a column.
type Kind string

// The kinds of column.
const (
	Real    Kind = "real"
	Complex Kind = "complex"
	Text    Kind = "text"
)

// A Field names a column and gives its kind.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Pair names the two real columns, such as I and Q, that a complex one was joined from.
	Pair [2]string `json:"pair,omitzero"`
}

// A Column holds a field's values: Re for real ones, Re and Im for complex
// ones, Text for text.
type Column struct {
	Field
	Re, Im []float64
	Text   []string
}

// A Schema says which columns a model reads and predicts.
type Schema struct {
	Inputs  []Field `json:"inputs"`
	Targets []Field `json:"targets"`
}

// A Batch is a run of rows, with one column for each field of a Schema.
type Batch struct {
	Rows            int
	Inputs, Targets []Column
	// Group is each row's value in the group column, or nil without one.
	Group []string
	// Place names a row of the batch for a message, as in "data.csv, line 7".
	Place func(row int) string
}

// A Source is a table that can be read any number of times.
type Source interface {
	// Name is what messages call the source.
	Name() string
	Fields() []Field
	// Scan reads the wanted fields from the first row on. A block is valid until the next.
	Scan(ctx context.Context, want []Field) iter.Seq2[*Block, error]
}

// A Block is a run of rows from a Source.
type Block struct {
	Rows    int
	Columns []Column
	// Place names a row of the block for a message, as in "data.csv, line 7".
	Place func(row int) string
}
