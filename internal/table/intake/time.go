package intake

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/newel-ml/newel/dataset"
)

// timeLayouts are the ISO 8601 forms. Others, such as 01/02/2024, are ambiguous.
var timeLayouts = []string{
	time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04", "2006-01-02T15:04", "2006-01", time.TimeOnly,
}

// parseTime takes a time without a zone to be in UTC, and one without a date to be on 1970-01-01.
func parseTime(text string) (_ time.Time, ok bool) {
	for _, layout := range timeLayouts {
		moment, err := time.Parse(layout, text)
		if err == nil && layout == time.TimeOnly {
			return moment.AddDate(1970, 0, 0), true
		} else if err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

// findDates names those of the fields that mostly hold dates, unless the user has said that they are categories.
func findDates(source dataset.Source, fields []dataset.Field) (names []string) {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f dataset.Field) bool { return f.Kind != dataset.Text || isCategory(source, f) })
	visitFirstBlock(source, fields, func(block *dataset.Block) {
		for _, c := range block.Columns {
			if mostMatch(c.Text, datePattern()) {
				names = append(names, c.Name)
			}
		}
	})
	return names
}

// readTimes turns a column of dates into seconds since 1970.
func readTimes(c *dataset.Column, place func(int) string) (dataset.Column, error) {
	seconds := make([]float64, len(c.Text))
	for row, text := range c.Text {
		moment, ok := parseTime(text)
		switch {
		case ok:
			seconds[row] = float64(moment.Unix()) + float64(moment.Nanosecond())/1e9
		case text == "" || text == "NaT":
			seconds[row] = math.NaN()
		default:
			return dataset.Column{}, fmt.Errorf("%s, column %q: %q is not an ISO 8601 time; "+
				"write it as 2024-01-31 or 2024-01-31 14:30:00, or fit with the column in --categories if it holds labels",
				place(row), c.Name, text)
		}
	}
	return dataset.Reals(c.Name, seconds), nil
}
