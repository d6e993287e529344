package numeral

import (
	"math"
	"testing"
)

func TestOrdinaryNumbersArePlain(t *testing.T) {
	for _, c := range []struct {
		x      float64
		digits int
		want   string
	}{
		{12698, 3, "12,700"}, {1257, 4, "1257"}, {9999.7, 4, "10,000"}, {-123456.78, 7, "-123,456.8"}, {1.701e8, 4, "170,100,000"},
		{0.000258, 4, "0.000258"}, {0.5, 4, "0.5"}, {math.Copysign(0, -1), 4, "0"},
		{2.4e9, 4, "2.4e+09"}, {5.992e-6, 3, "5.99e-06"}, {math.MaxFloat64, 1, "2e+308"}, {math.NaN(), 4, "NaN"},
	} {
		if got := Spell(c.x, c.digits); got != c.want {
			t.Errorf("%g to %d digits is %s, want %s", c.x, c.digits, got, c.want)
		}
	}
}
