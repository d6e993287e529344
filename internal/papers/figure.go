package papers

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"math"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A panel is one pair of axes in a figure.
type panel struct {
	title, xLabel, yLabel string
	// logY leaves out values that are not positive.
	logY bool
	// xTicks and yTicks, unless nil, are the only places marked on the axes.
	xTicks, yTicks []float64
	lines          []line
}

// A line is one series. Those with a name are in the legend.
type line struct {
	name   string
	x, y   []float64
	colour color.Color
	// marker, unless nil, is drawn at each point.
	marker draw.GlyphDrawer
	dashed bool
}

// Okabe and Ito's colours, which stay apart for colour-blind readers.
var (
	grey   = color.RGBA{0x99, 0x99, 0x99, 0xff}
	orange = color.RGBA{0xe6, 0x9f, 0x00, 0xff}
	green  = color.RGBA{0x00, 0x9e, 0x73, 0xff}
	blue   = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	red    = color.RGBA{0xd5, 0x5e, 0x00, 0xff}
)

// figure saves rows of panels, each of the given height in points, as name.svg, and links to it.
func (r *report) figure(name, caption string, height vg.Length, rows ...[]panel) {
	svg, err := drawFigure(height, rows)
	if err == nil {
		err = save(filepath.Join(r.dir, name+".svg"), svg)
	}
	r.err = errors.Join(r.err, err)
	r.paragraph("![%s](%s.svg)", caption, name)
}

func drawFigure(height vg.Length, rows [][]panel) ([]byte, error) {
	const width, pad = 720, 10
	canvas := vgsvg.New(width, height*vg.Length(len(rows)))
	page := draw.New(canvas)
	page.SetColor(color.White) // for readers with a dark theme
	page.Fill(page.Path())
	tiles := draw.Tiles{Rows: len(rows), Cols: len(rows[0]), PadX: 2 * pad, PadY: pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, row := range rows {
		for j, panel := range row {
			p, err := panel.plot()
			if err != nil {
				return nil, fmt.Errorf("drawing %q: %w", panel.title, err)
			}
			p.Draw(tiles.At(page, j, i))
		}
	}
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return svg.Bytes(), err
}

func (p panel) plot() (*plot.Plot, error) {
	drawn := plot.New()
	drawn.Title.Text, drawn.X.Label.Text, drawn.Y.Label.Text = p.title, p.xLabel, p.yLabel
	for _, style := range []*text.Style{
		&drawn.Title.TextStyle, &drawn.Legend.TextStyle,
		&drawn.X.Label.TextStyle, &drawn.X.Tick.Label, &drawn.Y.Label.TextStyle, &drawn.Y.Tick.Label,
	} {
		style.Font.Variant, style.Font.Size = "Sans", 10
	}
	drawn.Title.Padding, drawn.X.Label.Padding, drawn.Y.Label.Padding, drawn.Legend.Padding = 6, 4, 6, 3
	drawn.Legend.Left = true
	drawn.X.Tick.Marker, drawn.Y.Tick.Marker = ticksAt(p.xTicks), ticksAt(p.yTicks)
	for _, l := range p.lines {
		if err := l.addTo(drawn, p.logY); err != nil {
			return nil, err
		}
	}
	if p.logY && drawn.Y.Min <= drawn.Y.Max {
		spanDecades(&drawn.Y)
	}
	return drawn, nil
}

func ticksAt(values []float64) plot.Ticker {
	if values == nil {
		return plot.DefaultTicks{}
	}
	var ticks plot.ConstantTicks
	for _, x := range values {
		ticks = append(ticks, plot.Tick{Value: x, Label: fmt.Sprint(x)})
	}
	return ticks
}

// spanDecades makes an axis logarithmic, from one power of ten to another.
func spanDecades(axis *plot.Axis) {
	low, high := int(math.Ceil(math.Log10(axis.Min)))-1, int(math.Ceil(math.Log10(axis.Max)))
	var ticks plot.ConstantTicks
	for power := low; power <= high; power += 1 + (high-low)/12 {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: fmt.Sprint("1e", power)})
	}
	axis.Scale, axis.Tick.Marker, axis.Min, axis.Max = plot.LogScale{}, ticks, math.Pow10(low), math.Pow10(high)
}

func (l line) addTo(p *plot.Plot, logY bool) error {
	var points plotter.XYs
	for i, y := range l.y {
		if !logY || y > 0 {
			points = append(points, plotter.XY{X: l.x[i], Y: y})
		}
	}
	path, markers, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	path.Color, path.Width = l.colour, 0.6
	if l.dashed {
		path.Dashes = []vg.Length{4, 3}
	}
	p.Add(path)
	thumbnails := []plot.Thumbnailer{path}
	if l.marker != nil {
		path.Width = 1.2
		markers.Color, markers.Shape, markers.Radius = l.colour, l.marker, 3.5
		p.Add(markers)
		thumbnails = append(thumbnails, markers)
	}
	if l.name != "" {
		p.Legend.Add(l.name, thumbnails...)
	}
	return nil
}
