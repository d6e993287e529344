package datafile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
)

// parameters has two frequencies of a matrix, listed by columns. The entry to port i from port j is 10i + j, and then j times that.
func parameters(letter string, ports int) []dataset.Column {
	columns := []dataset.Column{dataset.Reals("f (MHz)", []float64{0, 1.5})}
	for k := range ports * ports {
		number := 10*(1+k%ports) + 1 + k/ports
		columns = append(columns, dataset.Complexes(fmt.Sprint(letter, number), []complex128{complex(float64(number), 0), complex(0, float64(number))}))
	}
	return columns
}

func touchstoneOf(path string, columns []dataset.Column, reference *dataset.Reference) (string, error) {
	var text bytes.Buffer
	var fields []dataset.Field
	for _, c := range columns {
		fields = append(fields, c.Field)
	}
	w, err := datafile.NewTouchstoneWriter(&text, path, fields, reference)
	if err == nil {
		err = w.Write(columns)
	}
	if err == nil {
		err = w.Close()
	}
	return text.String(), err
}

func TestTouchstoneIsWrittenAsItsStandardLaysItOut(t *testing.T) {
	for _, c := range []struct {
		path, letter string
		ports        int
		reference    *dataset.Reference
		want         string
	}{
		{"a.s2p", "S", 2, &dataset.Reference{Ohms: []float64{75, 75}}, "# Hz S RI R 75\n0 11 0 21 0 12 0 22 0\n1500000 0 11 0 21 0 12 0 22\n"},
		{"a.S5P", "S", 5, nil, "# Hz S RI R 50\n0 11 0 12 0 13 0 14 0\n  15 0\n  21 0 22 0"},
		{"a.z1p", "Z", 1, &dataset.Reference{Ohms: []float64{2}}, "# Hz Z RI R 2\n0 5.5 0\n"},
		{"a.ts", "Y", 1, &dataset.Reference{Ohms: []float64{2}, Normalised: true}, "[Network Data]\n0 5.5 0\n1500000 0 5.5\n[End]\n"},
		{"a.s2p", "S", 2, &dataset.Reference{Ohms: []float64{50, 75}}, "[Two-Port Data Order] 21_12\n[Number of Frequencies] 2\n[Reference] 50 75\n"},
	} {
		if text, err := touchstoneOf(c.path, parameters(c.letter, c.ports), c.reference); err != nil || !strings.Contains(text, c.want) {
			t.Errorf("%s lacks %q:\n%s%v", c.path, c.want, text, err)
		}
	}
}

func TestAReferenceIsReadBack(t *testing.T) {
	for _, want := range []*dataset.Reference{{Ohms: []float64{75, 75}}, {Ohms: []float64{1.5, 2e3}}, {Ohms: []float64{50, 50}, Modes: "D1,2 C1,2"}} {
		path := filepath.Join(t.TempDir(), "a.s2p")
		text, err := touchstoneOf(path, parameters("S", 2), want)
		text = strings.NewReplacer("1.5 2000", "1.5\n2000", " C1,2", "\nC1,2").Replace(text) // both lists may run on
		if err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal(err)
		}
		file, err := datafile.Open(path, datafile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, file.Hints().Reference); file.Close() != nil || diff != "" {
			t.Error(diff)
		}
	}
}

func TestParametersThatWereNotRenormalisedAreReadWithANote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.s1p")
	if err := os.WriteFile(path, []byte("# GHz S MA R 0\n1 0.5 90\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := datafile.Open(path, datafile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if hints := file.Hints(); file.Close() != nil || hints.Reference != nil || len(hints.Notes) != 1 {
		t.Errorf("got %+v", hints)
	}
}

func TestWhatTouchstoneCannotHoldIsRefused(t *testing.T) {
	falling := parameters("S", 2)
	falling[0].Re[0] = 2
	for want, columns := range map[string][]dataset.Column{"must rise": falling, "a whole matrix": parameters("S", 2)[:3], "with .s3p": parameters("S", 3)} {
		if _, err := touchstoneOf("a.s2p", columns, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
