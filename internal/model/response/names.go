// Package response is what is particular to a model of a frequency response:
// its ports, its poles and residues, and whether it is passive.
package response

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/newel-ml/newel/dataset"
)

// Suits reports whether some columns could be a frequency response: one real input, and complex targets.
func Suits(s dataset.Schema) bool {
	isOther := func(f dataset.Field) bool { return f.Kind != dataset.Complex }
	return len(s.Inputs) == 1 && s.Inputs[0].Kind == dataset.Real && !s.Inputs[0].Time && !slices.ContainsFunc(s.Targets, isOther)
}

var (
	frequencyName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[fw]$|fr[eé]q|omega|ω|rad(?:/|_|_per_| per )s`)
	})
	// A symbol in its own case may stand anywhere, and otherwise only apart from other letters.
	hertzName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(mHz|[kMGT]Hz)|(?i:(?:^|[^a-z]|freq|frequency|^f)([kmgt]?hz)(?:$|[^a-z]))`)
	})
	angularName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^w$|omega|ω|angular|(?:^|[^a-z])rad(?:s|ians)?(?:$|[^a-z])`)
	})
	ohmName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([mkKM])(?i:ohm|Ω)`) })
)

// IsFrequency reports whether a column's name says that it holds frequencies.
func IsFrequency(name string) bool {
	return frequencyName().MatchString(name) || hertzName().MatchString(name)
}

// Hertz returns the unit of a column of frequencies, in Hz, and its symbol. It is the one that the name gives, or else Hz.
func Hertz(name string) (hertz float64, symbol string) {
	if match := hertzName().FindStringSubmatch(name); match != nil {
		spelt := match[1] + match[2]
		if spelt == "mHz" {
			return 1e-3, spelt
		}
		prefix := strings.Replace(strings.ToUpper(spelt[:len(spelt)-2]), "K", "k", 1)
		return map[string]float64{"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}[prefix], prefix + "Hz"
	}
	if angularName().MatchString(name) {
		return 1 / (2 * math.Pi), "rad/s"
	}
	return 1, "Hz"
}

// Ohms returns the unit of a column of impedances. It is the one that the name gives, or else 1.
func Ohms(name string) float64 {
	if match := ohmName().FindStringSubmatch(name); match != nil {
		return map[string]float64{"m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6}[match[1]]
	}
	return 1
}

// An Entry is a place in a matrix of network parameters. Its ports count from 0.
type Entry struct{ To, From int }

// A Layout says which network parameter each target is.
type Layout struct {
	// Parameter is S, Y, Z, G or H.
	Parameter string
	Ports     int
	Entries   []Entry
}

var entryName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([SYZGH])[(\[]?(?:([1-9])([1-9])|([1-9][0-9]{0,3})[_,]([1-9][0-9]{0,3}))[)\]]?$`)
})

// LayoutOf reads names such as S21 or S10_2. It returns nil unless the targets are different entries of one matrix.
func LayoutOf(targets []dataset.Field) *Layout {
	l, seen := new(Layout), map[Entry]bool{}
	for _, target := range targets {
		match := entryName().FindStringSubmatch(target.Name)
		if match == nil {
			return nil
		}
		to, _ := strconv.Atoi(match[2] + match[4])
		from, _ := strconv.Atoi(match[3] + match[5])
		parameter, entry := strings.ToUpper(match[1]), Entry{to - 1, from - 1}
		if seen[entry] || l.Parameter != "" && l.Parameter != parameter {
			return nil
		}
		seen[entry] = true
		l.Parameter, l.Ports, l.Entries = parameter, max(l.Ports, to, from), append(l.Entries, entry)
	}
	return l
}

// IsWhole reports whether there is a layout, with every entry of its matrix.
func (l *Layout) IsWhole() bool { return l != nil && len(l.Entries) == l.Ports*l.Ports }

// IsScattering reports whether the targets are a whole matrix of S-parameters.
func (l *Layout) IsScattering() bool { return l.IsWhole() && l.Parameter == "S" }

// HasOneUnit reports whether there is a layout whose entries are all in the same unit, as those of G and H are not.
func (l *Layout) HasOneUnit() bool { return l != nil && l.Parameter != "G" && l.Parameter != "H" }

// Mirrors lists the pairs of targets that are equal in a reciprocal device.
func (l *Layout) Mirrors() (pairs [][2]int) {
	if !l.HasOneUnit() {
		return nil
	}
	places := map[Entry]int{}
	for k, entry := range l.Entries {
		if other, ok := places[Entry{entry.From, entry.To}]; ok {
			pairs = append(pairs, [2]int{other, k})
		}
		places[entry] = k
	}
	return pairs
}

// A Drive is what goes into a port. What comes out is the other wave, the current or the voltage.
type Drive int

// The drives.
const (
	Wave Drive = iota
	Voltage
	Current
)

// Drive returns that of a port.
func (l *Layout) Drive(port int) Drive {
	switch {
	case l.Parameter == "S":
		return Wave
	case l.Parameter == "Z", l.Parameter == "H" && port == 0, l.Parameter == "G" && port > 0:
		return Current
	}
	return Voltage
}

// Unit returns an entry's true value where its normalised one is 1, given the reference impedances.
func (l *Layout) Unit(entry Entry, ohms []float64) float64 {
	squared := func(port int) float64 {
		return map[Drive]float64{Wave: 1, Current: ohms[port], Voltage: 1 / ohms[port]}[l.Drive(port)]
	}
	return math.Sqrt(squared(entry.To) * squared(entry.From))
}
