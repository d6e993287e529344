package intake

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/newel-ml/newel/dataset"
)

// A directory finds a source's columns by the names that users give them.
type directory struct {
	source  dataset.Source
	fields  []dataset.Field
	exact   map[string]dataset.Field
	similar map[string][]dataset.Field
}

// newDirectory lists the fields, and the pairs that they form.
func newDirectory(source dataset.Source, fields []dataset.Field) *directory {
	d := &directory{source: source, fields: fields, exact: map[string]dataset.Field{}, similar: map[string][]dataset.Field{}}
	add := func(f dataset.Field) {
		d.exact[f.Name] = f
		d.similar[simplify(f.Name)] = append(d.similar[simplify(f.Name)], f)
	}
	for _, f := range fields {
		add(dataset.Field{Name: f.Name, Kind: f.Kind, Time: f.Time})
	}
	for _, f := range joinPairs(fields, nil) {
		if f.Pair[0] != "" {
			add(f)
		}
	}
	return d
}

// simplify drops the differences of case and spacing that a name picks up between programs, and a comment's sign in front.
func simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, cmp.Or(strings.TrimLeft(name, "#%"), name))
}

// find returns the column or pair of that name, or else the only one of a similar name.
func (d *directory) find(name string) (dataset.Field, bool) {
	if f, ok := d.exact[name]; ok {
		return f, true
	}
	if similar := d.similar[simplify(name)]; len(similar) == 1 {
		return similar[0], true
	}
	return dataset.Field{}, false
}

// expand returns the columns that a name stands for: one column, a pair, the
// columns X_1, X_2, ... of a matrix X, the column at a position counted from 1, or the only one that adds a unit to the name.
func (d *directory) expand(name string) []string {
	if f, ok := d.exact[name]; ok {
		return parts(f)
	}
	var matrix []string
	for i := 1; ; i++ {
		f, ok := d.exact[name+"_"+strconv.Itoa(i)]
		if !ok {
			break
		}
		matrix = append(matrix, parts(f)...)
	}
	if matrix != nil {
		return matrix
	}
	if f, ok := d.find(name); ok {
		return parts(f)
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(d.fields) {
		return []string{d.fields[n-1].Name}
	}
	var withUnit []dataset.Field
	for _, f := range d.exact {
		if unit := strings.LastIndexAny(f.Name, "(["); unit > 0 && simplify(f.Name[:unit]) == simplify(name) {
			withUnit = append(withUnit, f)
		}
	}
	if len(withUnit) != 1 {
		return nil
	}
	return parts(withUnit[0])
}

// rejoin mends the names that have a comma in them, and were cut there as the items of a list.
func (d *directory) rejoin(pieces []string) (names []string) {
	const mostPieces = 8
	for len(pieces) > 0 {
		n := min(len(pieces), mostPieces)
		for n > 1 && len(d.similar[simplify(strings.Join(pieces[:n], ","))]) == 0 {
			n--
		}
		names, pieces = append(names, strings.Join(pieces[:n], ",")), pieces[n:]
	}
	return names
}

// FindColumns returns the columns that some names stand for in any of the sources, and an error for a name that none has.
func FindColumns(names []string, sources ...dataset.Source) (columns []string, err error) {
	if len(names) == 0 || len(sources) == 0 {
		return nil, nil
	}
	var directories []*directory
	for _, source := range sources {
		d := newDirectory(source, ownColumns(source))
		names, directories = d.rejoin(names), append(directories, d)
	}
	for _, name := range names {
		before := len(columns)
		for _, d := range directories {
			columns = append(columns, d.expand(name)...)
		}
		if len(columns) == before {
			err = directories[0].unknown(name)
		}
	}
	return columns, err
}

func (d *directory) expandAll(names []string) ([]string, error) {
	var all []string
	for _, name := range d.rejoin(names) {
		columns := d.expand(name)
		if columns == nil {
			return nil, d.unknown(name)
		}
		all = append(all, columns...)
	}
	return all, nil
}

func (d *directory) unknown(name string) error {
	if strings.ContainsRune(name, unicode.ReplacementChar) {
		return fmt.Errorf("%s has no column %q, a name that was read in the wrong encoding; fit the model again with --encoding", d.source.Name(), name)
	}
	for _, note := range dataset.HintsOf(d.source).Notes {
		if strings.Contains(note, " "+name+" (") {
			return fmt.Errorf("there is no column %q in %s", name, note)
		}
	}
	return fmt.Errorf("%s has no column %q; its columns are %s", d.source.Name(), name, listNames(namesOf(d.fields)))
}

// namesOf lists the source's columns that make up the fields.
func namesOf(fields []dataset.Field) []string {
	var names []string
	for _, f := range fields {
		names = append(names, parts(f)...)
	}
	return names
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// listNames joins names for a message, and cuts a long list short.
func listNames(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// unnamed reports whether the columns come from a file without a header.
func unnamed(names []string) bool {
	for i, name := range names {
		if name != dataset.DefaultName(i) {
			return false
		}
	}
	return len(names) > 0
}

// ownColumns returns a source's fields as single columns, whatever they were once joined from.
func ownColumns(source dataset.Source) []dataset.Field {
	var fields []dataset.Field
	categories := dataset.HintsOf(source).Categories
	for _, f := range source.Fields() {
		if slices.Contains(categories, f.Name) {
			f.Kind = dataset.Text
		}
		fields = append(fields, dataset.Field{Name: f.Name, Kind: f.Kind, Time: f.Time && f.Kind == dataset.Real})
	}
	return fields
}

func isCategory(source dataset.Source, f dataset.Field) bool {
	return slices.Contains(dataset.HintsOf(source).Categories, f.Name)
}
