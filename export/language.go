package export

import (
	"embed"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/newel-ml/newel/internal/model/formula"
)

//go:embed templates
var templates embed.FS

// A language is a target that is source code. Its template is named after it.
type language struct {
	target      Target
	commentMark string
	numbering   numbering
	syntax      formula.Syntax
	// quote spells any text as a literal.
	quote func(string) string
	// table spells a table's values.
	table func(*table) string
	// functions are any more that its template calls.
	functions template.FuncMap
}

// A kernel is a group's arithmetic in some language.
type kernel struct {
	Statements []formula.Statement
	// Values has the code of each value, and Slopes[a][v] that of its derivative by argument a.
	Values []string
	Slopes [][]string
}

func (l language) write(w io.Writer, n *network) error {
	functions := template.FuncMap{
		"header": func() string { return comment(l.commentMark, n.header(l.numbering)) },
		"values": l.values, "slopes": l.slopes, "table": l.table, "number": l.syntax.Number, "list": l.list,
		"names": names, "anyComplex": func(c []column) bool { return slices.ContainsFunc(c, column.IsComplex) },
		"uses": n.uses, "upper": strings.ToUpper, "add": func(a, b int) int { return a + b },
	}
	maps.Copy(functions, l.functions)
	file := string(l.target) + ".tmpl"
	t, err := template.New(file).Funcs(functions).ParseFS(templates, "templates/"+string(l.target)+"*")
	if err != nil {
		return err
	}
	return t.Execute(w, n)
}

func (l language) values(g *group) (k kernel) {
	k.Statements, k.Values = l.syntax.Spell(g.Values...)
	return k
}

func (l language) slopes(g *group) (k kernel) {
	statements, codes := l.syntax.Spell(g.slopes()...)
	return kernel{Statements: statements, Slopes: slices.Collect(slices.Chunk(codes, len(g.Values)))}
}

// list spells texts as literals with commas between.
func (l language) list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = l.quote(text)
	}
	return strings.Join(quoted, ", ")
}

// uses reports whether any group's arithmetic has one of the operations.
func (n *network) uses(ops ...formula.Op) bool {
	return slices.ContainsFunc(n.Groups, func(g *group) bool {
		if g.Kernel != nil && !g.Kernel.Squared && slices.Contains(ops, formula.Abs) {
			return true
		}
		return slices.ContainsFunc(formula.Walk(g.Values...), func(e formula.Expr) bool { return slices.Contains(ops, e.Op()) })
	})
}

func names(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// nested spells tables as lists within lists.
func nested(number func(float64) string, brackets string) func(*table) string {
	return func(t *table) string {
		if t.Index {
			return t.nested(integer, brackets, "")
		}
		return t.nested(number, brackets, "")
	}
}

func integer(x float64) string { return strconv.Itoa(int(x)) }

func shortest(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// decimal spells a number so that it is never read as an integer.
func decimal(x float64, bits int) string {
	text := strconv.FormatFloat(x, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
