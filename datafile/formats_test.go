package datafile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

// The scripts in testdata wrote these values in each format.
const (
	named   = "X_1=1.5 0.1 5 7; X_2=-2 4 1e-12 8 -> y=3 -1 0 100"
	unnamed = "col1=1.5 0.1 5 7; col2=-2 4 1e-12 8 -> col3=3 -1 0 100"
	samples = "(1+2i) (0.5-0.25i) (0-3i) (4+0i)"
	labels  = "z=" + samples + ` -> kind="oak" "élm" "oak" "ash"`
)

// examples shows the inputs and the targets of a small file.
func examples(t *testing.T, path string, roles dataset.Roles) (string, error) {
	t.Helper()
	e, err := intake.Assign(open(t, path), nil, roles)
	if err != nil {
		return "", err
	}
	for batch, err := range e.Scan(t.Context()) {
		if err != nil {
			return "", err
		}
		return strings.ReplaceAll(show(batch.Inputs)+" -> "+show(batch.Targets), "(-0", "(0"), nil
	}
	return "", nil
}

func TestFilesOfOtherPrograms(t *testing.T) {
	for want, names := range map[string][]string{
		named: {
			"numpy.txt", "records.npy", "arrays.npz", "transposed.npz", "scipy.mat", "octave_v6.mat", "octave_struct.mat", "pandas.csv",
			"pandas_european.csv.gz", "pandas.parquet", "r.csv", "r_european.csv", "r.txt",
		},
		unnamed: {"c_order.npy", "fortran_order.npy", "octave.txt"},
		labels:  {"scipy_labels.mat", "octave_labels.mat", "r_labels.csv"},
		"col1=" + samples + " -> col2=(3+0i) (-1+0i) (0+0i) (100+0i)": {"numpy_complex.csv", "octave_complex.csv"},
		"x=3 -1 0 100 -> Y_1=1.5 0.1 5 7; Y_2=-2 4 1e-12 8":           {"outputs.npz"},
	} {
		for _, name := range names {
			if got, err := examples(t, filepath.Join("testdata", name), dataset.Roles{}); got != want {
				t.Errorf("%s: error %v\n got %s\nwant %s", name, err, got, want)
			}
		}
	}
}

func TestTheDefaultTargetNeverMoves(t *testing.T) {
	_, err := examples(t, "testdata/pandas.xlsx", dataset.Roles{})
	wantError(t, err, `the last column, "day", is the default target, but it holds dates`)
	if got, err := examples(t, "testdata/pandas.xlsx", dataset.Roles{Targets: []string{"y"}}); got != named {
		t.Errorf("got %s and the error %v", got, err)
	}
}

func TestTypesOfValue(t *testing.T) {
	for name, want := range map[string]string{
		"complex.npy":  "col1=" + samples,
		"samples.cf32": "IQ=" + samples,
		"cells.xlsx":   `x=0.123456789 3 5 6; c="#1" "two lines" "a \"b\"" "c"; y=2 NaN NaN 7`,
		"types.npy": "f2=-3 0 100; >f4=-3 0 100; longdouble=-3 0 100; i1=-3 0 100; >i2=-3 0 100; i4=-3 0 100; u1=3 0 100; u2=3 0 100; u4=3 0 100; " +
			">u8=3 0 100; ?=1 0 1; c8=(-3+0i) (0+0i) (100+0i); >c16=(-3+0i) (0+0i) (100+0i); clongdouble=(-3+0i) (0+0i) (100+0i)",
		"types.parquet": `half=1.5 -2; single=0.5 NaN; unsigned=4e+09 1; decimal=-0.1 12.34; flag="True" "False"; kind="oak" ""; ` +
			`time="2024-02-28 00:00:00" "2024-02-29 00:00:00"; day="2024-02-28" "2024-02-29"; z.re=1 3; z.im=2 4`,
	} {
		if got := strings.ReplaceAll(show(load(t, filepath.Join("testdata", name)).Columns()), "(-0", "(0"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
	_, err := examples(t, "testdata/cells.xlsx", dataset.Roles{})
	wantError(t, err, `cells.xlsx, sheet "Sheet", row 4, column "y": the value is missing`)
}

func TestArraysOfSeveralLengths(t *testing.T) {
	_, err := examples(t, "testdata/splits.npz", dataset.Roles{})
	wantError(t, err, "X has 4 rows, but X_test has 3")
	got, err := examples(t, "testdata/splits.npz", dataset.Roles{Inputs: []string{"X"}, Targets: []string{"y"}})
	if got != named {
		t.Errorf("got %s and the error %v", got, err)
	}
}

func TestArrayThatIsLeftOut(t *testing.T) {
	_, err := examples(t, "testdata/octave_labels.mat", dataset.Roles{Targets: []string{"sparse_one"}})
	wantError(t, err, "sparse_one (sparse: save it with full())")
}

func npyFile(descr, shape string, values []byte) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s}\n", descr, shape)
	return slices.Concat([]byte(npyMagic+"\x01\x00"), []byte{byte(len(header)), 0}, []byte(header), values)
}

func TestRefusedFiles(t *testing.T) {
	hugeMAT := fixture(t, "scipy.mat")
	binary.LittleEndian.PutUint32(hugeMAT[160:], 1<<30) // the rows of X
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"a.npy", fixture(t, "objects.npy"), "Python objects"},
		{"a.npy", npyFile("<f8", "(4611686018427387904, 4)", make([]byte, 64)), "claims a shape"},
		{"a.npy", npyFile("|u1", "(2, 3, 4)", make([]byte, 24)), "more than two dimensions"},
		{"a.npy", npyFile("|u1", "(1, 20000)", make([]byte, 20000)), "limit of 16384"},
		{"a.npy", npyFile("<f8", "(0, 99999999999)", nil), "no rows"},
		{"a.npy", []byte("1,2\n"), "numpy.save"},
		{"a.mat", hugeMAT, "X: its header claims a shape"},
		{"a.mat", fixture(t, "version4.mat"), "save -v7"},
		{"a.mat", []byte("MATLAB 7.3 MAT-file"), "save -v7"},
		{"a.xls", []byte("\xd0\xcf\x11\xe0"), "save it as .xlsx"},
		{"a.cf32", make([]byte, 12), "not a whole number of cf32_le samples"},
		{"a.s2p", []byte("[Version] 2.0\n"), "no network data"},
		{"a.s1p", []byte("1 2 3\n"), "option line"},
		{"a.s1p", []byte("# GHz S XY\n"), `"XY" is not a Touchstone option`},
		{"a.s1p", []byte("#\n1 2 x\n"), `line 2: "x" is not a number`},
		{"a.s2p", []byte("#\n1 2 3\n2 2 3\n3 2 3\n"), "line 3: the numbers don't line up"},
		{"a.s2p", []byte("#\n1 2 3\n"), "cut short"},
	} {
		_, err := loadBytes(c.name, c.data)
		wantError(t, err, c.want)
	}
}

func TestFilesCutShort(t *testing.T) {
	for _, name := range []string{"c_order.npy", "arrays.npz", "scipy.mat", "octave_labels.mat", "pandas.parquet", "pandas.xlsx"} {
		data := fixture(t, name)
		_, err := loadBytes(name, data[:len(data)-9])
		wantError(t, err, "damaged or cut short")
	}
}

func TestLongArrays(t *testing.T) {
	const rows, width = 2*dataset.BlockRows + 5, 20
	var values []byte
	for i := range rows * width {
		values = binary.LittleEndian.AppendUint64(values, math.Float64bits(float64(i)))
	}
	byRow := npyFile("<f8", fmt.Sprintf("(%d, %d)", rows, width), values)
	for order, data := range [][]byte{byRow, bytes.Replace(byRow, []byte("False"), []byte("True "), 1)} {
		table, err := loadBytes("a.npy", data)
		must(t, err)
		for j, c := range table.Columns() {
			for i := range rows {
				if want := [2]int{i*width + j, j*rows + i}[order]; c.Re[i] != float64(want) {
					t.Fatalf("order %d: row %d of column %d is %v, want %d", order, i, j, c.Re[i], want)
				}
			}
		}
	}
}

func TestSigMF(t *testing.T) {
	data := save(t, "a.sigmf-data", []byte{9, 9, 0, 1, 0xff, 0xfe, 0, 3, 0, 4})
	meta := sigMFPath(data, "meta")
	must(t, os.WriteFile(meta, []byte(`{"global": {"core:datatype": "ci16_be"}, "captures": [{"core:header_bytes": 2}]}`), 0o600))
	for _, path := range []string{data, meta} {
		if got := show(load(t, path).Columns()); got != "IQ=(1-2i) (3+4i)" {
			t.Errorf("%s: got %s", path, got)
		}
	}
	must(t, os.WriteFile(meta, []byte(`{"global": {"core:datatype": "cf24_le"}}`), 0o600))
	_, err := Open(data, Options{})
	wantError(t, err, `"cf24_le" is not a SigMF core:datatype`)
}

func TestTouchstone(t *testing.T) {
	want := []complex128{1.1e9, 0.1i, 10, -1, -0.01i}
	for _, text := range []string{
		"! an amplifier\n# MHz S RI R 50\n1100 0 .1 10 0 -1 0 0 -.01 ! its gain is 20 dB\n1000 1.5 .3 40 .2\n",
		"#\r\n1.1 .1 90 10 0 1 180 .01 -90\r\n",
		"# db r 75 hz\n11E8 -20 90 20 0\n 0 180 -40 -90\n",
	} {
		table := load(t, save(t, "A.S2P", []byte(text)))
		for i, c := range table.Columns() {
			got := complex(c.Re[0], append(c.Im, 0)[0])
			if name := []string{"frequency", "S11", "S21", "S12", "S22"}[i]; c.Name != name || c.Len() != 1 || cmplx.Abs(got-want[i]) > 1e-14 {
				t.Errorf("%q: %s is %v, want %s to be %v", text, c.Name, got, name, want[i])
			}
		}
	}
	path := save(t, "a.s3p", []byte("# Hz RI\n1 11 0 12 0 13 0\n 21 0 22 0 23 0\n 31 0 32 0 33 0\n"))
	if got, err := examples(t, path, dataset.Roles{Targets: []string{"S23"}}); got != "frequency=1 -> S23=(23+0i)" {
		t.Errorf("got %s and the error %v", got, err)
	}
	if got, err := examples(t, path, dataset.Roles{}); !strings.HasPrefix(got, "frequency=1 -> S11=(11+0i); S12=(12+0i)") {
		t.Errorf("got %s and the error %v", got, err)
	}
}

func TestLongTouchstone(t *testing.T) {
	const rows = 3*dataset.BlockRows + 7
	text := []byte("! a 3\" line\n# kHz S RI\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d.5 %d -1 0 0 ! a remark\r\n\t0 0 0 %d\r\n", i, 2*i, 3*i)
	}
	f, err := openBytes("a.s2p", append(text, "1e9 1 oops"...), 3)
	must(t, err)
	i := 0
	for b, err := range f.Scan(t.Context(), f.Fields()) {
		if err != nil {
			wantError(t, err, fmt.Sprintf(`line %d: "oops"`, 2*rows+3))
			break
		}
		for row := range b.Rows {
			got := fmt.Sprint(b.Place(row), b.Columns[0].Re[row], b.Columns[1].Re[row], b.Columns[4].Im[row])
			if want := fmt.Sprint(fmt.Sprint("a.s2p, line ", 3+2*i), float64(1000*i+500), 2*i, 3*i); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			i++
		}
	}
	if i != 3*dataset.BlockRows {
		t.Errorf("read %d rows before the error", i)
	}
}

func TestStoredMemberIsChecked(t *testing.T) {
	data := fixture(t, "arrays.npz")
	at := bytes.Index(data, binary.LittleEndian.AppendUint64(nil, math.Float64bits(0.1)))
	data[at]++
	_, err := loadBytes("a.npz", data)
	wantError(t, err, "checksum error")
}

func TestAnOldNumPyHeaderIsLatin1(t *testing.T) {
	file := bytes.Replace(npyFile("<f8", "(1,)", nil), []byte("<f8"), []byte("\xb5 8"), 1)
	if header, _, err := npyHeader(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))); err != nil || !strings.Contains(header, "'µ 8'") {
		t.Errorf("got %q, %v", header, err)
	}
}
