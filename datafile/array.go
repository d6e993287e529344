package datafile

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A plane is one value for each row, at evenly spaced places in a file.
type plane struct {
	element
	strip
	at int64 // where the value is in each of the strip's records
}

// A strip is a run of equal records, one for each row. Planes that share one are read together.
type strip struct {
	data           io.ReaderAt
	offset, stride int64
}

// A vector is a column of a binary file.
type vector struct {
	name     string
	variable string // the array that it is part of
	rows     int64
	planes   []plane  // the real part, and the imaginary one if it has one
	labels   []string // in place of planes, for text that is not evenly spaced
}

func (v *vector) field() dataset.Field {
	kind := dataset.Real
	if len(v.planes) == 2 {
		kind = dataset.Complex
	} else if len(v.planes) == 0 || v.planes[0].isText() {
		kind = dataset.Text
	}
	return dataset.Field{Name: v.name, Kind: kind}
}

// An arrayTable streams the columns of NumPy, MAT and raw IQ files.
type arrayTable struct {
	name    string
	vectors []vector
	threads int
}

func (f *File) setVectors(vectors []vector) error {
	fields := make([]dataset.Field, len(vectors))
	for i := range vectors {
		fields[i] = vectors[i].field()
	}
	return f.setColumns(fields, &arrayTable{f.name, vectors, f.options.Threads})
}

// A transfer decodes a plane into the real or imaginary part of a column.
type transfer struct {
	plane
	column, part int
}

// A piece is a run of a strip's records, and what they are decoded into.
type piece struct {
	strip
	transfers   []transfer
	first, rows int // among those of a step
}

const (
	// pieceBytes are read at once, and stay in the cache while each plane is picked out.
	pieceBytes = 64 << 10
	// arrayStepValues stay in the cache until they are used.
	arrayStepValues = 1 << 14
)

// pieceRows lets a piece of wide records grow, since each plane has a cost for each piece.
func pieceRows(stride int64) int {
	return int(max(1, pieceBytes/stride, min(256, 16*pieceBytes/stride)))
}

func (t *arrayTable) scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	first := &t.vectors[0]
	if len(at) > 0 {
		first = &t.vectors[at[0]]
	}
	fields := slices.Clone(want)
	var strips []strip
	transfers := map[strip][]transfer{}
	for i := range fields {
		v := &t.vectors[at[i]]
		if v.rows != first.rows {
			return fmt.Errorf("%s: %s has %d rows, but %s has %d; choose arrays of one length with --inputs and --target",
				t.name, first.variable, first.rows, v.variable, v.rows)
		}
		fields[i].Kind = v.field().Kind
		for part, p := range v.planes {
			if transfers[p.strip] == nil {
				strips = append(strips, p.strip)
			}
			transfers[p.strip] = append(transfers[p.strip], transfer{p, i, part})
		}
	}
	buffers := parallel.Stock[[]byte]{New: func() []byte { return nil }}
	steps := stepper{name: t.name, rows: first.rows, fields: fields, threads: t.threads, values: arrayStepValues}
	steps.fill = func(pool *parallel.Pool, columns []dataset.Column, from int64) error {
		for i := range columns {
			if v := &t.vectors[at[i]]; len(v.planes) == 0 {
				copy(columns[i].Text, v.labels[from:])
			}
		}
		var pieces []piece
		for _, s := range strips {
			for at, rows, count := 0, pieceRows(s.stride), columns[0].Len(); at < count; at += rows {
				pieces = append(pieces, piece{s, transfers[s], at, min(rows, count-at)})
			}
		}
		return cmp.Or(parallel.Map(pool, len(pieces), func(i int) error {
			p := &pieces[i]
			size := p.rows * int(p.stride)
			b := withRoom(buffers.Take(), size)[:size]
			defer buffers.Return(b)
			if n, err := p.data.ReadAt(b, p.offset+(from+int64(p.first))*p.stride); n < size {
				return fmt.Errorf("can't read %s: %w", t.name, err)
			}
			p.decode(columns, b)
			return nil
		})...)
	}
	return steps.scan(yield)
}

func (p *piece) decode(columns []dataset.Column, b []byte) {
	stride := int(p.stride)
	for _, t := range p.transfers {
		c := &columns[t.column]
		if !t.isText() {
			t.decode([2][]float64{c.Re, c.Im}[t.part][p.first:][:p.rows], b[t.at:], stride)
			continue
		}
		for row := range p.rows {
			c.Text[p.first+row] = t.text(b[row*stride+int(t.at):])
		}
	}
}
