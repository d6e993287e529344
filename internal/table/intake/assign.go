package intake

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// Assign picks the inputs and targets for a fit. If targets is not nil, it has
// the same rows as data, and its columns are the targets.
func Assign(data, targets dataset.Source, roles dataset.Roles) (*Examples, error) {
	e := newExamples(data, targets, roles.DropMissing)
	e.keepsMost = true
	in := newChooser(data)
	out := in
	if targets != nil {
		out = newChooser(targets)
	}
	if err := claimNamed(in, out, roles); err != nil {
		return nil, err
	}
	if err := e.claimWeights(roles.Weights, in, out); err != nil {
		return nil, err
	}
	if err := claimDefaults(in, out, roles); err != nil {
		return nil, err
	}

	inputs, outputs := in.chosen(asInput), out.chosen(asTarget)
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s has no column left to predict; name one with --target%s", out.source.Name(), out.whyNot())
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("%s has no input besides the target %s; name inputs with --inputs, or give the targets in a second file%s",
			data.Name(), listNames(namesOf(outputs)), in.whyNot())
	}
	e.assignInputs(inputs, len(roles.Inputs) > 0)
	for i, f := range outputs {
		switch at := len(inputs) + i; {
		case roles.Classify && f.Kind == dataset.Complex:
			return nil, fmt.Errorf("%s, column %q is complex, so it holds no labels; name the labels with --target", out.source.Name(), f.Name)
		case roles.Classify && f.Kind == dataset.Real:
			f.Kind = dataset.Text
			e.spellers = append(e.spellers, speller{column: at, key: numberKey, otherwise: "start each label with a letter"})
		case !roles.Classify && f.Kind == dataset.Text && !isCategory(out.source, f):
			e.spellers = append(e.spellers, speller{column: at, key: SpellingKey, otherwise: asLabels})
		}
		e.targets = append(e.targets, e.targetFeed().bind(f, f))
	}
	if in.group != "" {
		group := dataset.Field{Name: in.group, Kind: dataset.Text}
		e.group = []binding{e.data.bind(group, group)}
	}
	if in.time != "" {
		e.order = []binding{e.data.bind(in.exact[in.time], in.exact[in.time])}
	}
	for _, f := range in.fields {
		// The model is the same whether or not the file was saved with its index.
		if in.roles[f.Name] != "" || !isIndexName(f.Name, in.fields) {
			e.columns = append(e.columns, f.Name)
		}
	}
	in.noteNegatedParts()
	e.notes = append(e.notes, in.notes...)
	if out != in {
		e.notes = append(e.notes, out.notes...)
	}
	return e, nil
}

// assignInputs binds a fit's inputs, which the user may have named.
func (e *Examples) assignInputs(inputs []dataset.Field, named bool) {
	source, labels := e.data.source, map[string][]string{}
	var dates []string
	if named {
		dates = findDates(source, inputs)
	}
	for i, column := range inputs {
		field := column
		switch {
		case slices.Contains(dates, column.Name):
			field.Kind, field.Time = dataset.Real, true
			note := fmt.Sprintf("column %q is read as a time; name it in --categories if its dates are labels", column.Name)
			e.notes = append(e.notes, note)
		case column.Kind == dataset.Text && !named && !isCategory(source, column):
			e.spellers = append(e.spellers, speller{column: i, key: SpellingKey, otherwise: asCategories})
		}
		// NA may be North America or "no alley". As a level of its own it is right either way.
		if field.Kind == dataset.Text && !e.dropMissing {
			labels[column.Name] = []string{"NA"}
		}
		e.inputs = append(e.inputs, e.data.bindInput(field, column, true))
	}
	if len(labels) > 0 {
		e.data.tellLabels(labels)
	}
}

// How users say that text is to be taken as it is spelled.
const (
	asCategories = "name the column in --categories to take its text as it is"
	asLabels     = "give --classify to take its text as it is"
)

type role string

const (
	asInput   role = "an input"
	asTarget  role = "a target"
	asIgnored role = "ignored"
)

// A chooser gives roles to the columns of one source.
type chooser struct {
	*directory
	roles map[string]role
	order map[role][]string
	// group and time name the group and the order column, or are empty.
	group, time string
	// groupIsFree is set if the user gave the group column no other role.
	groupIsFree bool
	joined      []dataset.Field
	suspects    map[string]finding
	notes       []string
}

func newChooser(source dataset.Source) *chooser {
	return &chooser{directory: newDirectory(source, ownColumns(source)), roles: map[string]role{}, order: map[role][]string{}}
}

// claimNamed gives their roles to the columns that the user named.
func claimNamed(in, out *chooser, roles dataset.Roles) error {
	for _, name := range in.rejoin(out.rejoin(roles.Ignore)) {
		here, there := in.expand(name), out.expand(name)
		if here == nil && there == nil {
			return in.unknown(name)
		}
		in.claim(asIgnored, here)
		// A position counts in the first file alone.
		if _, named := out.find(name); named || here == nil {
			out.claim(asIgnored, there)
		}
	}
	if err := out.claimNames(asTarget, roles.Targets); err != nil {
		return err
	}
	if err := in.claimNames(asInput, roles.Inputs); err != nil {
		return err
	}
	if roles.Group != "" {
		columns := in.expand(roles.Group)
		if len(columns) != 1 {
			return in.unknown(roles.Group)
		}
		in.group = columns[0]
		in.groupIsFree = in.roles[in.group] == ""
		in.claim(asIgnored, columns)
	}
	if err := in.claimOrder(roles.Order); err != nil {
		return err
	}
	in.join()
	out.join()
	return nil
}

// claimDefaults picks the targets and the inputs, where the user did not.
func claimDefaults(in, out *chooser, roles dataset.Roles) error {
	var err error
	switch {
	case len(roles.Targets) > 0:
	case out == in:
		err = in.claimLast()
	default:
		err = out.claimRest(asTarget)
	}
	if err != nil {
		return err
	}
	if len(roles.Inputs) == 0 {
		if in.claim(asInput, dataset.HintsOf(in.source).Inputs); len(in.order[asInput]) == 0 {
			if err := in.claimRest(asInput); err != nil {
				return err
			}
		}
		in.settleGroup()
		in.settleOrder(roles)
		if err := refuseQuantities(in.source, in.chosen(asInput), asCategories); err != nil {
			return err
		}
	}
	if roles.Classify {
		return nil
	}
	return refuseQuantities(out.source, out.chosen(asTarget), asLabels)
}

func (c *chooser) claimNames(r role, names []string) error {
	columns, err := c.expandAll(names)
	if err != nil {
		return err
	}
	for _, name := range columns {
		// To ignore one column of a matrix is no conflict.
		other := c.roles[name]
		if other != "" && other != r && (other != asIgnored || slices.Contains(names, name)) {
			return fmt.Errorf("%s, column %q can't be both %s and %s", c.source.Name(), name, r, other)
		}
	}
	c.claim(r, columns)
	return nil
}

// claim gives a role to those of the columns that have none.
func (c *chooser) claim(r role, columns []string) {
	for _, name := range columns {
		if c.roles[name] == "" {
			c.roles[name] = r
			c.order[r] = append(c.order[r], name)
		}
	}
}

// join joins the pairs, except where the user gave the parts different roles.
func (c *chooser) join() {
	c.joined = joinPairs(c.fields, func(re, im string) bool { return c.roles[re] != c.roles[im] })
}

// free lists the fields that have no role yet.
func (c *chooser) free() []dataset.Field {
	return slices.DeleteFunc(slices.Clone(c.joined), func(f dataset.Field) bool { return c.roles[parts(f)[0]] != "" })
}

// survey screens the free fields, once.
func (c *chooser) survey() {
	if c.suspects == nil {
		c.suspects = screen(c.source, c.free())
	}
}

// claimLast makes the source's own choice the target, or else the last visible column.
func (c *chooser) claimLast() error {
	c.claim(asTarget, dataset.HintsOf(c.source).Targets)
	if len(c.order[asTarget]) > 0 {
		return nil
	}
	c.survey()
	for _, f := range slices.Backward(c.free()) {
		switch s := c.suspects[f.Name]; {
		case s.suspicion == isHidden:
			continue
		case s.suspicion == isEmpty, s.suspicion != "" && f.Kind == dataset.Text:
			return fmt.Errorf("%s: the last column, %q, is the default target, but it %s; name the target with --target", c.source.Name(), f.Name, s.suspicion)
		case s.certain:
			c.notef("column %q looks as if it %s, but is the target since it is the last; name another with --target", f.Name, s.suspicion)
		}
		c.claim(asTarget, parts(f))
		break
	}
	return nil
}

// claimRest gives a role to the free fields, but for those that their names mark as no data. If that
// leaves none, numbers that only count or keep time are a sweep, and are used.
func (c *chooser) claimRest(r role) error {
	c.survey()
	free := c.free()
	alone := !slices.ContainsFunc(free, func(f dataset.Field) bool { return !c.suspects[f.Name].certain })
	flag := map[role]string{asInput: "--inputs", asTarget: "--target"}[r]
	for _, f := range free {
		s := c.suspects[f.Name]
		isSweep := s.suspicion == isCounter || s.suspicion == isTimestamp || len(free) == 1 && (s.suspicion == isID || s.suspicion == isIndex)
		switch {
		case s.suspicion == "":
		case !s.certain && s.suspicion == isDate && r == asInput:
			return fmt.Errorf("%s, column %q %s; leave it out with --ignore, or name it in --inputs to use it as a time, "+
				"or in --categories to use its text as labels", c.source.Name(), f.Name, s.suspicion)
		case !s.certain && f.Kind == dataset.Text:
			return fmt.Errorf("%s, column %q %s; leave it out with --ignore, or name it in --categories to use its text as labels", c.source.Name(), f.Name, s.suspicion)
		case !s.certain, alone && isSweep && f.Kind == dataset.Real:
			c.notef("column %q is used as %s, though it looks as if it %s; if it measures nothing, leave it out with --ignore", f.Name, r, s.suspicion)
		default:
			c.notef("left out column %q, which %s; name it in %s to use it", f.Name, s.suspicion, flag)
			continue
		}
		c.claim(r, parts(f))
	}
	return nil
}

// settleGroup makes the group column an input too, if it is a setting such as a bias.
func (c *chooser) settleGroup() {
	if !c.groupIsFree {
		return
	}
	if onlyNamesGroups(c.source, c.exact[c.group], c.chosen(asInput)) {
		c.notef("column %q names the groups, and is no input; name it in --inputs to use it as one", c.group)
		return
	}
	c.notef("column %q is an input as well as the group; if it measures nothing, name it in --ignore too", c.group)
	c.roles[c.group] = asInput
	c.order[asInput] = slices.DeleteFunc(namesOf(c.joined), func(name string) bool { return c.roles[name] != asInput })
}

// noteNegatedParts warns of a complex quantity, such as Re(Z) and -Im(Z), of which one part predicts the other.
func (c *chooser) noteNegatedParts() {
	for _, re := range c.chosen(asInput) {
		if negated, ok := negatedPart(re, c.exact); ok && c.roles[negated.Name] == asTarget {
			c.notef("column %q is an input and %q a target; to fit them as one complex target, change the sign of %[2]q and name it %q",
				re.Name, negated.Name, negated.Name[1:])
		}
	}
}

func (c *chooser) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// chosen lists the fields that have a role, in the order in which they got it.
func (c *chooser) chosen(r role) []dataset.Field {
	rank := map[string]int{}
	for i, name := range c.order[r] {
		rank[name] = i
	}
	fields := slices.DeleteFunc(slices.Clone(c.joined), func(f dataset.Field) bool { return c.roles[parts(f)[0]] != r })
	slices.SortFunc(fields, func(a, b dataset.Field) int { return cmp.Compare(rank[parts(a)[0]], rank[parts(b)[0]]) })
	return fields
}

// whyNot ends an error with the first column that was passed over.
func (c *chooser) whyNot() string {
	for _, f := range c.free() {
		if s := c.suspects[f.Name].suspicion; s != "" {
			return fmt.Sprintf(" (column %q %s)", f.Name, s)
		}
	}
	return ""
}
