package newel_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

func TestStreamCountsAndPlacesRowsAcrossThreads(t *testing.T) {
	const rows = dataset.BlockRows + 1000
	x, kinds := make([]float64, rows), make([]string, rows)
	for i := range x {
		x[i], kinds[i] = float64(i%10)/10, []string{"oak", "elm"}[i%2]
	}
	table, err := dataset.NewTable("data", dataset.Reals("x", x), dataset.Texts("kind", kinds), dataset.Reals("y", slices.Clone(x)))
	if err != nil {
		t.Fatal(err)
	}
	data := newel.Data{Source: table}
	result, err := newel.Fit(t.Context(), data, newel.Options{Method: newel.Instant, Units: new(1)})
	if err != nil {
		t.Fatal(err)
	}
	stream, err := result.Model.Stream(data, newel.StreamOptions{Threads: 3})
	if err != nil {
		t.Fatal(err)
	}
	discard := func([]dataset.Column) error { return nil }

	x[0], x[700], x[rows-1] = -1, 2, 3
	notes, err := stream.Run(t.Context(), discard)
	if want := fmt.Sprintf("3 of %d rows have an input outside its training range", rows); err != nil || !slices.Equal(notes, []string{want}) {
		t.Errorf("got the notes %q and the error %v", notes, err)
	}
	kinds[10], kinds[4700], kinds[5000] = "ash", "ash", "yew"
	if notes, err = stream.Run(t.Context(), discard); !strings.Contains(fmt.Sprint(notes), `in 3 rows (column "kind")`) {
		t.Errorf("got the notes %q and the error %v", notes, err)
	}
	kinds[4700], kinds[5000] = "", ""
	if _, err = stream.Run(t.Context(), discard); !strings.HasPrefix(fmt.Sprint(err), `data, row 4701, column "kind"`) {
		t.Errorf("got the error %v", err)
	}
}
