package datafile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd/cells"
)

// Whatever the fast path accepts, it must read as the rows' parser does.
func TestGridAgreesWithRows(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	odd := []string{"", " ", "NA", "0", "-0.0", "0e+30", "1,5", "1.234", `"1"`, `"a,b"`, `a"b`, `"`, "#", "% x", "1+2j", "+", "2im", "\r", "\n", "1\r2", "1e5", "1e-99", "9007199254740993"}
	accepted := 0
	for range 20_000 {
		table := &textTable{delimiter: ",;\t "[random.IntN(4)], width: 1 + random.IntN(3)}
		table.shape = &shape{holds: slices.Repeat([]reading{isReal}, table.width)}
		var want []dataset.Field
		var at []int
		for i := range table.width {
			table.columns = append(table.columns, textColumn{point: "...,"[random.IntN(4)], cell: i, numeric: true})
			if kind := []dataset.Kind{"", dataset.Text, dataset.Complex, dataset.Real, dataset.Real}[random.IntN(5)]; kind != "" {
				want, at = append(want, dataset.Field{Kind: kind}), append(at, i)
			}
		}
		var text []byte
		lineEnd := []string{"\n", "\r\n"}[random.IntN(2)]
		for range 3 {
			for range table.width {
				if random.IntN(6) == 0 {
					text = append(text, odd[random.IntN(len(odd))]...)
				} else {
					text = fmt.Appendf(text, []string{"%.*f", "%.*e"}[random.IntN(2)], random.IntN(20), random.NormFloat64())
				}
				text = append(text, table.delimiter)
			}
			text = append(text[:len(text)-1], lineEnd...)
		}
		newChunk := func() *chunk {
			margin := make([]byte, cells.Margin)
			k := &chunk{dialect: table.dialect, data: text, buffer: slices.Concat(margin, text, margin), plan: table.plan(want, at), columns: emptyColumns(want)}
			makeRoom(k.columns, len(text))
			return k
		}
		fast, slow := newChunk(), newChunk()
		if !fast.parseGrid(bytes.Count(text, []byte{'\n'})) {
			continue
		}
		accepted++
		slow.parseRows()
		outcome := func(k *chunk) string {
			return fmt.Sprint(k.columns, k.rows, k.lines, k.skipCounts, k.rowLine, k.problem)
		}
		if outcome(fast) != outcome(slow) {
			t.Fatalf("%q: got %s, want %s", text, outcome(fast), outcome(slow))
		}
	}
	if accepted < 5000 {
		t.Errorf("the fast path took only %d of the texts", accepted)
	}
}
