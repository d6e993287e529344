package encode

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

func TestFillCodes(t *testing.T) {
	spread := func(low, high float64) (values []float64) {
		for i := range 9000 {
			values = append(values, low+(high-low)*(0.5+math.Sin(float64(i))/2))
		}
		return values
	}
	times := func(n int, values ...float64) []float64 { return slices.Repeat(values, n) }
	for _, c := range []struct {
		data, odd []float64
		code      string // empty if there is none
	}{
		{spread(1, 5), times(900, -200), "-200"},
		{spread(650, 2000), times(3, -200), "-200"},
		{spread(-1, 1), times(2, 9999), "9999"},
		{spread(-1, 1), times(2, 9999, -9999), "-9999"},
		{spread(0, 150), times(40, -999.25), "-999.25"},
		{times(9, 1, 2, 3), times(2, 99), "99"},
		{spread(-1, 1), times(1, 9.9e37), "9.9e+37"},
		{spread(-1, 1), times(1, 9.9e37, 9.91e37), "9.91e+37"},
		{spread(-1, 1), times(1, -math.MaxFloat32), "-3.4028235e+38"},

		{spread(1000, 1001), times(5000, 0), ""},
		{spread(-1, 1), times(1, 500), ""},
		{spread(0, 99), times(500, 99), ""},
		{spread(-180, 40), times(500, -200), ""},
		{times(9, 1, 10, 100), times(9, 1000), ""},
		{times(9, 0), times(9, 999), ""},
		{spread(1e30, 1e40), nil, ""},
	} {
		values := slices.Concat(c.data, c.odd)
		table, _ := dataset.NewTable("data", dataset.Reals("x", values), dataset.Reals("y", make([]float64, len(values))))
		examples, err := intake.Assign(table, nil, dataset.Roles{})
		if err != nil {
			t.Fatal(err)
		}
		err = CheckFills(t.Context(), examples, nil)
		if c.code == "" && err != nil || c.code != "" && !strings.Contains(fmt.Sprint(err), "--missing "+c.code+", ") {
			t.Errorf("%g after %g, ...: got %v", c.odd[:min(2, len(c.odd))], c.data[:3], err)
		}
		if err := CheckFills(t.Context(), examples, c.odd); err != nil {
			t.Errorf("on the user's word: %v", err)
		}
	}
}
