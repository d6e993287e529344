package datafile

import (
	"testing"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

// readAll takes a file as far as a fit would. It may fail, but it must not panic or hang.
func readAll(t *testing.T, f *File) {
	defer func() { must(t, f.Close()) }()
	if table, err := dataset.Load(t.Context(), f); err == nil && len(table.Fields()) != len(f.Fields()) {
		t.Fatal("columns were lost")
	}
	e, err := intake.Assign(f, nil, dataset.Roles{DropMissing: true})
	if err != nil {
		return
	}
	for batch, err := range e.Scan(t.Context()) {
		if err == nil && batch.Place(batch.Rows-1) == "" {
			t.Fatal("a row has no place")
		}
	}
	if _, err := intake.Match(f, nil, e.Schema(), intake.MatchOptions{Targets: true}); err != nil {
		t.Fatalf("the file does not match its own schema: %v", err)
	}
}

func fuzzFormat(f *testing.F, name string, fixtures ...string) {
	for _, seed := range fixtures {
		f.Add(fixture(f, seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := openBytes(name, data, 1); err == nil {
			readAll(t, file)
		}
	})
}

func FuzzText(f *testing.F) {
	for _, c := range textCases {
		f.Add([]byte(c.text))
	}
	fuzzFormat(f, "a.csv", "pandas_european.csv.gz")
}

func FuzzFastPathAgrees(f *testing.F) {
	for _, c := range textCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // the padding is no line ends in UTF-16
		}
		slow, err := loadBytes("a.csv", []byte(text+"\n"))
		fast, fastErr := loadBytes("a.csv", []byte(text+padding))
		if (err == nil) != (fastErr == nil) {
			t.Fatalf("got the errors %v and %v", err, fastErr)
		}
		if err == nil && show(slow.Columns()) != show(fast.Columns()) {
			t.Fatalf("read both %s and %s", show(slow.Columns()), show(fast.Columns()))
		}
	})
}

func FuzzNumPy(f *testing.F) {
	fuzzFormat(f, "a.npy", "c_order.npy", "fortran_order.npy", "complex.npy", "types.npy", "records.npy", "subarrays.npy", "arrays.npz", "transposed.npz")
}

func FuzzMAT(f *testing.F) {
	fuzzFormat(f, "a.mat", "scipy.mat", "scipy_labels.mat", "octave_v6.mat", "octave_labels.mat", "octave_struct.mat", "octave_all_v6.mat")
}

func FuzzTouchstone(f *testing.F) {
	f.Add([]byte("! note\n# MHz S DB R 50\n1 2 3 4 5 6 7 8 9\n2e1 2 3 4 5\n6 7 8 9\n1 2 3 4 5\n"))
	f.Add([]byte("[Version] 2.0\n# Hz RI\n[Number of Ports] 2\n[Matrix Format] Lower\n[Reference] 50\n50\n[Network Data]\n1 2 3 4 5 6 7\n[End]\n"))
	fuzzFormat(f, "a.s2p")
}

func FuzzSigMF(f *testing.F) {
	f.Add([]byte(`{"global": {"core:datatype": "ci16_le", "core:num_channels": 2, "core:trailing_bytes": 4}, "captures": [{"core:header_bytes": 4}]}`), make([]byte, 24))
	f.Fuzz(func(t *testing.T, metadata, data []byte) {
		file := new(File)
		if meta, err := file.parseSigMF(metadata); err == nil && file.readSamples(inMemory(data), meta) == nil {
			readAll(t, file)
		}
	})
}

func FuzzArchive(f *testing.F) {
	f.Add(tarOf(f, "a/a.sigmf-meta", `{"global": {"core:datatype": "cu8"}}`, "a/a.sigmf-data", "1234"))
	fuzzFormat(f, "a.sigmf")
}

// The libraries parse these two, so their targets mostly test the guards around them.

func FuzzParquet(f *testing.F) {
	fuzzFormat(f, "a.parquet", "pandas.parquet", "types.parquet", "range_index.parquet")
}

func FuzzWorkbook(f *testing.F) { fuzzFormat(f, "a.xlsx", "cells.xlsx", "formulas.xlsx") }
