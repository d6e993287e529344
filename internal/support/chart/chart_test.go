package chart

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"github.com/newel-ml/newel/internal/support/seeded"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis Axis
		span span
		want string
	}{
		{Axis{}, span{-0.31, 0.29}, "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"},
		{Axis{}, span{1000.1, 1000.5}, "1000.1 1000.2 1000.3 1000.4 1000.5"},
		{Axis{Whole: true}, span{0, 2}, "0 1 2"},
		{Axis{Log: true}, span{1, 1 + 0x1p-52}, "0.5 0.7 1 2 3"},
		{Axis{Log: true}, span{1, 100}, "1 2 5 10 20 50 100"},
		{Axis{Log: true}, span{1e-9, 10}, "1e-08 1e-06 0.0001 0.01 1"},
	} {
		var axis plot.Axis
		c.axis.configure(&axis, c.span, 0)
		var labels []string
		for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
			if value, err := strconv.ParseFloat(tick.Label, 64); err != nil || math.Abs(value-tick.Value) > 1e-12*math.Abs(value) {
				t.Errorf("%g is labelled %s", tick.Value, tick.Label)
			}
			labels = append(labels, tick.Label)
		}
		if diff := cmp.Diff(c.want, strings.Join(labels, " ")); diff != "" {
			t.Errorf("%v: %s", c.span, diff)
		}
	}
}

func TestAnyNumbersGiveSoundSVG(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 0x1p-52, 1 + 1e-12, 5e-324, 1e299, -1e299, math.NaN(), math.Inf(1)}))
	seeded.Check(t, func(t *rapid.T) {
		x := rapid.SliceOfN(number, 0, 3).Draw(t, "x")
		series := Series{Name: "<a>&", X: x, Y: rapid.SliceOfN(number, len(x), len(x)).Draw(t, "y"), Marker: Ring}
		series.Style = rapid.SampledFrom([]Style{Line, Dashed, Dots, Area, Rug, Marks}).Draw(t, "style")
		svg := SVG(200, 200, []Panel{{
			X: Axis{Label: "</svg>", Log: rapid.Bool().Draw(t, "logX")}, Y: Axis{Log: rapid.Bool().Draw(t, "logY")}, Series: []Series{series}, Legend: true,
		}})
		if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || len(svg) > 20_000 {
			t.Fatal(svg)
		}
		decoder := xml.NewDecoder(strings.NewReader(svg))
		for {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
		}
	})
}
