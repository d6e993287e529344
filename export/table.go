package export

import (
	"slices"
	"strings"
)

// A table is a constant array, in row-major order.
type table struct {
	Name  string
	Shape []int
	// Index says that the values are places in another array, counted from 0.
	Index  bool
	values []float64
}

// table returns the table of a name, or nil if the network has no need of it.
func (n *network) table(name string) *table {
	if i := slices.IndexFunc(n.Tables, func(t *table) bool { return t.Name == name }); i >= 0 {
		return n.Tables[i]
	}
	return nil
}

// Len returns the length of a table, or 0 if there is none.
func (n *network) Len(name string) int {
	if t := n.table(name); t != nil {
		return t.Shape[0]
	}
	return 0
}

// newTable adds a table of zeros.
func (n *network) newTable(name string, shape ...int) *table {
	size := 1
	for _, length := range shape {
		size *= length
	}
	t := &table{Name: name, Shape: shape, values: make([]float64, size)}
	n.Tables = append(n.Tables, t)
	return t
}

// append lengthens a list, which it starts if need be.
func (n *network) append(name string, values ...float64) *table {
	t := n.table(name)
	if t == nil {
		t = n.newTable(name, 0)
	}
	t.values = append(t.values, values...)
	t.Shape[0] += len(values)
	return t
}

func (n *network) appendIndex(name string, index int) { n.append(name, float64(index)).Index = true }

// at returns the part of the table whose first index is i.
func (t *table) at(i int) *table {
	size := len(t.values) / t.Shape[0]
	return &table{t.Name, t.Shape[1:], t.Index, t.values[i*size:][:size]}
}

// column returns the part of a matrix whose second index is k.
func (t *table) column(k int) *table {
	part := &table{Name: t.Name, Shape: t.Shape[:1], Index: t.Index}
	for i := range t.Shape[0] {
		part.values = append(part.values, t.at(i).values[k])
	}
	return part
}

// flat returns the table as one list.
func (t *table) flat() *table { return &table{t.Name, []int{len(t.values)}, t.Index, t.values} }

// lines spells the values, each with a comma, in lines of a readable length.
func (t *table) lines(number func(float64) string) (lines []string) {
	const width = 96
	var line strings.Builder
	for _, value := range t.values {
		text := number(value) + ","
		if line.Len() > 0 && line.Len()+len(text) >= width {
			lines = append(lines, line.String())
			line.Reset()
		} else if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(text)
	}
	return append(lines, line.String())
}

// nested spells the table as lists within lists, between a pair of brackets.
func (t *table) nested(number func(float64) string, brackets, indent string) string {
	const step = "    "
	var lines []string
	if len(t.Shape) == 1 {
		lines = t.lines(number)
	} else {
		for i := range t.Shape[0] {
			lines = append(lines, t.at(i).nested(number, brackets, indent+step)+",")
		}
	}
	if len(lines) == 1 && !strings.Contains(lines[0], "\n") {
		return brackets[:1] + strings.TrimSuffix(lines[0], ",") + brackets[1:]
	}
	inside := "\n" + indent + step
	return brackets[:1] + inside + strings.Join(lines, inside) + "\n" + indent + brackets[1:]
}
