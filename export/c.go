package export

import (
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/newel-ml/newel/internal/model/formula"
)

func writeC(w io.Writer, n *network) error {
	scalar, suffix, bits := "double", "", 64
	if n.Float {
		scalar, suffix, bits = "float", "f", 32
	}
	number := func(x float64) string { return decimal(x, bits) + suffix }
	function := func(op formula.Op) string {
		if op == formula.Abs {
			op = "fabs"
		}
		return string(op) + suffix
	}
	return language{
		target: C, commentMark: "//", numbering: numbering{pairs: true},
		syntax: formula.Syntax{Number: number, Times: "*", Over: "/", Function: function, IfNegative: "(%s < 0 ? %s : %s)"},
		quote:  quoteC, table: nested(number, "{}"),
		functions: template.FuncMap{"real": func() string { return scalar }, "math": function},
	}.write(w, n)
}

// quoteC escapes question marks too, which could form trigraphs.
func quoteC(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
