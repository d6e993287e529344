package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/newel-ml/newel/dataset"
)

func parquetFile[T any](t *testing.T, rows, groupRows int, row func(i int) T) *File {
	var b bytes.Buffer
	w := parquet.NewGenericWriter[T](&b, parquet.MaxRowsPerRowGroup(int64(groupRows)))
	all := make([]T, rows)
	for i := range all {
		all[i] = row(i)
	}
	_, err := w.Write(all)
	must(t, errors.Join(err, w.Close()))
	f, err := openBytes("a.parquet", b.Bytes(), 3)
	must(t, err)
	return f
}

func TestParquetInGroupsAndAfterAShortScan(t *testing.T) {
	type row struct {
		A float64  `parquet:"a,dict"`
		B float32  `parquet:"b"`
		C int32    `parquet:"c,dict"`
		D int64    `parquet:"d,delta"`
		E *float64 `parquet:"e,optional"`
		F string   `parquet:"f,dict"`
	}
	const rows = 9*dataset.BlockRows + 3
	for _, groupRows := range []int{1000, 5000, rows} {
		f := parquetFile(t, rows, groupRows, func(i int) row {
			return row{float64(i%7) / 2, float32(i) / 4, int32(-i % 5), int64(-i) << 20, [2]*float64{new(float64(i)), nil}[i%2], fmt.Sprint("k", i%3)}
		})
		for _, stop := range []int{dataset.BlockRows, rows, dataset.BlockRows, 2 * dataset.BlockRows, rows} {
			i := 0
			for b, err := range f.Scan(t.Context(), f.Fields()) {
				must(t, err)
				for row := range b.Rows {
					c := b.Columns
					if c[0].Re[row] != float64(i%7)/2 || c[1].Re[row] != float64(i)/4 || c[2].Re[row] != float64(-i%5) || c[3].Re[row] != float64(-i<<20) ||
						math.IsNaN(c[4].Re[row]) != (i%2 == 1) || i%2 == 0 && c[4].Re[row] != float64(i) || c[5].Text[row] != [3]string{"k0", "k1", "k2"}[i%3] {
						t.Fatalf("groups of %d: row %d is wrong", groupRows, i)
					}
					i++
				}
				if i == stop {
					break
				}
			}
			if i != stop {
				t.Fatalf("groups of %d: read %d rows, want %d", groupRows, i, stop)
			}
		}
	}
}

func TestParquetHoldsOneRowGroup(t *testing.T) {
	type row struct {
		A float64 `parquet:"a,dict"`
	}
	const rows = 1 << 19
	f := parquetFile(t, rows, dataset.BlockRows, func(i int) row { return row{float64(i)} })
	f.options.Threads = 1
	var live []int
	seen := 0
	for b, err := range f.Scan(t.Context(), f.Fields()) {
		must(t, err)
		if seen += b.Rows; seen == 2*dataset.BlockRows || seen == rows {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // pools last for one
			runtime.ReadMemStats(&stats)
			live = append(live, int(stats.HeapAlloc))
		}
	}
	if growth := live[1] - live[0]; growth > rows {
		t.Errorf("the heap grew by %d bytes over %d rows", growth, rows)
	}
}
