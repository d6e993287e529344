package export

import (
	"bytes"
	"go/format"
	"go/token"
	"io"
	"strconv"
	"strings"
	"text/template"

	"github.com/newel-ml/newel/internal/model/formula"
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
		functions: template.FuncMap{"title": title, "camel": camel},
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
