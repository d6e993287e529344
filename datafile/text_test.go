package datafile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/newel-ml/newel/dataset"
)

const (
	plain      = "x=1.5 3 5; y=-2 4.25 6"
	headerless = "col1=1.5 3 5; col2=-2 4.25 6"
)

// padding moves a short text's numbers away from its end, and so onto the fast path.
var padding = strings.Repeat("\n", len(window{})+1)

var textCases = []struct{ name, text, want string }{
	{"comma", "x,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"no last line end", "x,y\n1.5,-2\n3,4.25\n5,6", plain},
	{"line ends of every kind", "x,y\r\n1.5,-2\r3,4.25\r\r\n5,6\n\x1a", plain},
	{"byte-order mark", "\uFEFFx,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"semicolons", "x;y\n1.5;-2\n3;4.25\n5;6\n", plain},
	{"decimal commas", "x;y\n1,5;-2\n3;4,25\n5;6\n", plain},
	{"decimal commas and tabs", "x\ty\n1,5\t-2\n3\t4,25\n5\t6\n", plain},
	{"decimal commas and spaces", "x y\n1,5 -2,0\n3,0 4,25\n5,0 6,0\n", plain},
	{"decimal commas in quotes", "x,y\n\"1,5\",-2\n3,\"4,25\"\n5,6\n", plain},
	{"bars", "x|y\n1.5|-2\n3|4.25\n5|6\n", plain},
	{"aligned", "    x      y\n  1.5  -2.00 \n  3.0\t 4.25\n  5.0   6.00\n", plain},
	{"aligned, with spaces in names", "Run of the third day\nt (s) U (V)\n1 2\n3 4\n5 6\n", "t (s)=1 3 5; U (V)=2 4 6"},
	{"aligned, with wide gaps", "air flow   fan speed\n1   2\n3   4\n", "air flow=1 3; fan speed=2 4"},
	{"padded", "x , y\n1.5, -2\n 3 ,\t4.25\n5, 6 \n", plain},
	{"all quoted", "\"x\",\"y\"\n\"1.5\",\"-2\"\n\"3\", \"4.25\"\n\"5\",\"6\"\n", plain},
	{"exponents", "x,y\n+15E-1,−2\n.3D+01,425e-2\n5.,6\n", plain},
	{"trailing delimiters", "x,y,\n1.5,-2,\n3,4.25,\n5,6,\n", plain},
	{"trailing delimiters in rows alone", "x,y\n1.5,-2,\n3,4.25,\n5,6,\n", plain},
	{"trailing delimiter in the header alone", "x,y,\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"offset", ",,\n,x,y\n,1.5,-2\n,3,4.25\n,5,6\n", plain},
	{"empty rows", "\nx,y\n\n1.5,-2\n,\n3,4.25\n  \n5,6\n\"\",\"\"\n", plain},
	{"comments", "# 5\" pipe, run 2\nx,y\n1.5,-2\n% pause\n#9\n3,4.25\n5,6\n", plain},
	{"title", "Trial 7\n\nx,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"padded title", "Trial 7,\nx,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"instrument's preamble", "Model,DSO 9\nRate,1000\nPoints,3\nx,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"separator hint", "sep=;\nx;y\n1,5;-2\n3;4,25\n5;6\n", plain},
	{"units", "x,y\nms,[m/s]\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"ruled header", "x    y\n---  ---\n1.5  -2\n3    4.25\n5    6\n", plain},
	{"group names", "Values,Values\nx,y\n1.5,-2\n3,4.25\n5,6\n", plain},
	{"header in a comment", "# x y\n1.5 -2\n3 4.25\n5 6\n", plain},
	{"totals", "x,y\n1.5,-2\n3,4.25\n5,6\nTotal,8.25\n", plain},
	{"totals under text", "c,y\na,1\nb,2\nTotal,3\nMean,1.5\n", `c="a" "b"; y=1 2`},
	{"a category named total", "c,y\ntotal,1\nb,2\ntotal,3\n", `c="total" "b" "total"; y=1 2 3`},
	{"no header", "1.5,-2\n3,4.25\n5,6\n", headerless},
	{"title and no header", "Trial seven\n1.5,-2\n3,4.25\n5,6\n", headerless},
	{"one row", "1,2,3\n", "col1=1; col2=2; col3=3"},
	{"one row and a header", "x y\n1 2\n", "x=1; y=2"},
	{"header alone", "x,y\n", "x=; y="},
	{"pandas' index", ",x\n0,1.5\n1,3\n", "col1=0 1; x=1.5 3"},
	{"R's row names", "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 3 4.25\n\"3\" 5 6\n", "col1=1 2 3; " + plain},
	{"pandas' numbered header", "0,1\n1.5,-2.0\n0.5,4.25\n5.0,6.0\n", "0=1.5 0.5 5; 1=-2 4.25 6"},
	{"data that starts with 0,1", "0,1\n0.5,1.6\n1.5,4.4\n", "col1=0 0.5 1.5; col2=1 1.6 4.4"},
	{"truth table", "0,1\n1,0\n1,1\n0,0\n", "col1=0 1 1 0; col2=1 0 1 0"},
	{"wavelengths as names", "400,410,420,fat\n.1,.2,.3,9\n.3,.2,.1,8\n", "400=0.1 0.3; 410=0.2 0.2; 420=0.3 0.1; fat=9 8"},
	{"repeated names", "x,x,x\n1,2,3\n", "x=1; x.1=2; x.2=3"},
	{"a name that starts with #", "#,x\n1,5\n2,6\n", "#=1 2; x=5 6"},
	{"one column", "x\n1.5\n\"\"\n3\n", "x=1.5 NaN 3"},
	{"one column of decimal commas", "x\n1,5\n3,25\n7,5\n", "x=1.5 3.25 7.5"},
	{"one column of labels", "kind\nred oak\nwhite oak\nred oak\n", `kind="red oak" "white oak" "red oak"`},
	{"labels and no header", "cat\ndog\ncat\n", `col1="cat" "dog" "cat"`},
	{"text and no header", "red,1\nblue,2\n", `col1="red" "blue"; col2=1 2`},
	{"text with delimiters", "c,y\n\"a, \"\"b\"\"\",1\n\"two\nlines\",2\n5\" pipe; 1 m,3\n", `c="a, \"b\"" "two\nlines" "5\" pipe; 1 m"; y=1 2 3`},
	{"text with spaces and numbers", "c,d,y\nRoom 1 A,Floor 2 B,3\nRoom 2 A,Floor 3 B,4\n", `c="Room 1 A" "Room 2 A"; d="Floor 2 B" "Floor 3 B"; y=3 4`},
	{"text that looks the same", "c,y\ncaf\u00e9 noir,1\ncafe\u0301\u00a0noir,2\n", `c="café noir" "café noir"; y=1 2`},
	{"text that starts with #", "c,y\n#1,1\nb,2\n# note\n#1,3\n", `c="#1" "b" "#1"; y=1 2 3`},
	{"missing", "x,c,y\n#N/A,a,1\n2,NA,NaN\n,b,?\n4,,5\n", `x=NaN 2 NaN 4; c="a" "" "b" ""; y=1 NaN NaN 5`},
	{"missing in the first row", "x,y\n,NA\n1,2\n3,4\n", "x=NaN 1 3; y=NaN 2 4"},
	{"missing in the first row, without a header", "NA,NA\n1,2\n3,4\n", "col1=NaN 1 3; col2=NaN 2 4"},
	{"thousands", "x,y\n\"1,234.5\",\"1,200\"\n\"2,000\",7\n", "x=1234.5 2000; y=1200 7"},
	{"thousands with points", "x;y\n1.234,5;1.200\n2\u00a0000,25;7\n", "x=1234.5 2000.25; y=1200 7"},
	{"three decimals", "x;y\n1,234;5,125\n2,500;7,000\n", "x=1.234 2.5; y=5.125 7"},
	{"complex", "z,w\n(1+2j),1+-2j\n1e-3-2.5e+1i,3\n1 + 2im,-4j\n", "z=(1+2i) (0.001-25i) (1+2i); w=(1-2i) (3+0i) (0-4i)"},
	{"complex and aligned", " 1.0 + 2.0i   3.0 - 4.0i\n-5.0 - 6.0i  -7.0 + 8.0i\n", "col1=(1+2i) (-5-6i); col2=(3-4i) (-7+8i)"},
	{"complex and tabs", "1.0 + 2.0im\t3\n5.0 - 6.0im\t7\n", "col1=(1+2i) (5-6i); col2=3 7"},
	{"complex with decimal commas", "z;x\n1,5+2,5i;1\n3-0,5i;2\n", "z=(1.5+2.5i) (3-0.5i); x=1 2"},
}

func TestTextAsItIsSaved(t *testing.T) {
	for _, c := range textCases {
		for _, text := range []string{c.text, c.text + padding} {
			table, err := loadBytes("a.csv", []byte(text))
			if err != nil {
				t.Errorf("%s: %v", c.name, err)
			} else if got := show(table.Columns()); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
			}
		}
	}
}

func TestBadText(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "a.csv: the file is empty"},
		{"\n# nothing\n", "a.csv: the file has no rows"},
		{"x,y\n1,2\n\n3,4o\n5,6\n", `a.csv, line 4, column "y": "4o" is not a number`},
		{"x,y\n1,oops\n3,4\n5,6\n", `line 2, column "y": "oops" is not a number`},
		{"x,y\n1,2\n3,oops\n", `line 3, column "y": "oops" is not a number`},
		{"x,y\nabc,def\n3,4\n5,6\n", `line 2, column "x": "abc" is not a number`},
		{"c,y\nred,oops\nblue,4\nred,6\n", `line 2, column "y": "oops" is not a number`},
		{"1,2x\n3,4\n5,6\n", `line 1, column "col2": "2x" is not a number`},
		{"oops,2\n3,4\n5,6\n", `line 1, column "col1": "oops" is not a number`},
		{"x,y\n1,(2.5)\n3,4\n5,6\n", `"(2.5)" is not a number`},
		{"x,y\n1,0x10\n3,4\n5,6\n", `"0x10" is not a number`},
		{"x,y\n1,2\n3\n5,6\n", `line 3: the row, which starts with "3", has 1 of the table's 2 cells`},
		{"x,y\n1,2\n3\n", `line 3: the row, which starts with "3", has 1 of`},
		{"x,y,z\n1,2\n3,4,5\n6,7,8\n", "line 2: the row, which starts with"},
		{"x y z\n1 2\n3 4\n6 7\n", "line 2: the row, which starts with"},
		{"1,2\n3,4,5\n6,7,8\n", "line 1: the row, which starts with"},
		{"x,y\n1,2\n3,4,5\n6,7\n", "line 3: the row has 3 cells, but the table has 2 columns"},
		{"x,y\n1,2\n3,4,5\n", "line 3: the row has 3 cells"},
		{"x,y\n1,5,2,5\n3,5,4,5\n", "line 2: the row has 4 cells"},
		{"x,y\n1,2,5\n2,4,5\n3,1,5\n", "line 2: the row has 3 cells"},
		{"c,y\n\"two\nlines\",1\n\"a,2\nb,3\n", "line 4: a quote is never closed"},
		{"c,y\na,1\n\"a,2\n\"b\",3\n", "line 3: text follows a closing quote"},
		{"x,y\n\"1,234\",1\n\"2,500\",2\n", `"1,234" may have a decimal mark or a thousands separator`},
		{"x,y\n2.5,1\n\"2,500\",2\n", `"2,500" may have a decimal mark`},
		{"c,y\ncaf\xe9,1\n", "is not UTF-8 text"},
		{"x\x00,\x00y\x00", "not UTF-8 text"},
		{`{"x": 1}`, "JSON"},
		{strings.Repeat("1,", maxColumns) + "1\n", "limit of 16384"},
		{strings.Repeat("1", 3*maxLineBytes), "longer than the limit of 4 MiB"},
		{strings.Repeat("1,2\n", 300_000) + strings.Repeat("1", 2*maxLineBytes), "line 300001: the line is longer"},
		{strings.Repeat("1,2\n", 300_000) + "1,2+3j\n", `line 300001, column "col2": "2+3j" is complex`},
	} {
		_, err := loadBytes("a.csv", []byte(c.text))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got the error %v, want %q", c.text, err, c.want)
		}
	}
}

func TestSkippedLinesAreNoted(t *testing.T) {
	table, err := loadBytes("a", []byte("Trial\nx,y\ns,V\n1,2\n,\n# pause\n\n3,4\n5,6\n\nTotal,12\n,\nEND\n"))
	must(t, err)
	want := []string{
		"a: skipped 1 title line above the table",
		`a, line 3: skipped "s,V", between the header and the rows`,
		`a: skipped 2 lines of totals or words after the last row, from "Total,12"`,
		"a: skipped 2 empty lines inside the table",
		"a: skipped 1 comment line inside the table",
	}
	if diff := cmp.Diff(want, table.Hints().Notes); diff != "" {
		t.Error(diff)
	}
}

func TestKindsThatShowLate(t *testing.T) {
	start := "x;y\n" + strings.Repeat("1;2\n", 200)
	for rest, want := range map[string]string{"1;2j\n": "y=(0+2i)", "1;2,5\n1;1.250\n1;1.250,5\n": "y=2.5 1250 1250.5", "1;2.5\n": "y=2.5"} {
		table, err := loadBytes("a.csv", []byte(start+rest))
		must(t, err)
		y := table.Columns()[1]
		if got := show([]dataset.Column{y.Slice(200, y.Len())}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNumbersAsLabels(t *testing.T) {
	roles := dataset.Roles{Classify: true, DropMissing: true}
	got, err := examples(t, save(t, "a.csv", []byte("id,x,y\n1,.5,+1\n2,.6,?\n3,.7,02\n4,.8,other\n")), roles)
	if want := `x=0.5 0.7 0.8 -> y="+1" "02" "other"`; got != want {
		t.Errorf("got %s and the error %v, want %s", got, err, want)
	}
	_, err = examples(t, save(t, "a.csv", []byte("x,y\n.5,1\n.6,2\n.7,1.0\n")), roles)
	wantError(t, err, `line 4, column "y": "1.0" and "1", above it, look like one label`)
}

func TestWrappedText(t *testing.T) {
	text := []byte(textCases[0].text)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	must(t, err)
	for name, data := range map[string][]byte{"a.txt": wide, "a.csv.gz": zipped(t, text), "A.CSV": zipped(t, wide)} {
		if got := show(load(t, save(t, name, data)).Columns()); got != plain {
			t.Errorf("%s: got %s", name, got)
		}
	}
	_, err = loadBytes("a.csv.gz", zipped(t, text)[:30])
	wantError(t, err, "damaged or cut short")
}

func zipped(t testing.TB, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	must(t, errors.Join(err, w.Close()))
	return b.Bytes()
}

func TestDecompressionIsLimited(t *testing.T) {
	f := &File{name: "a.gz", allowance: 3 * spoolMemory}
	defer func() { must(t, f.Close()) }()
	_, err := f.inflate(bytes.NewReader(make([]byte, 2*spoolMemory)))
	must(t, err)
	_, err = f.inflate(bytes.NewReader(make([]byte, 2*spoolMemory)))
	wantError(t, err, "decompresses to more than the limit")
	_, err = f.inflate(&ratioGuard{strings.NewReader("past what is free"), inMemory(nil), 4})
	wantError(t, err, "decompresses to more than the limit")
}

// TestLongText checks values, blocks and lines against encoding/csv, over many chunks.
func TestLongText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("x,c,y\r\n")
	for range 40_000 {
		label := []string{"a", `"b,c"`, "\"d\n\"\"e\"\"\nf\""}[random.IntN(3)]
		text = fmt.Appendf(text, "%v,%s,%.4f\r\n%s", random.NormFloat64(), label, random.Float64(), strings.Repeat("\n", random.IntN(20)/19))
	}
	var want []string
	oracle := csv.NewReader(bytes.NewReader(text))
	for record, err := oracle.Read(); !errors.Is(err, io.EOF); record, err = oracle.Read() {
		line, _ := oracle.FieldPos(0)
		if x, err := strconv.ParseFloat(record[0], 64); err == nil {
			want = append(want, fmt.Sprintf("standard input, line %d %v %s %s", line, x, record[1], record[2]))
		}
	}
	for _, threads := range []int{1, 3} {
		f, err := Open("-", Options{Threads: threads, Stdin: bytes.NewReader(text)})
		must(t, err)
		fields := f.Fields()
		fields[2].Kind = dataset.Text
		for range 2 {
			var got []string
			for b, err := range f.Scan(t.Context(), fields) {
				must(t, err)
				if len(got)%dataset.BlockRows != 0 {
					t.Fatal("a block that is not the last is short")
				}
				for row := range b.Rows {
					got = append(got, fmt.Sprintf("%s %v %s %s", b.Place(row), b.Columns[0].Re[row], b.Columns[1].Text[row], b.Columns[2].Text[row]))
				}
			}
			if strings.Join(got, "") != strings.Join(want, "") {
				t.Fatal(cmp.Diff(want, got))
			}
		}
		must(t, f.Close())
	}
}

func TestScanStops(t *testing.T) {
	path := save(t, "a.csv", []byte("x,y\n1,2\n"))
	f := open(t, path)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dataset.Load(ctx, f); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan gave %v", err)
	}
	must(t, os.WriteFile(path, []byte("x,y\n3,4\n5,6\n"), 0o600))
	_, err := dataset.Load(t.Context(), f)
	wantError(t, err, "changed while it was being read")

	_, err = Open(path+".missing", Options{})
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	_, err = Open(t.TempDir(), Options{})
	wantError(t, err, "it is a directory")
}

func TestEmptyCellsBetweenTabs(t *testing.T) {
	for text, want := range map[string]string{
		"1\t\t2\n\t3\t4\n5\t6\t\n":      "col1=1 NaN 5; col2=NaN 3 6; col3=2 4 NaN",
		"x\ty\tz\n1\t2\t\n3\t4\t\n":     "x=1 3; y=2 4; z=NaN NaN",
		"1\t\t2\n3\t\t4\n":              "col1=1 3; col2=2 4",
		"distance\ty\n1\t\t2\n3\t\t4\n": "distance=1 3; y=2 4",
	} {
		if got := show(load(t, save(t, "a.txt", []byte(text))).Columns()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
