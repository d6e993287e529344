package export

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/formula"
)

func writeMATLAB(w io.Writer, n *network) error {
	return language{
		target: MATLAB, commentMark: "%", numbering: numbering{first: 1},
		syntax: formula.Syntax{
			Number: shortest, Times: ".*", Over: "./", IfNegative: "if_negative(%s, %s, %s)",
			Function: func(op formula.Op) string { return string(op) },
		},
		quote: quoteMATLAB, table: tableMATLAB,
	}.write(w, n)
}

// reservedInMATLAB reports whether a name is a keyword, or would hide a function that the file calls.
func reservedInMATLAB(name string) bool {
	const reserved = `break case catch classdef continue do else elseif end endfor endfunction endif endswitch endwhile for
		function global if otherwise parfor persistent return spmd switch try until unwind_protect while
		abs any asinh cell2mat cellfun complex conj cos double error exp eye find flipud floor full hypot if_negative imag iscell isempty
		ischar ismatrix ismember isnan isnumeric isreal isvector log max min nargin nargout native2unicode num2cell numel permute
		real repmat reshape sign sin size sparse sqrt strcmp struct sum tanh uint8 varargout warning zeros NaN`
	return slices.Contains(strings.Fields(reserved), name)
}

// quoteMATLAB spells anything but plain ASCII as bytes, as the language has no escapes and its files no fixed encoding.
func quoteMATLAB(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Sprintf("native2unicode(uint8(%d), 'UTF-8')", []byte(text))
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// tableMATLAB reverses a table's axes, as arrays there are in column-major order. A list is a row.
func tableMATLAB(t *table) string {
	number := shortest
	if t.Index {
		number = func(x float64) string { return integer(x + 1) }
	}
	list := "[" + strings.TrimSuffix(strings.Join(t.lines(number), " ...\n    "), ",") + "]"
	if len(t.Shape) == 1 {
		return list
	}
	shape := slices.Clone(t.Shape)
	slices.Reverse(shape)
	return fmt.Sprintf("reshape(%s, %d)", list, shape)
}
