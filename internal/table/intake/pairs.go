package intake

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
)

// partNames lists how the two parts of a complex column are marked in names.
var partNames = [][2]string{{"real", "imag"}, {"real", "imaginary"}, {"re", "im"}, {"i", "q"}}

// joinPairs replaces each two real columns such as I,Q or z_re,z_im with one
// complex field, in the place of the real part. It passes over those that keepApart picks.
func joinPairs(fields []dataset.Field, keepApart func(re, im string) bool) []dataset.Field {
	position := make(map[string]int, len(fields))
	taken := make(map[string]bool, len(fields))
	for i, f := range fields {
		taken[f.Name] = true
		if f.Kind == dataset.Real {
			position[f.Name] = i
		}
	}
	pairs := map[string]dataset.Field{} // by the name of either part
	for i, f := range fields {
		if f.Kind != dataset.Real || pairs[f.Name].Name != "" {
			continue
		}
		for _, p := range slices.Concat(partnersOf(f.Name), partnersOf(strings.TrimPrefix(f.Name, "%"))) {
			j, ok := position[p.imag]
			// A current I and a charge Q are no pair just for sharing a file.
			if !ok || pairs[p.imag].Name != "" || p.name == "IQ" && j != i+1 && j != i-1 {
				continue
			}
			if keepApart != nil && keepApart(f.Name, p.imag) {
				continue
			}
			for taken[p.name] {
				p.name += "_complex"
			}
			taken[p.name] = true
			pair := dataset.Field{Name: p.name, Kind: dataset.Complex, Pair: [2]string{f.Name, p.imag}}
			pairs[f.Name], pairs[p.imag] = pair, pair
			break
		}
	}
	var joined []dataset.Field
	for _, f := range fields {
		switch pair, ok := pairs[f.Name]; {
		case !ok:
			joined = append(joined, dataset.Field{Name: f.Name, Kind: f.Kind, Time: f.Time})
		case pair.Pair[0] == f.Name:
			joined = append(joined, pair)
		}
	}
	return joined
}

// negatedPart returns the field, if any, that would be a real column's imaginary part but for the minus sign in its name.
func negatedPart(re dataset.Field, fields map[string]dataset.Field) (_ dataset.Field, ok bool) {
	for _, p := range partnersOf(re.Name) {
		if negated, ok := fields["-"+p.imag]; ok && re.Kind == dataset.Real && negated.Kind == dataset.Real {
			return negated, true
		}
	}
	return dataset.Field{}, false
}

// A partner is the name that an imaginary part would have, and the pair's name.
type partner struct{ imag, name string }

// partnersOf lists the partners of each word in a name that marks a real part.
func partnersOf(name string) []partner {
	var partners []partner
	// Primes mark the parts of an impedance. On any other name they may be derivatives.
	if unit, ok := strings.CutPrefix(name, "Z'"); ok && !strings.HasPrefix(unit, "'") {
		partners = append(partners, partner{"Z''" + unit, "Z" + unit})
	}
	for _, span := range wordSpans(name) {
		for _, parts := range partNames {
			start := max(span[0], span[1]-len(parts[0])) // the mark may end a word, as in Zreal
			before, word, after := name[:start], name[start:span[1]], name[span[1]:]
			if !strings.EqualFold(word, parts[0]) || parts[0] == "i" && start > span[0] {
				continue
			}
			joined := before + "IQ" + after
			if parts[0] != "i" {
				joined = stem(before, after)
			}
			im := parts[1]
			if word == strings.ToUpper(word) {
				im = strings.ToUpper(im)
			} else if word != parts[0] {
				im = strings.ToUpper(im[:1]) + im[1:]
			}
			partners = append(partners, partner{before + im + after, joined})
		}
	}
	return partners
}

// stem names a pair by what surrounds the mark: z for z_re, Re(z) or real.
func stem(before, after string) string {
	const marks = " _.-:"
	if strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")") {
		before, after = before[:len(before)-1], after[1:]
	}
	name := strings.Trim(strings.TrimRight(before, marks)+after, marks)
	if before == "" && strings.HasPrefix(name, "(") {
		name = strings.Replace(name[1:], ")", "", 1)
	}
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) {
		return "z" + name
	}
	return name
}

// wordSpans finds the runs of letters in a name, and splits them at camelCase humps.
func wordSpans(name string) [][2]int {
	var spans [][2]int
	previous := ' '
	for i, r := range name {
		if unicode.IsLetter(r) {
			_, size := utf8.DecodeRuneInString(name[i:])
			next, _ := utf8.DecodeRuneInString(name[i+size:])
			hump := unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsLower(next))
			if hump || !unicode.IsLetter(previous) {
				spans = append(spans, [2]int{i, i})
			}
			spans[len(spans)-1][1] = i + size
		}
		previous = r
	}
	return spans
}

// parts returns the names of the source's columns that make up a field.
func parts(f dataset.Field) []string {
	if f.Pair[0] != "" {
		return f.Pair[:]
	}
	return []string{f.Name}
}
