package intake

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// MatchOptions says what [Match] reads.
type MatchOptions struct {
	// Targets reads the targets as well as the inputs, to score a model.
	Targets bool
	// DropMissing leaves out rows with an empty or NaN cell, which are otherwise an error but for Gaps.
	// Without Targets, a batch then holds what remains of one block, which may be
	// no rows, and [Batch.Restore] puts the gaps back.
	DropMissing bool
	// Weights, unless empty, names a column of weights. It is read only with the targets.
	Weights string
	// Levels has the labels that the model knows, for each of its inputs and then its targets.
	Levels [][]string
	// Gaps lists the inputs that may be missing, counted from 0.
	Gaps []int
}

// Match finds a model's columns in data, and its targets in targets if that is
// not nil. It goes by name, or by position where either side has no header.
func Match(data, targets dataset.Source, schema dataset.Schema, options MatchOptions) (*Examples, error) {
	if len(schema.Inputs) == 0 {
		return nil, errors.New("the model has no inputs")
	}
	if !options.Targets {
		targets = nil
	}
	e := newExamples(data, targets, options.DropMissing)
	e.columns, e.keepBlocks = schema.Columns, !options.Targets

	wanted := schema.Inputs
	if options.Targets && targets == nil {
		wanted = slices.Concat(schema.Inputs, schema.Targets)
	}
	inputs, outputs := setOf(namesOf(schema.Inputs)), setOf(namesOf(schema.Targets))
	withoutTargets := slices.DeleteFunc(slices.Clone(schema.Columns), func(name string) bool { return outputs[name] && !inputs[name] })
	onlyInputs := slices.DeleteFunc(slices.Clone(schema.Columns), func(name string) bool { return !inputs[name] })
	layouts := [][]string{schema.Columns, withoutTargets, onlyInputs}
	if len(schema.Columns) == 0 {
		layouts = [][]string{namesOf(slices.Concat(schema.Inputs, schema.Targets)), namesOf(schema.Inputs)}
	}
	found, err := locate(data, wanted, layouts, slices.Concat(schema.Inputs, schema.Targets), unnamed(schema.Columns))
	if err != nil {
		return nil, err
	}
	if targets != nil {
		// All of a second file is targets, so it need not name them as the model does.
		more, err := locate(targets, schema.Targets, [][]string{namesOf(schema.Targets)}, schema.Targets, true)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	for i, f := range schema.Inputs {
		e.inputs = append(e.inputs, e.data.bindInput(f, found[i], slices.Contains(options.Gaps, i)))
	}
	for i, f := range found[len(schema.Inputs):] {
		e.targets = append(e.targets, e.targetFeed().bind(schema.Targets[i], f))
	}
	if own := e.Schema().Reference; options.Targets && own != nil && schema.Reference != nil && own.String() != schema.Reference.String() {
		return nil, fmt.Errorf("%s has a reference of %v, but the model has %v; renormalise the file to that", e.targetFeed().source.Name(), own, schema.Reference)
	}
	if options.Targets && options.Weights != "" {
		if err := e.claimWeights(options.Weights, newChooser(data), newChooser(e.targetFeed().source)); err != nil {
			return nil, err
		}
	}
	return e, e.tellLabels(options.Levels)
}

// tellLabels keeps the sources from taking a label that the model knows, such as NA, #4 or Total, for anything else.
func (e *Examples) tellLabels(levels [][]string) error {
	labels := map[*feed]map[string][]string{e.data: {}, e.targetFeed(): {}}
	for i, b := range slices.Concat(e.inputs, e.targets) {
		if i >= len(levels) {
			break
		}
		name := b.feed.want[b.at[0]].Name
		isName := func(level string) bool { return simplify(level) == simplify(name) || level == b.field.Name }
		if simplify(name) != simplify(b.field.Name) && slices.ContainsFunc(levels[i], isName) {
			return fmt.Errorf("%s: its first line could be a header or a row of labels; start it with a header that names the column %q", b.feed.source.Name(), b.field.Name)
		}
		labels[b.feed][name] = levels[i]
	}
	for f, known := range labels {
		f.tellLabels(known)
	}
	return e.data.checkFirstRow(labels[e.data])
}

// checkFirstRow fails if a source of nothing but text has no header, and starts with no label that the model knows.
// That line may be a header after all, which would be predicted as a row of unseen levels.
func (f *feed) checkFirstRow(known map[string][]string) (err error) {
	fields := f.source.Fields()
	if !unnamed(namesOf(fields)) || slices.ContainsFunc(fields, func(f dataset.Field) bool { return f.Kind != dataset.Text }) {
		return nil
	}
	visitFirstBlock(f.source, fields, func(block *dataset.Block) {
		isKnown := func(c dataset.Column) bool {
			return slices.ContainsFunc(known[c.Name], func(level string) bool { return SpellingKey(level) == SpellingKey(c.Text[0]) })
		}
		if !slices.ContainsFunc(block.Columns, isKnown) {
			err = fmt.Errorf("%s: %q could be a header or a new label; start the file with a header that names the model's columns",
				block.Place(0), block.Columns[0].Text[0])
		}
	})
	return err
}

// tellLabels does so for some of the feed's columns.
func (f *feed) tellLabels(known map[string][]string) {
	if source, ok := f.source.(interface {
		WithLabels(map[string][]string) dataset.Source
	}); ok {
		f.source = source.WithLabels(known)
	}
}

// locate returns the source's column or pair for each wanted field. The layouts
// are the orders in which a file without a header may hold the model's columns.
// With anyNames, so may a file whose header has none of the model's names.
func locate(source dataset.Source, wanted []dataset.Field, layouts [][]string, model []dataset.Field, anyNames bool) ([]dataset.Field, error) {
	fields := ownColumns(source)
	var nameErr error
	if !unnamed(namesOf(fields)) {
		d := newDirectory(source, fields)
		found, err := d.byName(wanted, setOf(slices.Concat(layouts[0], namesOf(model))))
		if err == nil {
			return found, nil
		}
		if fields[0].Name == dataset.DefaultName(0) {
			fields = fields[1:] // an unnamed index
		}
		known := setOf(layouts[0])
		if !anyNames && !dataset.HintsOf(source).Unnamed || slices.ContainsFunc(fields, func(f dataset.Field) bool { return known[f.Name] }) {
			return nil, err
		}
		nameErr = err
	}
	for _, reshape := range []func([]string, dataset.Field) []string{nil, joinIn, splitIn} {
		for _, layout := range layouts {
			for _, f := range model {
				if reshape != nil && f.Kind == dataset.Complex {
					layout = reshape(layout, f)
				}
			}
			if found := byPosition(source, fields, layout, wanted); found != nil {
				return found, nil
			}
		}
	}
	if nameErr != nil {
		return nil, nameErr
	}
	return nil, fmt.Errorf("%s has no header, and its %d columns don't line up with the %d that the model was fitted on (%s); "+
		"the columns needed here are %s", source.Name(), len(fields), len(layouts[0]), listNames(layouts[0]), listNames(namesOf(wanted)))
}

// joinIn makes a field's pair one column of a layout.
func joinIn(layout []string, f dataset.Field) []string {
	layout = slices.Clone(layout)
	if i := slices.Index(layout, f.Pair[0]); i >= 0 {
		layout[i] = f.Name
	}
	return slices.DeleteFunc(layout, func(name string) bool { return name == f.Pair[1] })
}

// splitIn makes a field's one column of a layout a pair.
func splitIn(layout []string, f dataset.Field) []string {
	if i := slices.Index(layout, f.Name); i >= 0 {
		return slices.Concat(layout[:i], []string{f.Name + "_re", f.Name + "_im"}, layout[i+1:])
	}
	return layout
}

// byPosition finds the wanted fields as if the layout were the header, or returns nil.
func byPosition(source dataset.Source, fields []dataset.Field, layout []string, wanted []dataset.Field) []dataset.Field {
	if len(layout) != len(fields) {
		return nil
	}
	renamed, original := slices.Clone(fields), map[string]string{}
	for i, name := range layout {
		renamed[i].Name, original[name] = name, fields[i].Name
	}
	found, err := newDirectory(source, renamed).byName(wanted, setOf(layout))
	if err != nil {
		return nil
	}
	for i, f := range found {
		found[i].Name, found[i].Pair = original[f.Name], [2]string{original[f.Pair[0]], original[f.Pair[1]]}
	}
	return found
}

// byName finds each wanted field. A column whose name the model knows never stands in for another.
func (d *directory) byName(wanted []dataset.Field, known map[string]bool) ([]dataset.Field, error) {
	lookUp := func(name string) (dataset.Field, bool) {
		f, ok := d.find(name)
		return f, ok && (f.Name == name || !known[f.Name])
	}
	found, used := make([]dataset.Field, len(wanted)), map[string]bool{}
	var lost []int
	for i, f := range wanted {
		column, ok := lookUp(f.Name)
		ok = ok && (column.Pair[0] == "" || f.Kind == dataset.Complex)
		if f.Pair[0] != "" {
			re, okRe := lookUp(f.Pair[0])
			im, okIm := lookUp(f.Pair[1])
			if okRe && okIm && re.Kind != dataset.Complex && im.Kind != dataset.Complex {
				column, ok = dataset.Field{Name: f.Name, Kind: dataset.Complex, Pair: [2]string{re.Name, im.Name}}, true
			}
		}
		if !ok {
			lost = append(lost, i)
			continue
		}
		for _, name := range parts(column) {
			if used[name] {
				return nil, fmt.Errorf("%s, column %q can't be both an input and a target; give the targets in a second file, as in the fit", d.source.Name(), name)
			}
			used[name] = true
		}
		found[i] = column
	}
	if len(lost) == 0 {
		return found, nil
	}
	// One complex field may be found in its other form, a column for a pair or a pair for a column.
	f := wanted[lost[0]]
	spare := slices.DeleteFunc(joinPairs(d.fields, nil), func(c dataset.Field) bool {
		return c.Kind != dataset.Complex || used[parts(c)[0]] || known[parts(c)[0]] || known[c.Name]
	})
	if len(lost) == 1 && f.Kind == dataset.Complex && len(spare) == 1 && len(parts(spare[0])) != len(parts(f)) {
		found[lost[0]] = spare[0]
		return found, nil
	}
	for _, name := range parts(f) {
		if _, ok := lookUp(name); !ok {
			return nil, d.unknown(name)
		}
	}
	return nil, fmt.Errorf("%s: the model needs real numbers in %s", d.source.Name(), listNames(parts(f)))
}
