package datafile

import (
	"fmt"
	"io"

	"github.com/newel-ml/newel/dataset"
)

// A touchstone is a file of network parameters, in version 1 or 2 of that format.
type touchstone struct {
	name        string
	data        *io.SectionReader
	lines       int // above the data
	threads     int
	ports       int
	frequencies int    // as the file states them, or 0
	hertz       int    // the power of ten of the frequency unit
	parameter   string // S, Y, Z, G or H
	form        string // RI, MA or DB
	triangle    string // LOWER or UPPER if that is all of a symmetric matrix that is stored
	byRows      bool   // whether a two-port goes 11, 12, 21, 22, as all other sizes do
	modes       string
	isSecond    bool // version
	// ohms is the option line's reference impedance, and portOhms has any that replace it.
	ohms     float64
	portOhms []float64
	// pairs has, for each parameter's field, its place among the stored pairs of a frequency.
	pairs  []int
	stored int
}

// readTouchstone takes the ports from the file's name, unless the file gives them.
func (f *File) readTouchstone(data *io.SectionReader, ports int) error {
	t := &touchstone{name: f.name, data: data, threads: f.options.Threads, ports: ports}
	if err := t.readHeader(); err != nil {
		return err
	}
	if t.ports == 0 {
		return f.errorf("the number of ports is not given; add [Number of Ports], or end the name as in .s2p")
	} else if 1+t.ports*t.ports > maxColumns {
		return f.tooWide(1 + t.ports*t.ports)
	}
	f.hints.Reference = t.reference()
	if f.hints.Reference == nil {
		f.notef("it lacks a reference impedance above 0 for each port, so a circuit or a Touchstone file from its model will assume %d ohms", dataset.UsualOhms)
	}
	if t.modes != "" {
		f.notef("its parameters are mixed-mode, and their ports are numbered in the order %s", t.modes)
	}
	fields, place := []dataset.Field{{Name: "frequency", Kind: dataset.Real}}, map[[2]int]int{}
	for i := range t.ports * t.ports {
		to, from := i/t.ports+1, i%t.ports+1
		if t.ports == 2 && !t.byRows && t.triangle != "LOWER" && t.triangle != "UPPER" {
			to, from = from, to
		}
		if t.triangle == "LOWER" && from > to || t.triangle == "UPPER" && from < to {
			continue
		}
		if _, known := place[[2]int{from, to}]; !known {
			place[[2]int{from, to}] = t.stored
		}
		place[[2]int{to, from}] = t.stored
		t.stored++
	}
	// The columns are in version 1's order, so that both versions give one model.
	for i := range t.ports * t.ports {
		to, from := i/t.ports+1, i%t.ports+1
		if t.ports == 2 {
			to, from = from, to
		}
		name := fmt.Sprintf("%s%d%d", t.parameter, to, from)
		if t.ports > 9 {
			name = fmt.Sprintf("%s%d_%d", t.parameter, to, from)
		}
		fields, t.pairs = append(fields, dataset.Field{Name: name, Kind: dataset.Complex}), append(t.pairs, place[[2]int{to, from}])
		f.hints.Targets = append(f.hints.Targets, name)
	}
	f.hints.Inputs = []string{"frequency"}
	return f.setColumns(fields, t)
}

func (t *touchstone) place(line int) string { return fmt.Sprintf("%s, line %d", t.name, line+1) }

func (t *touchstone) cutter() *cutter {
	return &cutter{delimiter: '\n', data: t.data, size: chunkBytes}
}
