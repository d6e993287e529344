package chart

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"

	"github.com/newel-ml/newel/internal/support/numeral"
)

// An Axis spans its panel's points.
type Axis struct {
	Label string
	Log   bool
	// Include lists values to span besides.
	Include []float64
	// Whole marks only whole numbers.
	Whole bool
	// Ticks, unless nil, are the only places marked. Names, unless nil, label them.
	Ticks []float64
	Names []string
}

type span struct{ low, high float64 }

func (s span) with(x float64) span { return span{min(s.low, x), max(s.high, x)} }

// suits leaves out what would overflow on the way to the page, as well as what has no logarithm.
func (a Axis) suits(x float64) bool {
	const limit = 1e300
	return math.Abs(x) < limit && (!a.Log || x > 1/limit)
}

// configure leaves a share of the span as spare room below it.
func (a Axis) configure(axis *plot.Axis, s span, spare float64) {
	for _, x := range a.Include {
		if a.suits(x) {
			s = s.with(x)
		}
	}
	if s.low > s.high {
		s = span{1, 1}
	}
	var ticks plot.ConstantTicks
	if a.Log {
		if s.high/s.low < 1+1e-9 { // too narrow to be divided, wherever the logarithms lie
			s.high = s.low
		}
		s = span{math.Log10(s.low), math.Log10(s.high)}.padded(spare)
		axis.Scale, ticks = plot.LogScale{}, s.logTicks()
		s = span{math.Pow(10, max(s.low, -305)), math.Pow(10, min(s.high, 305))}
	} else {
		s = s.padded(spare)
		ticks = s.ticks(a.Whole)
	}
	if a.Ticks != nil {
		ticks = nil
	}
	for i, x := range a.Ticks {
		ticks = append(ticks, plot.Tick{Value: x, Label: fmt.Sprint(x)})
		if a.Names != nil {
			ticks[i].Label = a.Names[i]
		}
	}
	axis.Min, axis.Max, axis.Tick.Marker = s.low, s.high, ticks
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = a.Label, sans(10.5), Ink, 3
	axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9.5), Ink
	if room := 28; utf8.RuneCountInString(strings.Join(a.Names, " ")) > room {
		axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/3, text.XRight, text.YCenter
		for i := range ticks {
			ticks[i].Label += "  " // to clear the axis
		}
	}
	axis.Padding, axis.Width, axis.Color = 0, 0.6, Grey
	axis.Tick.Length, axis.Tick.Width, axis.Tick.Color = 3, 0.6, Grey
}

// padded leaves a margin, and opens out a span that is too narrow to be divided.
func (s span) padded(spare float64) span {
	margin := 0.04 * (s.high - s.low)
	if size := math.Abs(s.high); margin <= 1e-14*size+1e-300 {
		margin = max(0.1*size, 0.5)
	}
	return span{s.low - margin - spare*(s.high-s.low), s.high + margin}
}

// ticks marks multiples of 1, 2 or 5 times a power of ten. Gonum's own marks are too few to read values from.
func (s span) ticks(whole bool) (ticks plot.ConstantTicks) {
	const most = 7
	size := max(-s.low, s.high)
	least := (s.high - s.low) / most
	if size >= 1e5 || size < 1e-2 || least < size/1e3 { // the labels are long
		least *= 1.5
	}
	if whole {
		least = max(least, 1)
	}
	exponent := math.Floor(math.Log10(least))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= least {
			step *= factor
			break
		}
	}
	digits := max(1, int(math.Floor(math.Log10(size))-exponent)+1)
	for k := math.Ceil(s.low / step); k*step <= s.high && len(ticks) <= most; k++ {
		ticks = append(ticks, plot.Tick{Value: k * step, Label: numeral.Spell(k*step, digits)})
	}
	return ticks
}

// logTicks takes a span of exponents.
func (s span) logTicks() (ticks plot.ConstantTicks) {
	switch decades := s.high - s.low; {
	case decades < 0.5:
		return span{math.Pow(10, s.low), math.Pow(10, s.high)}.ticks(false)
	case decades < 2.5:
		factors := []float64{1, 2, 5}
		if decades < 1.2 {
			factors = []float64{1, 2, 3, 5, 7}
		}
		for exponent := math.Floor(s.low); exponent <= s.high; exponent++ {
			for _, factor := range factors {
				if at := exponent + math.Log10(factor); at >= s.low && at <= s.high {
					ticks = append(ticks, plot.Tick{Value: math.Pow(10, at), Label: numeral.Spell(math.Pow(10, at), 1)})
				}
			}
		}
		return ticks
	}
	for _, tick := range s.ticks(true) {
		x := math.Pow(10, tick.Value)
		ticks = append(ticks, plot.Tick{Value: x, Label: numeral.Spell(x, 1)})
	}
	return ticks
}
