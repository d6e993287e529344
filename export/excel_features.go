package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// lists reports whether a table of places has one.
func (n *network) lists(name string, place int) bool {
	return n.Len(name) > 0 && slices.Contains(n.table(name).values, float64(place))
}

// each calls do with every place that a table lists, its row there, and a way to read the tables that go with it.
func (c *calculation) each(name string, do func(at, i int, read func(string) float64)) {
	for i := range c.Len(name) {
		do(int(c.table(name).values[i]), i, func(other string) float64 { return c.table(other).values[i] })
	}
}

// guard returns a format that gives #N/A unless every input is one that the model takes. A spreadsheet would take an empty cell for 0.
func (c *calculation) guard() string {
	var counts []string
	for i := 0; i < len(c.Inputs); {
		first := c.Inputs[i]
		for i++; i < len(c.Inputs) && first.Levels == nil && c.Inputs[i].Levels == nil && c.Inputs[i].Gaps == first.Gaps; {
			i++
		}
		last := c.Inputs[i-1]
		cells := cellsAt(first.At, last.At+len(last.headings())-first.At)
		switch {
		case first.Levels == nil && first.Gaps:
			counts = append(counts, fmt.Sprintf("COUNT(%s)+COUNTBLANK(%[1]s)", cells))
		case first.Levels == nil:
			counts = append(counts, fmt.Sprintf("COUNT(%s)", cells))
		case first.Gaps:
			counts = append(counts, "1")
		case first.TakesUnseen():
			counts = append(counts, fmt.Sprintf("(LEN(%s)>0)", cellAt(first.At)))
		default:
			counts = append(counts, fmt.Sprintf("(SUMPRODUCT(1*EXACT(%s,%s))>0)", c.levels[i-1], cellAt(first.At)))
		}
	}
	return fmt.Sprintf("IF(%s<%d,NA(),%%s)", "0+"+c.sum(counts, "%s"), c.InputWidth)
}

// readInputs returns x: each category as its level's number, and each time in seconds.
func (c *calculation) readInputs() (x []string) {
	for at := range c.InputWidth {
		x = append(x, cellAt(at))
	}
	for i, input := range c.Inputs {
		switch cell := x[input.At]; {
		case input.Levels != nil:
			table := c.weights.add("The levels of "+input.Name, []string{"level", "number"}, len(input.Levels), func(row, column int) any {
				return []any{input.Levels[row], row + 1}[column]
			})
			c.levels[i] = table.column(0)
			// MATCH would ignore case, and take * and ? for wildcards.
			x[input.At] = c.hold("level of "+input.Name, fmt.Sprintf("SUMPRODUCT(EXACT(%s,%s)*%s)-1", c.levels[i], cell, table.column(1)))
		case input.Time:
			// A count of days is off by up to a microsecond, and a spreadsheet's times are whole milliseconds.
			x[input.At] = fmt.Sprintf("ROUND(%s,3)", shiftedBy(cell, input.epoch(), secondsPerDay))
		}
	}
	return x
}

// impute returns x with its missing numbers filled in, and then the flags of those.
func (c *calculation) impute(x []string) []string {
	if c.Gappy == 0 {
		return x
	}
	var present, known []string
	clamp := func(code string, read func(string) float64) string {
		return fmt.Sprintf("MIN(MAX(%s,%s),%s)", code, literal(read("variable_low")), literal(read("variable_high")))
	}
	c.each("variable", func(at, j int, read func(string) float64) {
		test, u := fmt.Sprintf("ISNUMBER(%s)", cellAt(at)), clamp(x[at], read)
		if partner := int(read("variable_partner")); partner != at {
			test += fmt.Sprintf("*ISNUMBER(%s)", cellAt(partner))
		}
		if c.lists("logged", j) {
			u = "LN(" + u + ")"
		}
		present = append(present, "1*"+test)
		known = append(known, fmt.Sprintf("IF(%s,%s,0)", test, shiftedBy(u, read("variable_center"), 1/read("variable_scale"))))
	})
	expected := c.expectation(present, known)
	filled := slices.Clone(x)
	c.each("variable", func(at, j int, read func(string) float64) {
		if j >= c.Gappy {
			return
		}
		guess := fmt.Sprintf("%s+%s*%s", literal(read("variable_center")), literal(read("variable_scale")), expected(j))
		if c.lists("logged", j) {
			guess = "EXP(" + guess + ")"
		}
		filled[at] = c.hold(fmt.Sprint("filled ", j+1), fmt.Sprintf("IF(%s,%s,%s)", present[j], x[at], clamp(guess, read)))
		filled = append(filled, "(1-"+present[j]+")")
	})
	return filled
}

// expectation returns a function that gives a missing variable's u, as a [spec.Imputation] has it.
func (c *calculation) expectation(present, known []string) func(variable int) string {
	if c.Model.Imputation.Latents() == 0 {
		return func(int) string { return "0" }
	}
	count, latents, values := len(present), c.Latents, c.table("loadings")
	loadings := c.weights.addMatrix("Loadings", count, latents, func(j, a int) float64 { return values.at(j).values[a] })
	transposed := c.weights.addMatrix("Loadings, transposed", latents, count, func(a, j int) float64 { return values.at(j).values[a] })
	identity := c.weights.addMatrix("The identity", latents, latents, func(a, b int) float64 { return indicate(a == b) })
	ones := c.weights.addMatrix("Ones", count, 1, func(int, int) float64 { return 1 })
	_, marks := c.holdAll("present", present)
	_, u := c.holdAll("known", known)
	system := fmt.Sprintf("%s+MMULT(%s*%s,%s)", identity.columns(0, latents), transposed.columns(0, count), marks, loadings.columns(0, latents))
	t := fmt.Sprintf("MMULT(MINVERSE(%s),MMULT(%s*%s,%s))", system, transposed.columns(0, count), u, ones.column(0))
	return func(j int) string { return fmt.Sprintf("SUMPRODUCT(%s*%s)", transposed.column(j), t) }
}

func (c *calculation) layOutFeatures() {
	if count := c.Len("lookup"); count > 0 {
		c.lookups = c.weights.addMatrix("Values of levels", count, 1, func(i, _ int) float64 { return c.table("lookup").values[i] })
	}
	c.each("bent", func(at, i int, _ func(string) float64) {
		from, slopes := c.table("knot_from").at(i).values, c.table("knot_slope").at(i).values
		cell := func(k, column int) any { return []float64{from[k], from[k+1], slopes[k]}[column] }
		c.knots = append(c.knots, c.weights.add(fmt.Sprint("The straight parts of feature ", at+1), []string{"from", "to", "slope"}, c.Knots-1, cell))
	})
}

// features returns the formulas of f. standIns, unless nil, has a draw's number for each category.
func (c *calculation) features(x []string, standIns []float64) (f []string) {
	c.each("source", func(at, _ int, _ func(string) float64) { f = append(f, x[at]) })
	c.each("indicator", func(at, _ int, read func(string) float64) {
		standIn, ifUnseen := float64(spec.UnseenLevel), 0.0
		if standIns != nil {
			standIn = standIns[slices.Index(c.table("category").values, c.table("source").values[at])]
		}
		if standIn != spec.UnseenLevel {
			ifUnseen = indicate(encode.StandingIn(standIn) == read("level"))
		} else if c.TakesUnseen() {
			ifUnseen = read("share")
		}
		f[at] = fmt.Sprintf("IF(%s<0,%s,1*(%[1]s=%[3]s))", f[at], literal(ifUnseen), literal(read("level")))
	})
	c.each("looked_up", func(at, _ int, read func(string) float64) {
		f[at] = fmt.Sprintf("INDEX(%s,%s+%s)", c.lookups.column(0), f[at], literal(1+read("lookup_start")))
	})
	for i := range f {
		f[i] = shiftedBy(f[i], c.table("center").values[i], c.table("gain").values[i])
	}
	c.each("warped", func(at, _ int, _ func(string) float64) { f[at] = "ASINH(" + f[at] + ")" })
	c.each("raised", func(at, _ int, read func(string) float64) {
		f[at] = fmt.Sprintf("EXP(%s*%s)", literal(read("power")), f[at])
	})
	c.each("warped", func(at, _ int, read func(string) float64) {
		f[at] = shiftedBy(f[at], read("warp_center"), read("warp_gain"))
	})
	c.each("bent", func(at, i int, _ func(string) float64) {
		// Each straight part adds its slope times how far along it the feature has come.
		past := func(knots string) string { return strings.NewReplacer("u", f[at], "k", knots).Replace("(u>k)*(u-k)") }
		parts := c.knots[i]
		start := literal(c.table("knot_to").at(i).values[0])
		f[at] = fmt.Sprintf("(%s+SUMPRODUCT(%s*(%s-%s)))", start, parts.column(2), past(parts.column(0)), past(parts.column(1)))
	})
	return f
}
