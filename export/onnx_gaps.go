package export

// fillLevels gives each category that is NaN its empty level, if it has one.
func (g *graph) fillLevels(x string) string {
	return g.change(x, g.InputWidth, "blank", func(levels string) string {
		return g.op("Where", g.op("Equal", levels, levels), levels, g.named("blank_level"))
	})
}

// average predicts rows once or, if any has an unseen level, once for each draw.
func (g *graph) average(x string, predict func(x string) string) string {
	draws := g.Len("draw_weight")
	if draws == 0 {
		return predict(x)
	}
	isUnseen := g.op("Less", g.columns(x, g.FilledWidth(), g.table("category")), g.number(0))
	counts := g.op("ReduceSum", g.cast(isUnseen, g.element), g.indices(1))
	total := g.node("ReduceSum", []attribute{{name: "keepdims"}}, counts)
	steps := g.op("Where", g.op("Less", g.number(0), total), g.integer(draws), g.integer(1))
	zeros := g.spread(g.number(0), x, g.OutputWidth)
	y, _ := g.loop("draws", steps, zeros, []int{anyRows, g.OutputWidth}, func(k, sum string) (string, []message) {
		y := predict(g.change(x, g.FilledWidth(), "category", func(levels string) string {
			return g.op("Where", isUnseen, g.op("Gather", g.named("stand_in"), k), levels)
		}))
		weighted := g.op("Add", sum, g.op("Mul", y, g.op("Gather", g.named("draw_weight"), k)))
		return g.op("Where", g.op("Less", g.number(0), counts), weighted, y), nil
	})
	return y
}

// impute returns the rows with their missing numbers filled in, and then the flags of those.
func (g *graph) impute(x string) string {
	if g.Gappy == 0 {
		return x
	}
	count := g.Len("variable")
	clamp := func(v string) string {
		return g.op("Max", g.named("variable_low"), g.op("Min", v, g.named("variable_high")))
	}
	given := g.columns(x, g.InputWidth, g.table("variable"))
	both := g.op("Add", given, g.columns(x, g.InputWidth, g.table("variable_partner")))
	isPresent := g.op("Equal", both, both)
	present := g.cast(isPresent, g.element)

	u := clamp(g.op("Where", isPresent, given, g.named("variable_low")))
	u = g.change(u, count, "logged", func(u string) string { return g.op("Log", u) })
	u = g.op("Div", g.op("Sub", u, g.named("variable_center")), g.named("variable_scale"))
	guess := g.op("Add", g.op("Mul", g.project(u, present), g.named("variable_scale")), g.named("variable_center"))
	guess = g.change(guess, count, "logged", func(u string) string { return g.op("Exp", u) })
	filled := g.op("Where", isPresent, given, clamp(guess))

	// The row is picked from x, then the filled variables, then their flags.
	places := make([]int, g.FilledWidth())
	for i := range places {
		places[i] = i
	}
	for j, at := range g.table("variable").values[:g.Gappy] {
		places[int(at)], places[g.InputWidth+j] = g.InputWidth+j, g.InputWidth+count+j
	}
	return g.gatherColumns(g.concat(1, x, filled, g.op("Sub", g.number(1), present)), g.indices(places...))
}

// project returns the loadings times each row's latent values.
// ONNX has no solver, so it eliminates one unknown at a time, in all rows at once.
func (g *graph) project(u, present string) string {
	k, loadings := g.Latents, g.named("loadings")
	transposed := g.op("Transpose", loadings)
	identity := &table{Name: "identity", Shape: []int{k, k, 1}, values: make([]float64, k*k)}
	for a := range k {
		identity.values[a*k+a] = 1
	}
	along := func(axis int, matrix string, place int) string {
		return g.node("Gather", []attribute{{name: "axis", value: axis}}, matrix, g.indices(place))
	}
	seen := g.op("Mul", g.op("Unsqueeze", present, g.indices(1)), transposed)
	gram := g.op("Add", g.op("MatMul", seen, loadings), g.op("Reshape", g.tensor(identity), g.indices(k, k)))
	sums := g.op("MatMul", g.op("Mul", u, present), loadings)
	system := g.concat(2, gram, g.op("Unsqueeze", sums, g.indices(2)))
	for a := range k {
		row := along(1, system, a)
		row = g.op("Div", row, along(2, row, a))
		unit := g.tensor(identity.at(a))
		others := g.op("Mul", g.op("Sub", system, g.op("Mul", along(2, system, a), row)), g.op("Sub", g.number(1), unit))
		system = g.op("Add", others, g.op("Mul", unit, row))
	}
	return g.op("MatMul", g.op("Squeeze", along(2, system, k), g.indices(2)), transposed)
}
