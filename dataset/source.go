// Package dataset holds columns in memory, and describes a source of rows.
// It knows no file format: package datafile opens files as sources.
package dataset

import (
	"context"
	"iter"
	"strconv"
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
	// Time says that a real column holds seconds since 1970-01-01 UTC. A model reads it from ISO 8601 dates.
	Time bool `json:"time,omitempty"`
}

// A Column holds a field's values: Re for real ones, Re and Im for complex
// ones, Text for text. A missing number is NaN, and missing text is empty.
type Column struct {
	Field
	Re, Im []float64
	Text   []string
}

// A Schema says which columns a model reads and predicts.
type Schema struct {
	Inputs  []Field `json:"inputs"`
	Targets []Field `json:"targets"`
	// Columns lists the training file's columns in order, for files without a header.
	Columns []string `json:"columns,omitempty"`
	// Weights names the column that weighed the training rows, if one did.
	Weights string `json:"weights,omitempty"`
	// Reference is that of the targets, if they are network parameters from a file that has one.
	Reference *Reference `json:"reference,omitempty"`
}

// A Source is a table that can be read any number of times.
type Source interface {
	// Name is what messages call the source.
	Name() string
	// Fields lists the columns, whose names differ. One that has no name goes by [DefaultName].
	Fields() []Field
	// Scan reads the wanted fields from the first row on. A block is valid until the next.
	// A column has the wanted kind if the source can spell it so, and otherwise its own.
	Scan(ctx context.Context, want []Field) iter.Seq2[*Block, error]
}

// A Block is a run of rows from a Source.
type Block struct {
	Rows    int
	Columns []Column
	// Place names a row of the block for a message, as in "data.csv, line 7".
	// It still works when the block's values are no longer valid.
	Place func(row int) string
}

// Hints are what a source knows about its columns beyond their names and kinds.
// A source gives them by having the method Hints() Hints.
type Hints struct {
	// Targets and Inputs, if given, replace the default roles: the last column, and the others.
	Targets, Inputs []string
	// Unnamed says that the columns' names are the format's and not the user's,
	// so that a model's columns may be found by position.
	Unnamed bool
	// Categories are columns that the user has said hold labels, whatever they look like.
	Categories []string
	// Hidden are columns that the user has hidden. They are used only if they are named.
	Hidden []string
	// Reference is that of a file of network parameters.
	Reference *Reference
	// Notes tells the user what was skipped or assumed in reading.
	Notes []string
}

// HintsOf returns a source's hints, which are empty if it gives none.
func HintsOf(source Source) Hints {
	if s, ok := source.(interface{ Hints() Hints }); ok {
		return s.Hints()
	}
	return Hints{}
}

// DefaultName is the name of an unnamed column: col1 for index 0, and so on.
func DefaultName(index int) string { return "col" + strconv.Itoa(index+1) }
