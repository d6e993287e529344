package intake

import (
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// claimOrder takes the column that orders the rows, unless its name is empty.
func (c *chooser) claimOrder(name string) error {
	if name == "" {
		return nil
	}
	columns := c.expand(name)
	if len(columns) != 1 {
		return c.unknown(name)
	}
	c.time = columns[0]
	if c.exact[c.time].Kind == dataset.Complex {
		return fmt.Errorf("%s, column %q is complex, so it gives no order", c.source.Name(), c.time)
	}
	c.claim(asIgnored, columns)
	return nil
}

// settleOrder says that the order column is no input, since later rows have times that no fit has seen.
func (c *chooser) settleOrder(roles dataset.Roles) {
	if c.time != "" && c.exact[c.time].Kind == dataset.Real && c.roles[c.time] == asIgnored && !slices.Contains(roles.Ignore, roles.Order) {
		c.notef("column %q orders the rows, and is no input; name it in --inputs to use it as one", c.time)
	}
}

// Times returns the order column's values as numbers, or nil without one.
func (b *Batch) Times() ([]float64, error) {
	column := b.order
	if column == nil {
		return nil, nil
	}
	if column.Kind == dataset.Real {
		return column.Re, nil
	}
	times := make([]float64, len(column.Text))
	for row, text := range column.Text {
		moment, ok := parseTime(text)
		times[row] = float64(moment.UnixMicro())
		if !ok {
			return nil, fmt.Errorf("%s, column %q: %q gives no order; write a number, or a date such as 2024-01-31 14:30:00", b.Place(row), column.Name, text)
		}
	}
	return times, nil
}
