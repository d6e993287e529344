package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/formula"
)

// A calculation is a network's steps as the formulas of one row: after the inputs come the results, and then any working cells.
// It uses only functions that every spreadsheet has, and arrays only inside SUMPRODUCT, where they need no special entry.
type calculation struct {
	*network
	// inline says to use no working cells. tooLong says that some formula does not fit a cell, or needed them.
	inline, tooLong  bool
	results, working []step
	weights          weightSheet
	// levels has the cells that list each category's, by input.
	levels map[int]string
	// constants, lookups, knots and groups are where those tables are.
	constants, lookups area
	knots              []area
	groups             []groupArea
}

// A step is a column's heading and formula.
type step struct{ name, code string }

// A groupArea has a row for each of a group's blocks: its output weights, and then for each argument any bias and weights.
// The weights cover every feature from the first that the group reads to the last, and mask marks those that it does.
type groupArea struct {
	area
	mask area
}

var spreadsheetSyntax = formula.Syntax{
	Number: literal, Times: "*", Over: "/", Function: func(op formula.Op) string { return strings.ToUpper(string(op)) },
	IfNegative: "((%[1]s<0)*(%[2]s)+(%[1]s>=0)*(%[3]s))", // an IF would take only one element of an array
}

func newCalculation(n *network, inline bool) *calculation {
	c := &calculation{network: n, inline: inline, levels: map[int]string{}}
	c.nameResults()
	c.layOutWeights()
	x := c.impute(c.readInputs())
	y := c.average(x, c.outputs(c.features(x, nil), "%s"))
	scores, guard := c.results[len(c.results)-len(y):], c.guard()
	for k := range y {
		scores[k].code = c.checked(fmt.Sprintf(guard, y[k]))
	}
	if classes := n.Model.Classes(); classes != nil {
		labels := c.weights.add("Classes", []string{"label"}, len(classes), func(row, _ int) any { return classes[row] })
		c.results[0].code = fmt.Sprintf(`INDEX(%s,MATCH(MAX(%s),%[2]s,0))&""`, labels.column(0), cellsAt(c.InputWidth+1, len(classes)))
	}
	return c
}

// nameResults names them as predict does.
func (c *calculation) nameResults() {
	for _, target := range c.Targets {
		for _, name := range target.headings() {
			c.results = append(c.results, step{name: name})
		}
	}
	for _, class := range c.Model.Classes() {
		c.results = append(c.results, step{name: "score_" + class})
	}
}

func (c *calculation) width() int { return c.InputWidth + len(c.results) + len(c.working) }

// checked notes a formula that is too long, and then returns a short one so that those made from it do not grow.
func (c *calculation) checked(code string) string {
	const longestRow = len("1048576")
	if len(code)+strings.Count(code, thisRow)*(longestRow-len(thisRow)) >= maxFormulaLength {
		c.tooLong = true
		return "NA()"
	}
	return code
}

// hold returns code for a value that needs no brackets: a new working cell, or the formula itself.
func (c *calculation) hold(name, code string) string {
	if c.inline {
		return c.checked("(" + code + ")")
	}
	c.working = append(c.working, step{fmt.Sprintf("step %d: %s", len(c.working)+1, name), c.checked(code)})
	return cellAt(c.width() - 1)
}

// holdAll puts values in working cells side by side, and returns each of those and their range.
func (c *calculation) holdAll(name string, codes []string) (cells []string, all string) {
	c.tooLong = c.tooLong || c.inline
	first := c.width()
	for i, code := range codes {
		cells = append(cells, c.hold(fmt.Sprint(name, " ", i+1), code))
	}
	return cells, cellsAt(first, len(codes))
}

// sum adds some products, through working cells if they are too many for one formula.
func (c *calculation) sum(products []string, lazily string) string {
	total := products[0]
	for _, product := range products[1:] {
		if len(total)+len(product) > maxFormulaLength/2 {
			total = c.hold("part of a sum", fmt.Sprintf(lazily, total))
		}
		total += "+" + product
	}
	return total
}

func (c *calculation) layOutWeights() {
	var outputs []string
	for _, result := range c.results[len(c.results)-c.OutputWidth:] {
		outputs = append(outputs, "to "+result.name)
	}
	c.constants = c.weights.add("The constant", outputs, 1, func(_, k int) any { return c.table("constant").values[k] })
	for _, g := range c.Groups {
		c.groups = append(c.groups, c.layOutGroup(g, outputs))
	}
	c.layOutFeatures()
}

func (c *calculation) layOutGroup(g *group, outputs []string) (laid groupArea) {
	var headings []string
	var columns []func(block int) float64
	add := func(heading string, value func(block int) float64) {
		headings, columns = append(headings, heading), append(columns, value)
	}
	out := c.table(g.Name + "_out")
	for v := range g.Values {
		for k, heading := range outputs {
			add(heading, func(j int) float64 { return out.at(v).at(j).values[k] })
		}
	}
	addByFeature := func(heading string, byBlock *table) {
		for _, place := range g.span() {
			i := slices.Index(g.places, place)
			add(fmt.Sprint(heading, place+1), func(j int) float64 {
				if i < 0 {
					return 0
				}
				return byBlock.at(j).values[i]
			})
		}
	}
	switch {
	case g.Kernel != nil:
		addByFeature("centre in feature ", c.table(g.Name+"_centres"))
	case g.IsUnit:
		for a, argument := range g.Arguments {
			biases := c.table(g.Name + "_bias").at(a)
			add(argument.Name()+": bias", func(j int) float64 { return biases.values[j] })
			addByFeature(argument.Name()+": feature ", c.table(g.Name+"_weights").at(a))
		}
	}
	laid.area = c.weights.add(g.About(), headings, g.Blocks, func(j, column int) any { return columns[column](j) })
	if g.IsUnit && !c.inline {
		laid.mask = c.weights.addMatrix("Which of those features they read", len(g.span()), 1, func(i, _ int) float64 {
			return indicate(slices.Contains(g.places, slices.Min(g.places)+i))
		})
	}
	return laid
}

func indicate(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

// span lists the features from the first that the units read to the last.
func (g *group) span() (places []int) {
	for place := slices.Min(g.places); place <= slices.Max(g.places); place++ {
		places = append(places, place)
	}
	return places
}

// outputs returns the formulas of y. lazily is a format that works out its one value only in the rows that need it.
func (c *calculation) outputs(codes []string, lazily string) (y []string) {
	f, first := make([]string, len(codes)), c.width()
	for i, code := range codes {
		f[i] = c.hold(fmt.Sprint("feature ", i+1), fmt.Sprintf(lazily, code))
	}
	products := make([][]string, c.OutputWidth)
	for k := range products {
		products[k] = []string{c.constants.cell(0, k)}
	}
	for i, g := range c.Groups {
		for v, value := range g.Values {
			if g.IsUnit {
				values := spellWith(value, g, func(a int) string { return c.argument(g, c.groups[i], a, f, first) })
				for k := range products {
					products[k] = append(products[k], c.checked(fmt.Sprintf("SUMPRODUCT(%s*%s)", c.groups[i].column(v*c.OutputWidth+k), values)))
				}
				continue
			}
			for j := range g.Blocks {
				term := spellWith(value, g, func(a int) string { return f[int(c.table(g.Name + "_picks").at(a).values[j])] })
				for k := range products {
					products[k] = append(products[k], c.groups[i].cell(j, v*c.OutputWidth+k)+"*"+term)
				}
			}
		}
	}
	for k := range products {
		y = append(y, c.decode(k, c.sum(products[k], lazily)))
	}
	if !c.Model.HasProbabilities() {
		return y
	}
	for k := range y {
		y[k] = fmt.Sprintf(lazily, y[k])
	}
	logits, all := c.holdAll("logit", y)
	for k, logit := range logits {
		y[k] = fmt.Sprintf("EXP(%s-MAX(%s))/SUMPRODUCT(EXP(%[2]s-MAX(%[2]s)))", logit, all)
	}
	return y
}

// spellWith spells one of a group's values, given the code of each argument. It leaves out spaces, which a formula can read as an operator.
func spellWith(value formula.Expr, g *group, argument func(a int) string) string {
	codes := map[formula.Expr]string{}
	for a := range g.Arguments {
		codes[g.Arguments[a].Expr] = argument(a)
	}
	return strings.ReplaceAll(spreadsheetSyntax.Inline(value, codes), " ", "")
}

// argument returns an array with a weighted sum or a distance for each of a group's units. Any working cells of f start at first.
func (c *calculation) argument(g *group, laid groupArea, a int, f []string, first int) string {
	span, at := g.span(), len(g.Values)*c.OutputWidth
	var parts []string
	pair := "%s*%s"
	switch {
	case g.Kernel != nil && g.Kernel.Squared:
		pair = "(%s-%s)^2"
	case g.Kernel != nil:
		pair = "ABS(%s-%s)"
	default:
		at += a*(1+len(span)) + 1
		parts = append(parts, laid.column(at-1))
	}
	if c.inline {
		for _, place := range g.places {
			parts = append(parts, fmt.Sprintf(pair, laid.column(at+place-span[0]), f[place]))
		}
	} else {
		pairs := fmt.Sprintf(pair, laid.columns(at, len(span)), cellsAt(first+span[0], len(span)))
		parts = append(parts, fmt.Sprintf("MMULT(%s,%s)", pairs, laid.mask.column(0)))
	}
	return c.checked("(" + strings.Join(parts, "+") + ")")
}

// decode takes a sum to its output, but for any softmax.
func (c *calculation) decode(k int, code string) string {
	code = "(" + code + ")"
	if c.lists("squashed", k) {
		code = "TANH" + code
	}
	code = fmt.Sprintf("%s*%s+%s", code, literal(c.table("scale").values[k]), literal(c.table("offset").values[k]))
	switch {
	case c.lists("exponential", k):
		return "EXP(" + code + ")"
	case c.lists("squared", k):
		return "(" + code + ")^2"
	}
	return code
}

// average gives a row that has an unseen level the mean of y over the draws.
func (c *calculation) average(x, y []string) []string {
	if c.Len("draw_weight") == 0 {
		return y
	}
	var tests []string
	for _, at := range c.table("category").values {
		tests = append(tests, "("+x[int(at)]+"<0)")
	}
	unseen, parts := c.hold("unseen levels", "0+"+strings.Join(tests, "+")), make([][]string, len(y))
	lazily := "IF(" + unseen + ">0,%s,0)"
	for draw, weight := range c.table("draw_weight").values {
		if c.tooLong {
			return y
		}
		for k, code := range c.outputs(c.features(x, c.table("stand_in").at(draw).values), lazily) {
			parts[k] = append(parts[k], literal(weight)+"*"+c.hold(fmt.Sprint("output ", k+1, " of draw ", draw+1), fmt.Sprintf(lazily, code)))
		}
	}
	for k := range y {
		y[k] = fmt.Sprintf("IF(%s>0,%s,%s)", unseen, c.sum(parts[k], "%s"), y[k])
	}
	return y
}
