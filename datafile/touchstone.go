package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// A touchstone is a file of network parameters, in version 1 of that format.
type touchstone struct {
	name      string
	data      *io.SectionReader
	threads   int
	ports     int
	fields    []dataset.Field
	hertz     int    // the power of ten of the frequency unit
	parameter string // S, Y, Z, G or H
	form      string // RI, MA or DB
}

func (f *File) readTouchstone(data *io.SectionReader, ports int) error {
	if 1+ports*ports > maxColumns {
		return f.tooWide(1 + ports*ports)
	}
	t := &touchstone{name: f.name, data: data, threads: f.options.Threads, ports: ports, hertz: 9, parameter: "S", form: "MA"}
	if err := t.findOptions(); err != nil {
		return err
	}
	t.fields = []dataset.Field{{Name: "frequency", Kind: dataset.Real}}
	for i := range ports * ports {
		to, from := i/ports+1, i%ports+1
		if ports == 2 { // alone of all sizes, it goes 11, 21, 12, 22
			to, from = from, to
		}
		name := fmt.Sprintf("%s%d%d", t.parameter, to, from)
		if ports > 9 {
			name = fmt.Sprintf("%s%d_%d", t.parameter, to, from)
		}
		t.fields = append(t.fields, dataset.Field{Name: name, Kind: dataset.Complex})
		f.hints.Targets = append(f.hints.Targets, name)
	}
	f.hints.Inputs = []string{"frequency"}
	return f.setColumns(t.fields, t)
}

func (t *touchstone) place(line int) string { return fmt.Sprintf("%s, line %d", t.name, line+1) }

func (t *touchstone) cutter() *cutter {
	return &cutter{dialect: dialect{delimiter: '\n'}, data: t.data, size: chunkBytes}
}

// findOptions reads the first line that is more than a comment.
func (t *touchstone) findOptions() error {
	var s splitter
	var buffer []byte
	for text, more, problem := t.cutter(), true, ""; more; s.pos = 0 {
		if s.data, more, problem = text.next(&buffer); problem != "" {
			return errors.New(t.place(s.lines) + problem)
		}
		for s.pos < len(s.data) {
			number := s.lines
			line, _, _ := bytes.Cut(s.skipLine(), []byte("!"))
			if line = bytes.TrimSpace(line); len(line) == 0 {
				continue
			}
			if err := t.readOptions(line); err != nil {
				return fmt.Errorf("%s: %w", t.place(number), err)
			}
			return nil
		}
	}
	return nil
}

// readOptions reads the option line, such as "# GHz S MA R 50".
func (t *touchstone) readOptions(text []byte) error {
	if text[0] == '[' {
		return errors.New("version 2 of Touchstone is not read; save the file as version 1")
	} else if text[0] != '#' {
		return errors.New(`the option line must come before the data; add one, such as "# GHz S MA R 50"`)
	}
	units := map[string]int{"HZ": 0, "KHZ": 3, "MHZ": 6, "GHZ": 9, "THZ": 12}
	for _, word := range strings.Fields(strings.ToUpper(string(text[1:]))) {
		switch power, isUnit := units[word]; {
		case isUnit:
			t.hertz = power
		case word == "RI", word == "MA", word == "DB":
			t.form = word
		case len(word) == 1 && strings.ContainsAny(word, "SYZGH"):
			t.parameter = word
		case word != "R" && !holdsNumber([]byte(word)):
			return fmt.Errorf("%s is not a Touchstone option, such as GHz, S or RI", quote([]byte(word)))
		}
	}
	return nil
}
