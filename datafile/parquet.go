package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/newel-ml/newel/dataset"
)

// A parquetTable streams the flat columns of one Parquet file, or of several.
type parquetTable struct {
	file    *File
	rows    int64
	groups  []parquet.RowGroup
	columns []parquetColumn
	rewound []atomic.Pointer[parquetCursor] // for each column, one that the next scan may take
}

// A parquetColumn decodes its values with number or else with text.
type parquetColumn struct {
	*parquet.Column
	number func(parquet.Value) float64
	text   func(parquet.Value) string
	plain  bool // whether its numbers are just as they are stored
	// implied has, in place of all that, the values of a column that is not stored.
	implied []series
}

func (f *File) readParquet(parts ...parquetPart) error {
	t := &parquetTable{file: f}
	var first *parquet.File
	var names []string // of the implied columns, which come first so that none is the default target
	for _, part := range parts {
		file, err := parquet.OpenFile(part.data, part.data.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return f.damaged(fmt.Errorf("%s%w", strings.TrimPrefix(part.name+": ", ": "), err))
		}
		if err := f.checkParquetSizes(file.Metadata(), allowanceFor(part.data.Size())); err != nil {
			return err
		}
		own, values := part.implied(file.NumRows())
		for _, index := range pandasIndexes(file) {
			// Other programs keep this metadata when they filter or split a table, and it then counts other rows.
			if r := index.rangeIndex; r.Name != "" && math.Ceil((r.Stop-r.Start)/r.Step) == float64(file.NumRows()) {
				own, values = append(own, r.Name), append(values, series{rows: file.NumRows(), start: r.Start, step: r.Step})
			}
		}
		if first == nil {
			first, names, t.columns = file, own, make([]parquetColumn, len(own))
		} else if !slices.Equal(own, names) || !parquet.EqualNodes(file.Schema(), first.Schema()) {
			return f.errorf("%s and %s differ in their columns or types; save all the parts alike", parts[0].name, part.name)
		}
		for i, s := range values {
			t.columns[i].implied = append(t.columns[i].implied, s)
		}
		t.rows, t.groups = t.rows+file.NumRows(), append(t.groups, file.RowGroups()...)
	}
	var fields []dataset.Field
	for i, name := range names {
		fields = append(fields, dataset.Field{Name: name, Kind: kindOf(t.columns[i].implied)})
	}
	return t.addStored(first, fields)
}

// addStored sets the file's columns to the given ones, and then those that are stored.
func (t *parquetTable) addStored(file *parquet.File, fields []dataset.Field) error {
	f, leaves := t.file, parquetLeaves(file.Root(), nil)
	if len(leaves) > maxColumns {
		return f.tooWide(len(leaves))
	}
	// pandas stores a frame's index last, where it would be taken for the target. In its CSV that comes first.
	isIndex := map[string]int{}
	for _, index := range pandasIndexes(file) {
		isIndex[index.stored] = 1
	}
	slices.SortStableFunc(leaves, func(a, b *parquet.Column) int { return isIndex[b.Name()] - isIndex[a.Name()] })
	var skipped []string
	for _, leaf := range leaves {
		c, field := newParquetColumn(leaf), dataset.Field{Name: strings.Join(leaf.Path(), "."), Kind: dataset.Real}
		if leaf.MaxRepetitionLevel() > 0 {
			skipped = append(skipped, leaf.Path()[0])
			continue
		}
		if c.text != nil {
			field.Kind = dataset.Text
		}
		if strings.HasPrefix(field.Name, "__index_level_") {
			field.Name = ""
		}
		t.columns, fields = append(t.columns, c), append(fields, field)
	}
	if len(fields) == 0 {
		return f.errorf("the file has no column of single values; spread its lists over columns")
	}
	if skipped != nil {
		f.notef("left out %s, since a list is not a value", strings.Join(slices.Compact(skipped), ", "))
	}
	t.rewound = make([]atomic.Pointer[parquetCursor], len(fields))
	return f.setColumns(fields, t)
}

// checkParquetSizes refuses a footer that claims too much, or whose counts disagree.
func (f *File) checkParquetSizes(footer *parquetformat.FileMetaData, limit int64) error {
	rows, allowance := footer.NumRows, limit
	for _, group := range footer.RowGroups {
		rows -= max(0, group.NumRows)
		for _, chunk := range group.Columns {
			size := chunk.MetaData.TotalUncompressedSize
			if size < 0 || size > allowance {
				return f.overAllowance()
			}
			allowance -= size
		}
	}
	if rows != 0 || footer.NumRows < 0 {
		return f.damaged(errors.New("its counts of rows disagree"))
	}
	if footer.NumRows > limit {
		return f.overAllowance()
	}
	return nil
}

func parquetLeaves(c *parquet.Column, leaves []*parquet.Column) []*parquet.Column {
	for _, child := range c.Columns() {
		if child.Leaf() {
			leaves = append(leaves, child)
		}
		leaves = parquetLeaves(child, leaves)
	}
	return leaves
}

// A pandasIndex is a level of a frame's index: a stored column, or evenly spaced numbers that only the metadata has.
type pandasIndex struct {
	stored     string
	rangeIndex struct {
		Name              string
		Start, Stop, Step float64
	}
}

func pandasIndexes(file *parquet.File) []pandasIndex {
	var frame struct {
		Levels []json.RawMessage `json:"index_columns"`
	}
	metadata, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(metadata), &frame) // other programs write none
	indexes := make([]pandasIndex, len(frame.Levels))
	for i, level := range frame.Levels { // each is one of the two
		_, _ = json.Unmarshal(level, &indexes[i].stored), json.Unmarshal(level, &indexes[i].rangeIndex)
	}
	return indexes
}

func newParquetColumn(leaf *parquet.Column) parquetColumn {
	c, kind := parquetColumn{Column: leaf}, leaf.Type().Kind()
	var logical any
	if l := leaf.Type().LogicalType(); l != nil {
		logical = l.Value
	}
	integer, _ := logical.(*parquetformat.IntType)
	switch l := logical.(type) {
	case *parquetformat.DecimalType:
		c.number = func(v parquet.Value) float64 { return fromDecimal(v, l.Scale) }
	case *parquetformat.Float16Type:
		c.number = func(v parquet.Value) float64 { b := v.ByteArray(); return fromHalf(uint16(b[0]) | uint16(b[1])<<8) }
	case *parquetformat.DateType:
		c.text = func(v parquet.Value) string { return time.Unix(86400*wholeValue(v), 0).UTC().Format(time.DateOnly) }
	case *parquetformat.TimestampType:
		c.text = spellTime(l.Unit, "2006-01-02 15:04:05.999999999")
	case *parquetformat.TimeType:
		c.text = spellTime(l.Unit, "15:04:05.999999999")
	}
	switch {
	case c.number != nil || c.text != nil:
	case kind == parquet.Double:
		c.plain, c.number = true, parquet.Value.Double
	case kind == parquet.Float:
		c.plain, c.number = true, func(v parquet.Value) float64 { return float64(v.Float()) }
	case kind == parquet.Boolean: // as pandas spells it in CSV
		c.text = func(v parquet.Value) string { return [2]string{"False", "True"}[v.Byte()&1] }
	case kind == parquet.Int32 && integer != nil && !integer.IsSigned:
		c.number = func(v parquet.Value) float64 { return float64(v.Uint32()) }
	case kind == parquet.Int64 && integer != nil && !integer.IsSigned:
		c.number = func(v parquet.Value) float64 { return float64(v.Uint64()) }
	case kind == parquet.Int32, kind == parquet.Int64:
		c.plain, c.number = true, func(v parquet.Value) float64 { return float64(wholeValue(v)) }
	case kind == parquet.Int96: // Spark's time stamp: nanoseconds, and then a Julian day
		c.text = func(v parquet.Value) string {
			const unixDay = 2440588
			w := v.Int96()
			return time.Unix(86400*(int64(w[2])-unixDay), int64(w[1])<<32|int64(w[0])).UTC().Format(time.DateTime)
		}
	default:
		c.text = func(v parquet.Value) string { return tidy(string(v.ByteArray())) }
	}
	return c
}

func wholeValue(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func spellTime(unit parquetformat.TimeUnit, layout string) func(parquet.Value) string {
	perSecond := int64(time.Second / unit.Value.Duration())
	return func(v parquet.Value) string {
		ticks := wholeValue(v)
		return time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)).UTC().Format(layout)
	}
}

// fromDecimal goes through the digits, and so rounds as the same number in a text file does.
func fromDecimal(v parquet.Value, scale int32) float64 {
	var digits big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(wholeValue(v))
	} else if b := v.ByteArray(); len(b) > 64 {
		return math.Inf(1)
	} else if digits.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
		digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	x, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", &digits, -int64(scale)), 64)
	return x
}
