package predict

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// SetSizes sets what a curve reads of a target's predictions: a real one itself, and a complex one's modulus.
func SetSizes(sizes []float64, predictions simd.Mat) {
	copy(sizes, predictions.Row(0))
	if predictions.Rows == 2 {
		simd.SquaredModulus(sizes, predictions.Row(0), predictions.Row(1))
		simd.Sqrt(sizes)
	}
}

// SetCurve sets a curve's values on raw planes of inputs, and the sizes of their predictions.
func SetCurve(values []float64, c *spec.Curve, raw simd.Mat, sizes []float64) {
	if c.Place < raw.Rows {
		sizes = raw.Row(c.Place)
	}
	copy(values, sizes)
	encode.Bend(values, &c.Knots)
	for row, value := range values {
		if math.IsNaN(value) {
			values[row] = c.Missing
		}
	}
}

// SetCoordinates sets a plane for each axis, from raw planes of inputs. A missing number stays NaN.
func SetCoordinates(coordinates simd.Mat, axes []spec.Axis, raw simd.Mat) {
	for i := range axes {
		copy(coordinates.Row(i), raw.Row(axes[i].Place))
		encode.Bend(coordinates.Row(i), &axes[i].Knots)
	}
}

// SquaredGap returns the squared distance from a point to an anchor, along the axes that the point has.
func SquaredGap(point, anchor []float64) (sum float64) {
	for i, u := range point {
		if gap := u - anchor[i]; !math.IsNaN(gap) {
			sum += gap * gap
		}
	}
	return sum
}

// farness returns the cube of a point's distance from the training rows, up to its limit. It moves the point into the box.
func farness(s *spec.Spread, point []float64) float64 {
	outside := 0.0
	for i, u := range point {
		if past := math.Abs(u) - s.Axes[i].Half; past > 0 {
			outside += past * past
			point[i] = math.Copysign(s.Axes[i].Half, u)
		}
	}
	nearest := math.Inf(1)
	for _, anchor := range s.Anchors {
		gap := SquaredGap(point, anchor)
		if gap <= s.Reach*s.Reach { // as it is for most rows
			nearest = 0
			break
		}
		nearest = min(nearest, gap)
	}
	past := max(math.Sqrt(nearest)-s.Reach, 0)
	squared := outside + past*past
	return min(squared*math.Sqrt(squared), spec.MaxFar)
}

// setFarness sets that of each row of raw planes.
func (p *Predictor) setFarness(w *workspace, far []float64, raw simd.Mat) {
	s := p.Spec.Spread
	if len(s.Axes) == 0 {
		clear(far)
		return
	}
	w.coordinates, w.points = w.coordinates.Reuse(len(s.Axes), raw.Cols), w.points.Reuse(raw.Cols, len(s.Axes))
	SetCoordinates(w.coordinates, s.Axes, raw)
	simd.Transpose(w.points, w.coordinates)
	for row := range far {
		far[row] = farness(s, w.points.Row(row))
	}
}
