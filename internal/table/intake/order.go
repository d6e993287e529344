package intake

import (
	"fmt"
	"slices"
	"time"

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

// timeLayouts are the ISO 8601 forms. Others, such as 01/02/2024, are ambiguous.
var timeLayouts = []string{
	time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04", "2006-01-02T15:04", "2006-01", time.TimeOnly,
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
		parses := func(layout string) bool {
			moment, err := time.Parse(layout, text)
			times[row] = float64(moment.UnixMicro())
			return err == nil
		}
		if !slices.ContainsFunc(timeLayouts, parses) {
			return nil, fmt.Errorf("%s, column %q: %q gives no order; write a number, or a date such as 2024-01-31 14:30:00", b.Place(row), column.Name, text)
		}
	}
	return times, nil
}
