// Package chart draws plots as SVG, in one style for the report and the papers' figures.
package chart

import (
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Okabe and Ito's colours, which stay apart for colour-blind readers.
var (
	Grey   = color.NRGBA{0x99, 0x99, 0x99, 0xff}
	Orange = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Green  = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Blue   = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Red    = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Sky    = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	Purple = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Ink    = color.NRGBA{0x33, 0x41, 0x55, 0xff}
)

// A Panel is one pair of axes. Points that are not finite, or do not suit an axis, are left out.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Square gives both axes the same range.
	Square bool
	// Legend lists the series that have a name, inside the panel.
	Legend bool
}

// SVG draws rows of panels in a picture of the given size in points. It can stand alone or within HTML.
func SVG(width, height float64, rows ...[]Panel) string {
	plots := make([][]*plot.Plot, len(rows))
	for i, row := range rows {
		for _, panel := range row {
			plots[i] = append(plots[i], panel.plot())
		}
	}
	canvas := vgsvg.New(vg.Length(width), vg.Length(height))
	page := draw.New(canvas)
	page.SetColor(color.White) // for readers with a dark theme
	page.Fill(page.Path())
	const pad = 5
	tiles := draw.Tiles{Rows: len(rows), Cols: len(rows[0]), PadX: 4 * pad, PadY: 2 * pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, row := range plot.Align(plots, tiles, page) {
		for j, tile := range row {
			plots[i][j].Draw(tile)
		}
	}
	var svg strings.Builder
	_, _ = canvas.WriteTo(&svg) // a Builder never fails
	_, body, _ := strings.Cut(svg.String(), "<svg ")
	// With round caps a stroke of no length is a dot, in a tenth of the bytes of a circle.
	return `<svg stroke-linecap="round" stroke-linejoin="round" ` +
		strings.ReplaceAll(body, "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif")
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func (p Panel) plot() *plot.Plot {
	drawn := plot.New()
	drawn.BackgroundColor = nil
	drawn.Title.Text, drawn.Title.TextStyle.Font, drawn.Title.Padding = p.Title, sans(12), 4
	drawn.Legend.Left, drawn.Legend.TextStyle.Font = true, sans(10)
	drawn.Legend.XOffs, drawn.Legend.YOffs, drawn.Legend.Padding = 6, 3, 2

	x, y := span{math.Inf(1), math.Inf(-1)}, span{math.Inf(1), math.Inf(-1)}
	// Each line of the legend gets this share of the range, below the points.
	const legendShare = 0.09
	named := 0
	faint := draw.LineStyle{Color: color.NRGBA{0xe8, 0xec, 0xf1, 0xff}, Width: 0.7}
	drawn.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	for _, series := range p.Series {
		for i := range series.Y {
			if series.Style != Guide && p.X.suits(series.X[i]) && p.Y.suits(series.Y[i]) {
				x, y = x.with(series.X[i]), y.with(series.Y[i])
			}
		}
		drawn.Add(stroke{series, p.X, p.Y})
		if p.Legend && series.Name != "" {
			drawn.Legend.Add(series.Name, series)
			named++
		}
	}
	if p.Square {
		x = span{min(x.low, y.low), max(x.high, y.high)}
		y = x
	}
	p.X.configure(&drawn.X, x, 0)
	p.Y.configure(&drawn.Y, y, legendShare*float64(named))
	return drawn
}
