package export

// record returns the predictions for a whole record. A graph keeps no state, so it has no stream.
func (g *graph) record(x string) string {
	s, width := g.Stream, g.InputWidth
	x = g.op("MatMul", g.limit(x, "input", "input_limit"), g.named("image"))
	padded := g.concat(0, x, g.tensor(&table{Name: "silence", Shape: []int{s.Startup, width}, values: make([]float64, s.Startup*width)}))
	before := g.extend(g.op("Gather", padded, g.run(0, 1, s.Startup)), s.History, "backwards")
	extended := g.concat(0, g.op("Gather", before, g.run(s.History-1, -1, s.History)), x)
	if s.Latency > 0 {
		extended = g.concat(0, extended, g.extend(g.op("Gather", extended, g.run(-1, -1, s.Startup)), s.Latency, "forwards"))
	}
	return g.limit(g.outputs(x, func() string {
		starts := g.op("Range", g.integer(0), g.op("Size", x), g.integer(width))
		places := g.op("Add", g.op("Unsqueeze", starts, g.indices(1)), g.named("source"))
		return g.op("Gather", g.op("Reshape", extended, g.indices(-1)), places)
	}), "output", "output_limit")
}

// extend makes up count samples, nearest first, from their neighbours, nearest first.
func (g *graph) extend(neighbours string, count int, weights string) string {
	width, order := g.InputWidth, g.Stream.Startup
	_, stacks := g.loop(weights, g.integer(count), neighbours, []int{order, width}, func(_, known string) (string, []message) {
		made := g.limit(g.op("MatMul", g.op("Reshape", known, g.indices(1, -1)), g.named(weights)), "input", "peak")
		return g.op("Gather", g.concat(0, made, known), g.run(0, 1, order)), []message{valueProto(made, g.element, 1, width)}
	})
	return g.op("Reshape", stacks[0], g.indices(count, width))
}

func (g *graph) limit(z, side, bound string) string {
	partners := g.table(side + "_partner")
	squares := g.op("Mul", z, z)
	size := g.op("Sqrt", g.op("Add", squares, g.columns(squares, len(partners.values), partners)))
	bound = g.named(bound)
	return g.op("Mul", z, g.op("Div", bound, g.op("Max", bound, size)))
}

func (g *graph) integer(value int) string {
	return g.tensor(&table{Name: "integer", Index: true, values: []float64{float64(value)}})
}

// run returns count indices, a step apart.
func (g *graph) run(first, step, count int) string {
	places := make([]int, count)
	for i := range places {
		places[i] = first + i*step
	}
	return g.indices(places...)
}
