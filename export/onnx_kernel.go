package export

// lookUp replaces the numbers of levels with their values.
func (g *graph) lookUp(levels string) string {
	if g.TakesUnseen() {
		levels = g.op("Max", levels, g.number(-1))
	}
	places := g.op("Add", g.cast(levels, onnxInt64), g.named("lookup_start"))
	// A row with any other number ends as NaN, but must not fail the rest.
	places = g.op("Max", g.integer(0), g.op("Min", places, g.integer(g.Len("lookup")-1)))
	return g.op("Gather", g.named("lookup"), places)
}

// bend applies knots.
func (g *graph) bend(u string) string {
	from := g.table("knot_from")
	knot := func(k int) string { return g.tensor(from.column(k)) }
	places := g.run(0, g.Knots, g.Len("bent"))
	for k := 1; k < g.Knots; k++ {
		places = g.op("Add", places, g.cast(g.op("Less", knot(k), u), onnxInt64))
	}
	pick := func(name string) string { return g.op("Gather", g.tensor(g.table(name).flat()), places) }
	past := g.ifNegative(g.op("Sub", u, knot(0)), g.number(0), g.op("Sub", u, pick("knot_from")))
	return g.op("Add", pick("knot_to"), g.op("Mul", pick("knot_slope"), past))
}

// distances returns each row's distance from each of a group's centres, given the features that it reads.
// A loop takes one at a time, so that no runtime holds a value for every row, centre and feature.
func (g *graph) distances(f string, group *group) string {
	zeros := g.spread(g.number(0), f, group.Blocks)
	columns, centres := g.op("Unsqueeze", f, g.indices(2)), g.named(group.Name+"_centres")
	z, _ := g.loop(group.Name, g.integer(group.Reads), zeros, []int{anyRows, group.Blocks}, func(i, z string) (string, []message) {
		gaps := g.op("Sub", g.gatherColumns(columns, i), g.gatherColumns(centres, i))
		if group.Kernel.Squared {
			return g.op("Add", z, g.op("Mul", gaps, gaps)), nil
		}
		return g.op("Add", z, g.op("Abs", gaps)), nil
	})
	return z
}
