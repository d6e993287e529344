package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Dashed
	// Guide is a dashed line through two points, right across the panel. It has no effect on the axes, which must be linear.
	Guide
	// Dots is a cloud of small translucent points.
	Dots
	// Area fills the polygon that the points outline.
	Area
	// Rug is a tick for each point, along the bottom.
	Rug
	// Marks draws the Marker alone.
	Marks
)

// A Series is some points.
type Series struct {
	Name   string
	X, Y   []float64
	Colour color.NRGBA
	Style  Style
	// Bold keeps a line of many points as thick as one of few.
	Bold bool
	// Marker, unless nil, is drawn at each point.
	Marker draw.GlyphDrawer
}

// The markers that fill and that circle a point.
var (
	Disc draw.GlyphDrawer = draw.CircleGlyph{}
	Ring draw.GlyphDrawer = ring{}
)

type ring struct{}

func (ring) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	const radius = 7
	var circle vg.Path
	circle.Move(at.Add(vg.Point{X: radius}))
	circle.Arc(at, radius, 0, 2*math.Pi)
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.5})
	c.Stroke(circle)
}

// A stroke is a series on its axes.
type stroke struct {
	Series
	xAxis, yAxis Axis
}

// Plot implements [plot.Plotter].
func (s stroke) Plot(c draw.Canvas, p *plot.Plot) {
	if s.Style == Guide {
		s.X, s.Y = s.across(p)
	}
	toX, toY := p.Transforms(&c)
	var points []vg.Point
	for i, y := range s.Y {
		if s.xAxis.suits(s.X[i]) && s.yAxis.suits(y) {
			points = append(points, vg.Point{X: toX(s.X[i]), Y: toY(y)})
		}
	}
	s.draw(&c, points)
}

// across returns a guide's points at the panel's edges.
func (s Series) across(p *plot.Plot) (x, y []float64) {
	if s.X[0] == s.X[1] {
		return s.X, []float64{p.Y.Min, p.Y.Max}
	}
	slope := (s.Y[1] - s.Y[0]) / (s.X[1] - s.X[0])
	return []float64{p.X.Min, p.X.Max}, []float64{s.Y[0] + slope*(p.X.Min-s.X[0]), s.Y[0] + slope*(p.X.Max-s.X[0])}
}

// Thumbnail implements [plot.Thumbnailer].
func (s Series) Thumbnail(c *draw.Canvas) {
	middle, marker := c.Center(), s.Marker
	s.Marker = nil
	s.draw(c, []vg.Point{{X: c.Min.X, Y: middle.Y}, {X: c.Max.X, Y: middle.Y}})
	s.Marker, s.Style = marker, Marks
	s.draw(c, []vg.Point{middle})
}

func (s Series) draw(c *draw.Canvas, points []vg.Point) {
	const crowd = 300 // points, past which lines are thinner and dots smaller
	const few = 60    // points, up to which dots are large
	line := draw.LineStyle{Color: s.Colour, Width: 1.6}
	if len(points) > crowd && !s.Bold {
		line.Width = 0.8
	}
	switch s.Style {
	case Dashed, Guide:
		line.Width, line.Dashes = 0.9, []vg.Length{4, 4}
		fallthrough
	case Line:
		c.StrokeLines(line, c.ClipLinesXY(points)...)
	case Area:
		c.FillPolygon(s.translucent(0x30), points)
	case Rug:
		var ticks vg.Path
		for _, point := range points {
			ticks.Move(vg.Point{X: point.X, Y: c.Min.Y})
			ticks.Line(vg.Point{X: point.X, Y: c.Min.Y + 4})
		}
		c.SetLineStyle(draw.LineStyle{Color: s.translucent(0x90), Width: 0.5})
		c.Stroke(ticks)
	case Dots:
		line.Color, line.Width = s.translucent(0x90), 2+1.2*line.Width
		if len(points) <= few {
			line.Color, line.Width = s.translucent(0xd0), 5.5
		}
		c.SetLineStyle(line)
		drawDots(c, points)
	}
	if s.Marker != nil {
		for _, point := range points {
			c.DrawGlyph(draw.GlyphStyle{Color: s.Colour, Radius: 2.8, Shape: s.Marker}, point)
		}
	}
}

func (s Series) translucent(alpha uint8) color.NRGBA {
	s.Colour.A = alpha
	return s.Colour
}

// drawDots uses several paths, since a path does not darken where it overlaps itself.
func drawDots(c *draw.Canvas, points []vg.Point) {
	var paths [8]vg.Path
	for i, point := range points {
		paths[i%len(paths)].Move(point)
		paths[i%len(paths)].Close()
	}
	for _, path := range paths {
		if path != nil {
			c.Stroke(path)
		}
	}
}
