package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// A Packed is a layer arranged for the kernels. Its projections and its slopes are each
// in this order: every unit's first, then the second of the units that have one, and so on.
type Packed struct {
	field Field
	Units int
	// Matrix has the weights in real form, with a row for each projection.
	Matrix simd.Mat
	// transposed, if it is set, is Matrixᵀ, which is faster for a single row of data.
	transposed simd.Mat
	// Slopes lists the derivatives that are not zero.
	Slopes []Slope
	groups []packedGroup
	// gates is how many planes Activity.Gates needs.
	gates int
}

// A Slope is a Wirtinger derivative of a unit: by a projection, or by its conjugate.
type Slope struct {
	Unit, Projection int
	// Weight is where the projection starts in the layer's weights, in numbers.
	Weight    int
	Conjugate bool
}

// A packedGroup says where a group's units, weights, projections and slopes start.
type packedGroup struct {
	*Unit
	first, count, weight int
	projectionAt         [maxProjections]int
	slopeAt              [maxSlopes]int
}

// An Activity holds a layer's state on some rows. Its zero value is ready to use.
type Activity struct {
	// Z has the projections, with the units' values in place of their first ones.
	Z simd.Mat
	// Gates has a plane for each unit that is not holomorphic, for its kind's own use.
	Gates simd.Mat
}

// Pack arranges a layer in the storage of reuse, where that is large enough.
func (l Layer) Pack(reuse Packed) Packed {
	p := Packed{field: l.Field, Slopes: reuse.Slopes[:0], groups: reuse.groups[:0]}
	weights, projections := 0, 0
	for _, g := range l.Groups {
		unit := g.Kind.Unit()
		p.groups = append(p.groups, packedGroup{Unit: unit, first: p.Units, count: g.Units, weight: weights})
		p.Units, weights = p.Units+g.Units, weights+g.Units*unit.Projections*len(l.Reads)
		if !unit.Holomorphic() {
			p.gates = p.Units
		}
	}
	for k := range maxSlopes {
		for i := range p.groups {
			g := &p.groups[i]
			if k >= g.CountSlopes(l.Field) {
				continue
			}
			by, conjugate := k, k >= g.Projections
			if conjugate {
				by = g.Conjugated[k-g.Projections]
			} else {
				g.projectionAt[k], projections = projections, projections+g.count
			}
			g.slopeAt[k] = len(p.Slopes)
			for j := range g.count {
				weight := g.weight + (j*g.Projections+by)*len(l.Reads)
				p.Slopes = append(p.Slopes, Slope{g.first + j, g.projectionAt[by] + j, weight, conjugate})
			}
		}
	}
	p.Matrix = reuse.Matrix.Reuse(l.Field.Len(projections), l.Field.Len(len(l.Reads)))
	p.SetWeights(l.Weights)
	return p
}

// SetWeights gives the same units other weights, in the order of Layer.Weights.
func (p *Packed) SetWeights(weights []float64) {
	for _, s := range p.Slopes {
		if !s.Conjugate {
			p.field.SetRow(p.Matrix, s.Projection, 0, weights[p.field.Len(s.Weight):][:p.Matrix.Cols])
		}
	}
}

// Activate returns the units' values, given the columns that they read. If a.Z has the right shape, it may be a view.
func (p *Packed) Activate(a *Activity, x simd.Mat) simd.Mat {
	if a.Z.Rows != p.Matrix.Rows || a.Z.Cols != x.Cols {
		a.Z = a.Z.Reuse(p.Matrix.Rows, x.Cols)
	}
	a.Gates = a.Gates.Reuse(p.gates, x.Cols)
	if x.Cols == 1 && p.transposed.Rows > 0 { // vectors then run across the units, and add in the same order
		simd.TMul(simd.Dense(1, a.Z.Rows, a.Z.Data), x, p.transposed)
	} else {
		simd.Mul(a.Z, p.Matrix, x)
	}
	for i := range p.groups {
		g := &p.groups[i]
		g.activate(p.field, g.state(p.field, a))
	}
	return p.Values(a)
}

// Values returns the planes of activated units' values.
func (p *Packed) Values(a *Activity) simd.Mat { return p.field.Planes(a.Z, 0, p.Units) }

func (g *packedGroup) state(f Field, a *Activity) (s state) {
	s.values = f.Planes(a.Z, g.first, g.count)
	if !g.Holomorphic() {
		s.last, s.gates = f.Planes(a.Z, g.projectionAt[g.Projections-1], g.count), a.Gates.RowRange(g.first, g.count)
	}
	return s
}

// Differentiate returns a column of data for each of Slopes, in the storage of reuse where that is large enough.
func (p *Packed) Differentiate(reuse simd.Mat, a *Activity) simd.Mat {
	f, all := p.field, reuse.Reuse(p.field.Len(len(p.Slopes)), a.Z.Cols)
	for _, g := range p.groups {
		var slopes [maxSlopes]simd.Mat
		for k := range g.CountSlopes(f) {
			slopes[k] = f.Planes(all, g.slopeAt[k], g.count)
		}
		g.slopes(f, slopes, g.state(f, a))
	}
	return all
}

// Chain replaces each slope by its conjugate times its unit's column of y.
func (p *Packed) Chain(slopes, y simd.Mat) {
	f := p.field
	for _, g := range p.groups {
		for _, at := range g.slopeAt[:g.CountSlopes(f)] {
			part := f.Planes(slopes, at, g.count)
			f.ConjugateTimes(part, part, f.Planes(y, g.first, g.count))
		}
	}
}

// Curve returns a column of data for each unit, given the slopes: its second derivative if it is holomorphic, or else stale values.
func (p *Packed) Curve(reuse, slopes simd.Mat, a *Activity) simd.Mat {
	f, all := p.field, reuse.Reuse(p.field.Len(p.Units), a.Z.Cols)
	for _, g := range p.groups {
		if g.Holomorphic() {
			g.curvature(f, f.Planes(all, g.first, g.count), f.Planes(slopes, g.first, g.count), f.Planes(a.Z, g.first, g.count))
		}
	}
	return all
}
