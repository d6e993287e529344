package export

import (
	"io"
	"strconv"

	"github.com/newel-ml/newel/internal/model/formula"
)

func writePython(w io.Writer, n *network) error {
	number := func(x float64) string { return decimal(x, 64) }
	return language{
		target: Python, commentMark: "#",
		syntax: formula.Syntax{
			Number: number, Times: "*", Over: "/", IfNegative: "np.where(%s < 0, %s, %s)",
			Function: func(op formula.Op) string { return "np." + string(op) },
		},
		// Python reads every escape that Go writes for valid UTF-8.
		quote: strconv.QuoteToASCII, table: nested(number, "[]"),
	}.write(w, n)
}
