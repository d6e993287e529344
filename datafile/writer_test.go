package datafile

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/seeded"
)

// writeTwice writes the columns as two batches.
func writeTwice(w io.Writer, path string, columns ...dataset.Column) error {
	var fields []dataset.Field
	for _, c := range columns {
		fields = append(fields, c.Field)
	}
	writer, err := NewWriter(w, path, fields)
	if err != nil {
		return err
	}
	for range 2 {
		if err := writer.Write(columns); err != nil {
			return err
		}
	}
	return writer.Close()
}

func TestWriteText(t *testing.T) {
	z := dataset.Complexes("z", []complex128{1.5 + 2i, complex(1e-30, -1234567), complex(math.NaN(), 0)})
	pair := z
	pair.Pair = [2]string{"I", "Q"}
	for _, c := range []struct {
		columns      []dataset.Column
		header, rows string
	}{
		{[]dataset.Column{z, pair}, "z,I,Q\n", "1.5+2j,1.5,2\n1e-30-1234567j,1e-30,-1234567\nNaN,NaN,0\n"},
		{
			[]dataset.Column{dataset.Texts("=cmd()", []string{"-1", "+1", "01", "+", "=1+1", "-2+3", "@a", `a,"b"`, ""})},
			"'=cmd()\n", "-1\n+1\n01\n+\n'=1+1\n'-2+3\n'@a\n\"a,\"\"b\"\"\"\n\"\"\n",
		},
	} {
		var b strings.Builder
		must(t, writeTwice(&b, "", c.columns...))
		if want := c.header + c.rows + c.rows; b.String() != want {
			t.Errorf("got %q, want %q", b.String(), want)
		}
	}
}

func TestWrittenNumbersReadBack(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"a.csv", "a.tsv", "a.csv.gz", "a.npy"}).Draw(r, "name")
		values := rapid.SliceOfN(rapid.Float64(), 2, 20).Draw(r, "values")
		c := dataset.Reals("col1", values[1:])
		if rapid.Bool().Draw(r, "complex") {
			c.Kind, c.Im = dataset.Complex, values[:len(values)-1]
		}
		other := c
		other.Name = "col2"
		columns := []dataset.Column{c, other}[:rapid.IntRange(1, 2).Draw(r, "width")]
		var b bytes.Buffer
		must(t, writeTwice(&b, name, columns...))
		table, err := loadBytes(name, b.Bytes())
		must(t, err)
		got := table.Columns()
		for i := range got {
			got[i] = got[i].Slice(c.Len(), got[i].Len())
		}
		if show(got) != show(columns) {
			r.Fatalf("got %s, want %s", show(got), show(columns))
		}
	})
}

func TestWriteMatchesNumPy(t *testing.T) {
	for _, name := range []string{"c_order.npy", "samples.cf32"} {
		columns := load(t, filepath.Join("testdata", name)).Columns()
		for i := range columns {
			columns[i] = columns[i].Slice(0, 2)
		}
		file, err := os.Create(save(t, name, nil))
		must(t, err)
		must(t, writeTwice(file, name, columns...))
		must(t, file.Close())
		got, err := os.ReadFile(file.Name())
		must(t, err)
		// The first two of four rows were written twice.
		want := fixture(t, name)
		header := bytes.IndexByte(want, '\n') + 1
		rows := want[header:]
		if copy(rows[len(rows)/2:], rows); !bytes.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestRefusedOutput(t *testing.T) {
	x := dataset.Reals("x", []float64{1})
	wantError(t, writeTwice(io.Discard, "a.xlsx", x), "can't write a.xlsx: this format is not written")
	wantError(t, writeTwice(io.Discard, "a.cf32", x), "one complex column")
	wantError(t, writeTwice(io.Discard, "a.cf32", dataset.Complexes("z", []complex128{1e300})), "too large")
	wantError(t, writeTwice(io.Discard, "a.npy", dataset.Texts("c", []string{"oak"})), `the label "oak" is not a number`)
	r, w := io.Pipe()
	must(t, r.Close())
	wantError(t, writeTwice(w, "", x), "closed pipe")
}
