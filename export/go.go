package export

import (
	"bytes"
	"go/format"
	"go/token"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/newel-ml/newel/internal/formula"
)

func writeGo(w io.Writer, n *network) error {
	var source bytes.Buffer
	err := language{
		target: Go, commentMark: "//", numbering: numbering{pairs: true},
		syntax: formula.Syntax{
			Number: shortest, Times: "*", Over: "/", IfNegative: "ifNegative(%s, %s, %s)",
			Function: func(op formula.Op) string { return "math." + title(string(op)) },
		},
		quote: strconv.Quote, table: nested(shortest, "{}"),
		functions: template.FuncMap{"title": title, "camel": camel, "uses": n.uses},
	}.write(&source, n)
	if err != nil {
		return err
	}
	formatted, err := format.Source(source.Bytes())
	if err == nil {
		_, err = w.Write(formatted)
	}
	return err
}

func reservedInGo(name string) bool { return token.IsKeyword(name) }

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// camel turns warp_gain into warpGain.
func camel(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = title(words[i])
	}
	return strings.Join(words, "")
}

// uses reports whether any group's arithmetic has one of the operations.
func (n *network) uses(ops ...formula.Op) bool {
	return slices.ContainsFunc(n.Groups, func(g *group) bool {
		return slices.ContainsFunc(formula.Walk(g.Values...), func(e formula.Expr) bool { return slices.Contains(ops, e.Op()) })
	})
}
