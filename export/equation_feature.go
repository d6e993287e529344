package export

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/spec"
)

// feature returns one as a multiple of a single thing, such as a column or its logarithm, plus a constant.
func (e *equation) feature(number int) affine {
	f := e.Features[number-1]
	name, domain := spellName(e.Schema.Inputs[f.Column].Name), e.Inputs[f.Column]
	u := e.part(number, name).plus(-complex(f.Center[0], f.Center[1])).times(complex(1/f.Scale, 0))
	if warp := f.Warp; warp != nil {
		switch transform := describe.TransformOf(f, domain); {
		case transform == describe.Log:
			u = single("log(" + name + ")").plus(complex(math.Log(2/f.Scale), 0))
		case transform == describe.Sqrt && domain.Low[0] > 0:
			u = single("sqrt(" + name + ")").times(complex(math.Sqrt(2/f.Scale), 0))
		case warp.Power == 0:
			u = single("asinh(" + u.spell(" ") + ")")
		default:
			u = single("exp(" + figure(warp.Power) + " * asinh(" + u.spell(" ") + "))")
		}
		u = u.plus(complex(-warp.Center, 0)).times(complex(1/warp.Scale, 0))
	}
	if knots := f.Knots; knots != nil {
		u = single(e.define("u", number, fmt.Sprintf("interp(%s, [%s], [%s])", u.spell(" "), figures(knots.From), figures(knots.To))))
	}
	return u
}

// part returns what a feature takes from its column, in a row that lacks no number and has no unseen level.
func (e *equation) part(number int, name string) affine {
	f := e.Features[number-1]
	switch levels := e.Inputs[f.Column].Levels; {
	case f.Part == spec.Whole && isDistant(e.Inputs[f.Column]):
		origin := complex(roundFor(e.Inputs[f.Column].Low[0], e.Inputs[f.Column].High[0]-e.Inputs[f.Column].Low[0]), 0)
		return single("(" + single(name).plus(-origin).spell(" ") + ")").plus(origin)
	case f.Part == spec.Whole:
		return single(name)
	case f.Part == spec.Re:
		return single("real(" + name + ")")
	case f.Part == spec.Im:
		return single("imag(" + name + ")")
	case f.Part == spec.Level:
		return single(fmt.Sprintf("(%s == %q)", name, levels[f.Level]))
	case f.Part == spec.Number:
		entries := make([]string, len(levels))
		for i, level := range levels {
			value := float64(i)
			if f.Values != nil {
				value = f.Values[i]
			}
			entries[i] = fmt.Sprintf("%q: %s", level, figure(value))
		}
		return single(e.define("v", number, fmt.Sprintf("{%s}[%s]", strings.Join(entries, ", "), name)))
	}
	return affine{}
}

// isDistant reports whether a column lies so far from 0 for its width, as a time does, that folding its offset in would lose digits.
func isDistant(d spec.Domain) bool { return math.Abs(d.Low[0]) > 1000*(d.High[0]-d.Low[0]) }

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*$`) })

// spellName puts a name in backquotes, with its control characters escaped, unless it is one word.
func spellName(name string) string {
	if plainName().MatchString(name) {
		return name
	}
	quoted := strconv.Quote(name)
	return "`" + strings.ReplaceAll(quoted[1:len(quoted)-1], "`", `\x60`) + "`"
}

func figures(values []float64) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = figure(value)
	}
	return strings.Join(texts, ", ")
}
