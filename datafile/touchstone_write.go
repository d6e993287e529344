package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// IsTouchstone reports whether a path has the extension of a Touchstone file, such as .s2p or .ts.
func IsTouchstone(path string) bool { return formatByName(strings.ToLower(path)) == formatTouchstone }

// A touchstoneEncoder keeps the rows until the end, since version 2 starts with their number.
type touchstoneEncoder struct {
	w         io.Writer
	layout    *response.Layout
	reference *dataset.Reference
	isSecond  bool // version
	hertz     float64
	// order lists the parameters' columns as the format has them, and gains has the factor on each column.
	order []int
	gains []float64

	text []byte
	rows int
	last float64
}

// NewTouchstoneWriter writes a frequency and then every entry of a matrix of network parameters, named as S21 is.
// A nil reference is 50 ohms. The file is of version 1 unless its extension is .ts, or the reference needs version 2.
func NewTouchstoneWriter(w io.Writer, path string, fields []dataset.Field, reference *dataset.Reference) (*Writer, error) {
	e, err := newTouchstoneEncoder(w, strings.ToLower(path), fields, reference)
	if err != nil {
		return nil, fmt.Errorf("can't write %s: %w", path, err)
	}
	return &Writer{fields: slices.Clone(fields), encoder: e}, nil
}

func newTouchstoneEncoder(w io.Writer, name string, fields []dataset.Field, reference *dataset.Reference) (*touchstoneEncoder, error) {
	if len(fields) < 2 || !response.Suits(dataset.Schema{Inputs: fields[:1], Targets: fields[1:]}) || !response.LayoutOf(fields[1:]).IsWhole() {
		return nil, errors.New("a Touchstone file holds a frequency and a whole matrix of parameters, such as S11, S21, S12 and S22, and nothing else; use .csv")
	}
	layout, extension := response.LayoutOf(fields[1:]), filepath.Ext(name)
	own := fmt.Sprintf("%dp", layout.Ports)
	if !slices.Contains([]string{".ts", ".s" + own, "." + strings.ToLower(layout.Parameter) + own}, extension) {
		return nil, fmt.Errorf("these are the %s-parameters of a %d-port, so end the name with .s%s or .ts", layout.Parameter, layout.Ports, own)
	}
	e := &touchstoneEncoder{w: w, layout: layout, reference: reference.Or(layout.Ports), order: network.Span(0, len(layout.Entries)), last: -1}
	e.isSecond = extension == ".ts" || !e.reference.IsUniform() || e.reference.Modes != ""
	e.hertz, _ = response.Hertz(fields[0].Name)
	slices.SortFunc(e.order, func(j, k int) int {
		a, b := layout.Entries[j], layout.Entries[k]
		if layout.Ports == 2 {
			return cmp.Or(a.From-b.From, a.To-b.To)
		}
		return cmp.Or(a.To-b.To, a.From-b.From)
	})
	for _, entry := range layout.Entries {
		gain := 1.0
		if e.reference.Normalised && e.isSecond {
			gain = layout.Unit(entry, e.reference.Ohms)
		} else if !e.reference.Normalised && !e.isSecond {
			gain = 1 / layout.Unit(entry, e.reference.Ohms)
		}
		e.gains = append(e.gains, gain)
	}
	return e, nil
}

func (e *touchstoneEncoder) write(columns []dataset.Column, _ int, _ *parallel.Pool) error {
	const pairsPerLine = 4
	for row, frequency := range columns[0].Re {
		e.rows++
		hertz := e.hertz * frequency
		if !(hertz > e.last && hertz >= 0) || math.IsInf(hertz, 1) {
			return fmt.Errorf("row %d has the frequency %g, but those of a Touchstone file must rise, from 0 or more; sort the rows, or use .csv", e.rows, frequency)
		}
		e.last, e.text = hertz, appendReal(e.text, hertz)
		for i, k := range e.order {
			if ports := e.layout.Ports; i > 0 && ports > 2 && i%ports%pairsPerLine == 0 {
				e.text = append(e.text, "\n "...)
			}
			for _, part := range [][]float64{columns[1+k].Re, columns[1+k].Im} {
				if !network.Finite(part[row]) {
					return fmt.Errorf("%s is not finite at the frequency %g, which a Touchstone file cannot hold", columns[1+k].Name, frequency)
				}
				e.text = appendReal(append(e.text, ' '), e.gains[k]*part[row])
			}
		}
		e.text = append(e.text, '\n')
	}
	return nil
}

func (e *touchstoneEncoder) finish() error {
	lines, end := []string{fmt.Sprintf("# Hz %s RI R %v", e.layout.Parameter, e.reference.Ohms[0])}, ""
	if e.isSecond {
		lines, end = []string{"[Version] 2.0", lines[0], fmt.Sprint("[Number of Ports] ", e.layout.Ports)}, "[End]\n"
		if e.layout.Ports == 2 {
			lines = append(lines, "[Two-Port Data Order] 21_12")
		}
		lines = append(lines, fmt.Sprint("[Number of Frequencies] ", e.rows), "[Reference] "+strings.Trim(fmt.Sprint(e.reference.Ohms[:e.layout.Ports]), "[]"))
		if modes := strings.Fields(e.reference.Modes); len(modes) > 0 {
			lines = append(lines, "[Mixed-Mode Order] "+strings.Join(modes, " "))
		}
		lines = append(lines, "[Network Data]")
	}
	_, err := fmt.Fprintf(e.w, "%s\n%s%s", strings.Join(lines, "\n"), e.text, end)
	return err
}
