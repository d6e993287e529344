package datafile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/newel-ml/newel/dataset"
)

// outcomeOf shows a file's columns, or its error after a !.
func outcomeOf(t *testing.T, name, text string, options Options) string {
	t.Helper()
	f, err := Open(save(t, name, []byte(text)), options)
	if err != nil {
		return "!" + err.Error()
	}
	defer func() { must(t, f.Close()) }()
	table, err := dataset.Load(t.Context(), f)
	if err != nil {
		return "!" + err.Error()
	}
	return show(table.Columns())
}

type textCase struct {
	name, text string
	options    Options
	want       string // the columns, or after a ! a part of the error
}

func checkTexts(t *testing.T, cases []textCase) {
	t.Helper()
	for _, c := range cases {
		got := outcomeOf(t, "a.csv", c.text, c.options)
		if part, isError := strings.CutPrefix(c.want, "!"); got != c.want && (!isError || !strings.Contains(got, part)) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestALineWithTheTablesShapeIsARow(t *testing.T) {
	nine := strings.Repeat("1,2\n", 9)
	checkTexts(t, []textCase{
		{"percent", "c,y\n% fat,1\nmass,2\n% a remark\n# ash,3\n", Options{}, `c="% fat" "mass" "# ash"; y=1 2 3`},
		{"every row marked", "c,y\n#FF0000,1\n#00FF00,2\n", Options{}, `c="#FF0000" "#00FF00"; y=1 2`},
		{"marked, and no header", "% fat,1\nmass,2\nash,3\n", Options{}, `col1="% fat" "mass" "ash"; col2=1 2 3`},
		{"marked, with a bad cell", "c,x,y\na,1,2\n% fat,oops,3\nb,4,5\n", Options{}, `!"oops" is not a number`},
		{"errors in other languages", "x;y\n#NV;1\n2;#WERT!\n#¡VALOR!;3\n#Н/Д;4\n#HIÁNYZIK;5\n6;7\n", Options{}, "x=NaN 2 NaN NaN NaN 6; y=1 NaN 3 4 5 7"},
		{"errors among labels", "c,y\n#NV,1\n#AB,2\nb,3\n#NOM?,4\n", Options{}, `c="" "#AB" "b" ""; y=1 2 3 4`},
		{"a tenth commented out", "x,y\n#7,7\n" + nine, Options{}, "x=1 1 1 1 1 1 1 1 1; y=2 2 2 2 2 2 2 2 2"},
		{"more than a tenth", "x,y\n#7,7\n% 8,8\n" + nine, Options{}, `!2 of the 11 rows start with # or % and a number; if those are labels, give --categories "x"`},
		{"more than a tenth, at the top", "#7,7\n#8,8\n" + nine, Options{}, "!2 of the 11 rows"},
		{"as labels", "x,y\n#4,1\n10,2\n20,3\n", Options{Categories: []string{"X"}}, `x="#4" "10" "20"; y=1 2 3`},
		{"a setting above numbers", "# rate,5\n1,2\n3,4\n", Options{}, "col1=1 3; col2=2 4"},
		{"a comment between spaces", "x y\n1 2\n# block 2\n# 7\n3 4\n", Options{}, "x=1 3; y=2 4"},

		{"names with %", "%C,%Mn,y\n1,2,3\n", Options{}, "%C=1; %Mn=2; y=3"},
		{"one name with %", "%C,y\n1,2\n", Options{}, "%C=1; y=2"},
		{"spaced names with %", "% fat,% ash\n1,2\n", Options{}, "% fat=1; % ash=2"},
		{"a name with %, above such a row", "%kind,y\n% fat,1\nash,2\n", Options{}, `%kind="% fat" "ash"; y=1 2`},
		{"a name with %, above labels", "%kind\noak\nash\n", Options{}, `%kind="oak" "ash"`},
		{"a header that is a comment", "#x,y\n1,2\n", Options{}, "x=1; y=2"},
	})
}

func TestATotalMustAddUp(t *testing.T) {
	const rows = "c,x,y\na,1.25,10\nb,2.5,20\nc,4,60\n"
	const kept = `c="a" "b" "c"; x=1.25 2.5 4; y=10 20 60`
	checkTexts(t, []textCase{
		{"sums", rows + "Total,7.75,90\n", Options{}, kept},
		{"rounded, in German", rows + "Summe:,7.8,\nMittelwert,2.58,30\n\nEnde\n", Options{}, kept},
		{"a sum and a mean", rows + "Total,7.75,30\n", Options{}, kept},
		{"other numbers", rows + "Total,7.75,9\n", Options{}, `c="a" "b" "c" "Total"; x=1.25 2.5 4 7.75; y=10 20 60 9`},
		{"means under a sum's label", rows + "Total,2.6,30\n", Options{}, `c="a" "b" "c" "Total"; x=1.25 2.5 4 2.6; y=10 20 60 30`},
		{"other numbers, among numbers", "x,y\n1,2\n3,4\nTotal,9\n", Options{}, `!"Total" is not a number`},
	})
}

func TestLabelsThatAModelKnowsAreLabels(t *testing.T) {
	for text, labels := range map[string][]string{
		"c,x\nNone,0.1\nPart,0.2\nTotal,0.3\n": {"None", "Part", "Total"},
		"c,x\nm,\n10,1\n20,2\nEND,END2\n":      {"m", "10", "20", "END"},
		"c,x\n10,1\n#4,2\n20,3\n":              {"10", "#4", "20"},
		"c,x\nEU,1\nNA,2\nEU,3\n":              {"EU", "NA", "EU"},
	} {
		source := open(t, save(t, "a.csv", []byte(text))).WithLabels(map[string][]string{"c": labels})
		var got []string
		for block, err := range source.Scan(t.Context(), []dataset.Field{{Name: "c", Kind: dataset.Text}}) {
			must(t, err)
			got = append(got, block.Columns[0].Text...)
		}
		if fmt.Sprint(got) != fmt.Sprint(labels) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestWordsAroundATable(t *testing.T) {
	var settings strings.Builder
	for i := range 150 {
		fmt.Fprintf(&settings, "  Gain-%d:  %d\n", i, i)
	}
	const tabs = "1.5\t-2\n3\t4.25\n5\t6\n"
	checkTexts(t, []textCase{
		{"before the names", "Set 2\n  1 Response\n  3 Observations\nb1 = 5 6 7\n\nData:  x  y\n 1.5 -2\n 3 4.25\n 5 6\n", Options{}, plain},
		{"after the last row", "BEGIN\nx,y\n1.5,-2\n3,4.25\n5,6\nEND\n\nSource: bench 2,\n", Options{}, plain},
		{"after the header", settings.String() + "x\ty\nEnd of settings\n" + tabs, Options{}, plain},
		{"names without cells", "Rate\t2\t\n**End**\t\t\nx\ty\tComment\n" + tabs, Options{}, plain},
		{"names without cells, and units", "x,y,Start,Step,\ns,V,-6e-3,1e-5\n1.5,-2,\n3,4.25,\n5,6,\n", Options{}, plain},
		{"an empty first column", "Rate\t2\t\t\n**End**\t\t\t\nt\tx\ty\tComment\n\t1\t2\n\t3\t4\n\t5\t6\n", Options{}, "t=NaN NaN NaN; x=1 3 5; y=2 4 6"},
		{"merged cells", "Inputs,,y\nw,x,\n1,2,3\n4,5,6\n", Options{}, "w=1 4; x=2 5; y=3 6"},
		{"a last row that is cut short", "c,x,y\na,1,2\nb,3,4\nc,5\n", Options{}, "!has 2 of the table's 3 cells"},
		{"a last row with a bad cell", "c,y\na,1\nb,2\nc,n.d.\n", Options{}, `!"n.d." is not a number`},
		{"among the rows", "x,y\n1,2\n3,4\n5,6\npause\n7,8\n", Options{Skip: new(0)}, "!line 5"},
		{"settings beside the rows", "Rate,30,,1,2\nInput,CH1,,3,4\n" + strings.Repeat(",,,5,6\n", 5), Options{}, "!--inputs and --target"},
		{"a header that looks like data", "Trial\n500,400,y\n1,2,3\n", Options{Skip: new(1)}, "500=1; 400=2; y=3"},
	})
}

func TestSeveralTables(t *testing.T) {
	for _, rows := range []int{3, 2000, 300_000} {
		text := "Run 9\nt\tv\ns\tV\n" + strings.Repeat("1\t2\n", rows) + "Offset\tfixed\t0.3\nf\tre\tim\n1\t2\t3\n4\t5\t6\n7\t8\t9\nStep 2\n9\t8\t7\n6\t5\t4\n3\t2\t1\n"
		list := fmt.Sprintf("!\n  --skip 1 for %d rows from line 4, under the names \"t, v\"\n  --skip %d for 3 rows from line %d, under the names \"f, re, im\"\n  --skip %d for 3 rows",
			rows, rows+4, rows+6, rows+9)
		checkTexts(t, []textCase{
			{"unasked", text, Options{}, list},
			{"the first", text, Options{Skip: new(1)}, "t=1" + strings.Repeat(" 1", rows-1) + "; v=2" + strings.Repeat(" 2", rows-1)},
			{"the second", text, Options{Skip: new(rows + 4)}, "f=1 4 7; re=2 5 8; im=3 6 9"},
			{"the third", text, Options{Skip: new(rows + 9)}, "col1=9 6 3; col2=8 5 2; col3=7 4 1"},
			{"past the end", text, Options{Skip: new(rows + 99)}, "!no rows"},
		})
	}
}

func TestReadingOptions(t *testing.T) {
	cyrillic, err := charmap.Windows1251.NewEncoder().String("вес,сорт\n1,дуб\n")
	must(t, err)
	kanji, err := japanese.ShiftJIS.NewEncoder().String("表,y\n1,2\n")
	must(t, err)
	const thousands = "x;y\n1;996\n2;1.002\n"
	checkTexts(t, []textCase{
		{"names in another encoding", cyrillic, Options{}, "!--encoding"},
		{"with it", cyrillic, Options{Encoding: "cp1251"}, `вес=1; сорт="дуб"`},
		{"two bytes to a letter", kanji, Options{Encoding: "Shift_JIS"}, "表=1; y=2"},
		{"an unknown one", kanji, Options{Encoding: "morse"}, `!"morse" is not known`},
		{"any bytes in skipped lines", "Pr\xfcfung\nx,y\n\xb0C,\xb5m\n1.5,-2\n# \xe4\n3,4.25\n5,6\n", Options{}, plain},

		{"thousands, or not", thousands, Options{}, "!--decimal"},
		{"the same, far down", "x;y\n" + strings.Repeat("1;996\n", 500) + "2;1.002\n", Options{}, "!--decimal"},
		{"the same, with commas", "x;y\n1;996\n2;1,002\n", Options{}, "!--decimal"},
		{"thousands", thousands, Options{Decimal: ','}, "x=1 2; y=996 1002"},
		{"or not", thousands, Options{Decimal: '.'}, "x=1 2; y=996 1.002"},

		{"missing", "x,c,y\nn.d.,a,-200.0\nn.d.,void,2\n3,b,-2e2\n", Options{Missing: []string{"n.d.", "-200", "void"}}, `x=NaN NaN 3; c="a" "" "b"; y=NaN 2 NaN`},
		{"grades", "g,y\n304,1\n316L,2\n410,3\n", Options{}, "!--categories"},
		{"as categories", "g,y\n304,1\n316L,2\nNA,3\n,4\n", Options{Categories: []string{"g"}}, `g="304" "316L" "NA" ""; y=1 2 3 4`},

		{"as NumPy documents it", "1.5 +2j -3 -4.5j 7\n5 -6j 7 +8j -9\n", Options{}, "col1=(1.5+2i) (5-6i); col2=(-3-4.5i) (7+8i); col3=7 -9"},
		{"as simulators write it", "f\tv\n1\t1.0e+00,-2.5e-01\n2\t(3.0,4.0)\n", Options{}, "f=1 2; v=(1-0.25i) (3+4i)"},
		{"in decibels and degrees", "f\tv\n1\t(2.0e+01dB,0.0\xb0)\n", Options{Encoding: "latin1"}, "f=1; v=(10+0i)"},
	})
}

func TestAnOptionThatAppliesToNoFileIsRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"--encoding": {Encoding: "latin1"}, "--skip": {Skip: new(0)}, "--decimal": {Decimal: ','}, `no column "w"`: {Categories: []string{"w"}},
	} {
		var files []*File
		for _, path := range []string{"testdata/c_order.npy", save(t, "a.csv", []byte("w,y\n1,2\n"))} {
			f, err := Open(path, options)
			must(t, err)
			defer func() { must(t, f.Close()) }()
			files = append(files, f)
		}
		wantError(t, CheckOptions(files[0]), want)
		must(t, CheckOptions(files...))
	}
}
