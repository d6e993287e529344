package intake

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func series(rows int, value func(i int) float64) []float64 {
	values := make([]float64, rows)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// table makes a column for each word of a header. A suffix says what it holds,
// and the first value of a plain one is its position from 1, plus a half.
func table(t *testing.T, header string) *dataset.Table {
	t.Helper()
	const rows = 6
	var columns []dataset.Column
	for j, word := range strings.Fields(header) {
		name, holds, _ := strings.Cut(word, ":")
		name = strings.ReplaceAll(name, "~", " ")
		c := dataset.Reals(name, series(rows, func(i int) float64 { return float64(j+1) + 0.5/float64(i+1) }))
		switch holds {
		case "count":
			c.Re = []float64{1, 2, 3, 4, 5, 6}
		case "years":
			c.Re = []float64{1990, 1991, 1992, 1993, 1994, 1995}
		case "shuffled":
			c.Re = []float64{71, 3, 19, 40, 8, 55}
		case "levels":
			c.Re = []float64{1, 2, 1, 2, 1, 2}
		case "complex":
			c.Kind, c.Im = dataset.Complex, slices.Repeat([]float64{-1}, rows)
		case "":
		default: // text, in which ? is the row's number and * alternates
			c = dataset.Texts(name, nil)
			for i := range rows {
				c.Text = append(c.Text, strings.NewReplacer("?", fmt.Sprint(i+1), "*", fmt.Sprint(i%2), "~", " ").Replace(holds))
			}
		}
		columns = append(columns, c)
	}
	return tableOf(t, columns...)
}

func tableOf(t rapid.TB, columns ...dataset.Column) *dataset.Table {
	t.Helper()
	table, err := dataset.NewTable("data", columns...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// sources makes one table, or two where the header has a bar.
func sources(t *testing.T, header string) (data, targets dataset.Source) {
	first, second, two := strings.Cut(header, "|")
	if two {
		targets = table(t, second)
	}
	return table(t, first), targets
}

// outcome scans the examples, and describes their first batch or their error.
func outcome(t *testing.T, e *Examples, err error, describe func(dataset.Column) string) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for batch, err := range e.Scan(t.Context()) {
		if err != nil {
			return err.Error()
		}
		for i, c := range slices.Concat(batch.Inputs, batch.Targets) {
			if i == len(batch.Inputs) {
				words = append(words, "->")
			}
			words = append(words, describe(c))
		}
	}
	return strings.Join(words, " ")
}

func nameAndKind(c dataset.Column) string {
	return c.Name + map[dataset.Kind]string{dataset.Complex: ":complex", dataset.Text: ":text"}[c.Kind]
}

func firstValue(c dataset.Column) string {
	switch c.Kind {
	case dataset.Text:
		return c.Text[0]
	case dataset.Complex:
		return fmt.Sprint(complex(c.Re[0], c.Im[0]))
	}
	return fmt.Sprint(c.Re[0])
}

// check compares an outcome. A want that starts with ! is part of an error.
func check(t *testing.T, name, got, want string) {
	t.Helper()
	if part, isError := strings.CutPrefix(want, "!"); got != want && (!isError || !strings.Contains(got, part)) {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}

func TestAssign(t *testing.T) {
	type roles = dataset.Roles
	names := strings.Fields
	for _, c := range []struct {
		header string
		roles  roles
		want   string
	}{
		{"a b y", roles{}, "a b -> y"},
		{"a b y", roles{Targets: names("1")}, "b y -> a"},
		{"a b y", roles{Inputs: names("y A")}, "y a -> b"},
		{"a b y", roles{Ignore: names("y")}, "a -> b"},
		{"a g:levels y", roles{Group: "g"}, "a -> y"},
		{"bias a y", roles{Group: "bias"}, "bias a -> y"},
		{"a:levels bias:count y", roles{Group: "bias"}, "a bias -> y"},
		{"a:levels batch:count y", roles{Group: "batch"}, "a -> y"},
		{"a g:k* y", roles{Group: "g"}, "a -> y"},
		{"T~(K),~in T~(K),~out y", roles{Targets: []string{"T (K)", " in", "y"}}, "T (K), out -> T (K), in y"},
		{"rho~(kg/m3) a y", roles{Targets: names("rho")}, "a y -> rho (kg/m3)"},
		{"T~(K) T~(C) y", roles{Targets: names("T")}, `!no column "T"`},
		{"X_1 X_2 X_3 Y_1 Y_2", roles{Inputs: names("X"), Targets: names("Y"), Ignore: names("X_2")}, "X_1 X_3 -> Y_1 Y_2"},
		{"a c:k* y:levels", roles{Classify: true}, "a c:text -> y:text"},

		{"I Q", roles{}, "!no input besides the target"},
		{"I Q | I Q", roles{}, "IQ:complex -> IQ:complex"},
		{"I_in Q_in I_out Q_out", roles{}, "IQ_in:complex -> IQ_out:complex"},
		{"I_in Q_in I_out Q_out", roles{Targets: names("I_in Q_in")}, "IQ_out:complex -> IQ_in:complex"},
		{"a_re b_re a_im b_im", roles{Targets: names("a")}, "b:complex -> a:complex"},
		{"Re(x) Im(x) S11RE S11IM wReal wImag v.re v.im real imag", roles{}, "x:complex S11:complex w:complex v:complex -> z:complex"},
		{"f Zreal Zimag Yre Yim", roles{}, "f Z:complex -> Y:complex"},
		{"f Z'~(ohm) Z''~(ohm)", roles{}, "f -> Z (ohm):complex"},
		{"Z' Z'' Z''' y' y''", roles{}, "Z:complex Z''' y' -> y''"},
		{"%I Q y", roles{}, "IQ:complex -> y"},
		{"V I Q", roles{Targets: names("Q")}, "V I -> Q"},
		{"I V Q", roles{}, "I V -> Q"},
		{"z z_re z_im", roles{}, "z -> z_complex:complex"},
		{"pressure pimssure Re Pr Nu", roles{}, "pressure pimssure Re Pr -> Nu"},

		{"n:count rpm:count mode~number:count a y", roles{}, "n rpm mode number a -> y"},
		{"row:count sample~no:years a y", roles{}, "a -> y"},
		{":count : :", roles{}, "col2 -> col3"},
		{"n:count y", roles{}, "n -> y"},
		{"n:count a y", roles{Inputs: names("n a")}, "n a -> y"},
		{"a y:count", roles{}, "a -> y"},
		{"t:count year:years frequency:count level:years a y", roles{}, "t year frequency level a -> y"},
		{"X:count x:count span(mm):count a y", roles{}, "X x span(mm) a -> y"},
		{":shuffled a y", roles{}, "a -> y"},
		{": a y", roles{}, "col1 a -> y"},
		{"a y sampleID:shuffled", roles{}, "a y -> sampleID"},
		{"serial:shuffled part_id:levels Id index Mach~number:shuffled y", roles{}, "Id index Mach number -> y"},
		{"date:2024-01-0? Time:0?/03/24~10:00 day:?~Mar~2024 code:A-? timestamp Remarks:ok a y", roles{}, "a -> y"},
		{"a y Remarks:ok", roles{}, `!the last column, "Remarks", is the default target, but it holds remarks`},
		{"cure:0?:30 a y", roles{}, `!"cure" holds dates or times of day; leave it out with --ignore`},
		{"alloy:A-? a y", roles{}, `!"alloy" has different text on most rows`},
		{"timestamp y", roles{}, "timestamp -> y"},
		{"a | :count y w", roles{}, "a -> y w"},
		{"modulation:1*QAM y", roles{}, "modulation:text -> y"},
		{"size:1*~mm y", roles{Inputs: names("size")}, "size:text -> y"},

		{"date:2024-01-0? y", roles{}, `!(column "date" holds dates`},
		{"a price:$?,200 y", roles{}, `!data, row 1, column "price": "$1,200" is not a plain number`},
		{"a b y:?.5%", roles{}, "!--classify"},
		{"a y:1?kg", roles{}, "!not a plain number"},
		{"a y:*~kg", roles{Targets: names("y")}, "!not a plain number"},
		{"a y", roles{Targets: names("w")}, `!data has no column "w"; its columns are a, y`},
		{"a y", roles{Targets: names("y"), Inputs: names("y")}, "!can't be both an input and a target"},
		{"a I Q", roles{Classify: true}, "!is complex"},
	} {
		data, targets := sources(t, c.header)
		e, err := Assign(data, targets, c.roles)
		check(t, c.header, outcome(t, e, err, nameAndKind), c.want)
	}
}

func TestAColumnIsLeftOutOnlyIfAllOfItCountsOrIsEmpty(t *testing.T) {
	const rows = 3 * dataset.BlockRows
	noise := series(rows, func(i int) float64 { return math.Sin(float64(i)) })
	empty := slices.Repeat([]float64{math.NaN()}, rows)
	e, err := Assign(tableOf(t,
		dataset.Reals("", series(rows, func(i int) float64 { return float64(i) })),
		dataset.Reals("", series(rows, func(i int) float64 { return float64(i % 5000) })),
		dataset.Reals("", empty), dataset.Reals("", append(empty[1:rows:rows], 1)), dataset.Reals("", noise)), nil, dataset.Roles{})
	if err != nil {
		t.Fatal(err)
	}
	check(t, "inputs", fmt.Sprint(namesOf(e.Schema().Inputs)), "[col2 col4]")
	check(t, "notes", strings.Join(e.Notes(), "\n"), `left out column "col1", which counts the rows; name it in --inputs to use it
left out column "col3", which is empty; name it in --inputs to use it`)
}

func TestANegatedImaginaryPartGetsANote(t *testing.T) {
	for header, want := range map[string]string{
		"f Re(Z)/Ohm -Im(Z)/Ohm": `change the sign of "-Im(Z)/Ohm" and name it "Im(Z)/Ohm"`,
		"f Z' -Z''":              `change the sign of "-Z''" and name it "Z''"`,
		"Re(Z) -Im(Z) charge":    "",
	} {
		e, err := Assign(table(t, header), nil, dataset.Roles{})
		if err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(e.Notes(), ""); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: the notes are %q, want %q", header, notes, want)
		}
	}
}

func TestLabelsSpelledTwoWays(t *testing.T) {
	for other, alike := range map[string]bool{"Cast Iron": true, "cast  iron.": true, "ｃast iron": true, "cast-iron": false, "A": false} {
		data := tableOf(t, dataset.Reals("x", []float64{1.5, 2, 3}), dataset.Texts("y", []string{"cast iron", "a", other}))
		for _, classify := range []bool{false, true} {
			want := "x -> y:text"
			if alike && !classify {
				want = fmt.Sprintf(`!data, row 3, column "y": %q and "cast iron", above it, look like one label`, other)
			}
			e, err := Assign(data, nil, dataset.Roles{Classify: classify})
			check(t, other, outcome(t, e, err, nameAndKind), want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		fitted, given string
		targets       bool
		want          string
	}{
		{"a b y", "other b a", false, "3.5 2.5"},
		{"air_flow b y", "B Air~Flow", false, "2.5 1.5"},
		{"C Mn y", "%Mn %C", false, "2.5 1.5"},
		{"rho~(kg/m3) y", "rho~(g/cm3)", false, "!no column"},
		{"\uFFFDm y", "µm", false, "!fit the model again with --encoding"},
		{"a A y", "a y", false, `!no column "A"`},
		{"a b y", "y b a", true, "3.5 2.5 -> 1.5"},
		{"a b y", "a b", true, `!no column "y"`},
		{"a b y", "p q", false, `!no column "a"`},
		{"id:count a b y", ": : : :", true, "2.5 3.5 -> 4.5"},
		{"id:count a b y", ": : :", false, "2.5 3.5"},
		{"id:count a b y", ": :", false, "1.5 2.5"},
		{":count a b y", ": : :", false, "1.5 2.5"},
		{"a b y", ": : : :", false, "!has no header, and its 4 columns"},
		{"a b y", ": :", true, "!has no header"},
		{": : :", "p q", false, "1.5 2.5"},
		{": : :", ":count p q r", true, "2.5 3.5 -> 4.5"},
		{"a y", "a | w", true, "1.5 -> 1.5"},
		{"c:k* y", "c:levels", false, "1"},

		{"z:complex y", "z", false, "(1.5+0i)"},
		{"z:complex y", "z_im z_re", false, "(2.5+1.5i)"},
		{"z:complex y", "I Q", false, "(1.5+2.5i)"},
		{"z:complex y", ": : :", true, "(1.5+2.5i) -> 3.5"},
		{"I Q y", "x:complex", false, "(1.5-1i)"},
		{"I Q y", "x:complex w:complex", false, `!no column "I"`},
		{"I_in Q_in I_out Q_out", "I_out Q_out", false, `!no column "I_in"`},
		{"I_in Q_in I_out Q_out", ":complex :complex", true, "(1.5-1i) -> (2.5-1i)"},
		{"I_in Q_in I_out Q_out", "I_in Q_in | I Q", true, "(1.5+2.5i) -> (1.5+2.5i)"},
		{"x:complex y:complex", "y:complex", false, `!no column "x"`},
		{"I Q | I Q", ":complex | :complex", true, "(1.5-1i) -> (1.5-1i)"},
		{"I Q | I Q", "I Q", true, "!give the targets in a second file"},
		{"a y", "a:complex", false, "!(1.5-1i) is complex, where a real number is needed"},
		{"a y", "a:k*", false, `!"k0" is text`},
	} {
		data, targets := sources(t, c.fitted)
		fitted, err := Assign(data, targets, dataset.Roles{})
		if err != nil {
			t.Fatal(err)
		}
		var schema dataset.Schema
		if saved, err := json.Marshal(fitted.Schema()); err != nil || json.Unmarshal(saved, &schema) != nil {
			t.Fatal("the schema can't be saved and read back")
		}
		data, targets = sources(t, c.given)
		e, err := Match(data, targets, schema, MatchOptions{Targets: c.targets})
		check(t, c.fitted+" / "+c.given, outcome(t, e, err, firstValue), c.want)
	}
}

func TestBadValues(t *testing.T) {
	column := func(values ...float64) dataset.Source { return tableOf(t, dataset.Reals("v", values)) }
	long := make([]float64, 2*dataset.BlockRows)
	for _, c := range []struct {
		data, targets dataset.Source
		drop          bool
		want          string
	}{
		{column(1, 2), column(1, math.NaN()), false, `!data, row 2, column "v": the value is missing`},
		{column(1, 2), tableOf(t, dataset.Texts("c", []string{"a", ""})), false, `!row 2, column "c": the value is missing`},
		{column(1, 2), column(1, math.Inf(-1)), true, `!row 2, column "v": -Inf is infinite`},
		{column(1, math.NaN()), column(math.NaN(), 2), true, "!would leave 0 of 2 rows"},
		{column(), column(), false, "!data has no rows"},
		{column(1, 2), column(long...), false, "!data has 2 rows, but data has 8192"},
		{column(long...), column(long[:dataset.BlockRows]...), false, "!data has 8192 rows, but data has 4096"},
	} {
		e, err := Assign(c.data, c.targets, dataset.Roles{DropMissing: c.drop})
		check(t, "scan", outcome(t, e, err, firstValue), c.want)
	}
	_, err := dataset.NewTable("data", dataset.Reals("a", long), dataset.Complexes("b", nil))
	check(t, "table", fmt.Sprint(err), `!column "b" has 0 rows, but "a" has 8192`)
}

func TestDropMissing(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		rows := rapid.SampledFrom([]int{2, 4096, 4097, 8192, 9000}).Draw(r, "rows")
		x := series(rows, func(i int) float64 { return float64(i) + 0.5 })
		for range rapid.IntRange(0, 3).Draw(r, "gaps") {
			from := rapid.IntRange(1, rows-1).Draw(r, "from")
			for i := range min(rows-from, rapid.SampledFrom([]int{1, 100, 8200}).Draw(r, "length")) {
				x[from+i] = math.NaN()
			}
		}
		data := tableOf(r, dataset.Reals("x", x), dataset.Reals("y", make([]float64, rows)))
		e, err := Assign(data, nil, dataset.Roles{DropMissing: true})
		if err != nil {
			r.Fatal(err)
		}
		var kept, restored []float64
		complete := slices.DeleteFunc(slices.Clone(x), math.IsNaN)
		for batch, err := range e.Scan(t.Context()) {
			if 10*len(complete) <= rows {
				if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("would leave %d of %d rows", len(complete), rows)) {
					r.Fatalf("with %d of %d rows left: %v", len(complete), rows, err)
				}
				return
			}
			if err != nil || len(kept)%dataset.BlockRows != 0 {
				r.Fatalf("after %d rows: %v", len(kept), err)
			}
			kept = append(kept, batch.Inputs[0].Re...)
			if got, want := batch.Place(batch.Rows-1), fmt.Sprintf("data, row %d", int(kept[len(kept)-1])+1); got != want {
				r.Fatalf("the place is %s, want %s", got, want)
			}
		}
		if !slices.Equal(kept, complete) {
			r.Fatal("the wrong rows were kept")
		}
		if note := fmt.Sprintf("left out %d of %d rows", rows-len(kept), rows); len(kept) < rows != strings.Contains(fmt.Sprint(e.Notes()), note) {
			r.Fatalf("the notes are %q", e.Notes())
		}

		if e, err = Match(data, nil, e.Schema(), MatchOptions{DropMissing: true}); err != nil {
			r.Fatal(err)
		}
		for batch, err := range e.Scan(t.Context()) {
			if err != nil {
				r.Fatal(err)
			}
			restored = append(restored, batch.Restore(batch.Inputs)[0].Re...)
		}
		if !slices.EqualFunc(x, restored, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }) {
			r.Fatal(cmp.Diff(x, restored, cmpopts.EquateNaNs()))
		}
	})
}

// A lopsided source loses its last imaginary part.
type lopsided struct{ *dataset.Table }

func (s lopsided) Scan(ctx context.Context, want []dataset.Field) iter.Seq2[*dataset.Block, error] {
	return func(yield func(*dataset.Block, error) bool) {
		for block, err := range s.Table.Scan(ctx, want) {
			c := &block.Columns[0]
			c.Im = c.Im[:len(c.Im)-1]
			yield(block, err)
		}
	}
}

func TestSourceThatBreaksItsContract(t *testing.T) {
	e, err := Assign(lopsided{table(t, "z:complex w:complex")}, nil, dataset.Roles{})
	check(t, "scan", outcome(t, e, err, firstValue), "!a scan must give the wanted columns")
}
