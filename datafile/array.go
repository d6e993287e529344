package datafile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/parallel"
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

// A transfer decodes a plane into a column.
type transfer struct {
	plane
	numbers *[]float64
	texts   *[]string
}

func (t *arrayTable) scan(ctx context.Context, want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	first := &t.vectors[0]
	if len(at) > 0 {
		first = &t.vectors[at[0]]
	}
	columns := emptyColumns(want)
	var strips []strip
	transfers := map[strip][]transfer{}
	for i := range columns {
		c, v := &columns[i], &t.vectors[at[i]]
		if v.rows != first.rows {
			return fmt.Errorf("%s: %s has %d rows, but %s has %d; choose arrays of one length with --inputs and --target",
				t.name, first.variable, first.rows, v.variable, v.rows)
		}
		c.Kind = v.field().Kind
		for part, p := range v.planes {
			if transfers[p.strip] == nil {
				strips = append(strips, p.strip)
			}
			transfers[p.strip] = append(transfers[p.strip], transfer{p, [2]*[]float64{&c.Re, &c.Im}[part], &c.Text})
		}
	}
	pool, buffers := parallel.NewPool(t.threads), parallel.Stock[[]byte]{New: func() []byte { return nil }}
	var pieces []piece
	return scanInSteps(ctx, t.name, first.rows, columns, yield, func(from int64, count int) error {
		for i := range columns {
			if v := &t.vectors[at[i]]; len(v.planes) == 0 {
				copy(columns[i].Text, v.labels[from:])
			}
		}
		pieces = pieces[:0]
		for _, s := range strips {
			for at, rows := 0, int(max(1, pieceBytes/s.stride)); at < count; at += rows {
				pieces = append(pieces, piece{s, at, min(rows, count-at)})
			}
		}
		if err := cmp.Or(parallel.Map(pool, len(pieces), func(i int) (err error) {
			buffer, err := pieces[i].read(from, transfers[pieces[i].strip], buffers.Take())
			buffers.Return(buffer)
			return err
		})...); err != nil {
			return fmt.Errorf("can't read %s: %w", t.name, err)
		}
		return nil
	})
}

// pieceBytes are read at once, and stay in the cache while each plane is picked out.
const pieceBytes = 64 << 10

// A piece is the records of a strip for some of a step's rows.
type piece struct {
	strip
	first, rows int
}

// read decodes the piece of the step that starts at the given row. It returns the buffer, which may have grown.
func (p piece) read(step int64, transfers []transfer, buffer []byte) ([]byte, error) {
	stride := int(p.stride)
	b := slices.Grow(buffer[:0], p.rows*stride)[:p.rows*stride]
	if n, err := p.data.ReadAt(b, p.offset+(step+int64(p.first))*p.stride); n < len(b) {
		return b, err
	}
	for _, t := range transfers {
		if !t.isText() {
			t.decode((*t.numbers)[p.first:][:p.rows], b[t.at:], stride)
			continue
		}
		for row := range p.rows {
			(*t.texts)[p.first+row] = t.text(b[row*stride+int(t.at):])
		}
	}
	return b, nil
}
