package scan

import (
	"encoding/json"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// referenceRow is a live row, with its place in the table.
type referenceRow struct {
	file, row int
	values    []any
}

func (r referenceRow) value(column int) any {
	switch column {
	case FileColumn:
		return int64(r.file)
	case RowColumn:
		return int64(r.row)
	}
	return r.values[column]
}

// matching tests every live row by itself.
func (tb *table) matching(f Filter) (rows []referenceRow) {
	for place, file := range tb.rows {
		deleted, _ := tb.snap.Files[place].Deletes.(deletes)
		for row, values := range file {
			if (deleted.Bitmap == nil || !deleted.Contains(uint64(row))) && passes(f, values) {
				rows = append(rows, referenceRow{place, row, values})
			}
		}
	}
	return rows
}

func passes(f Filter, row []any) bool {
	switch f := f.(type) {
	case And:
		return !slices.ContainsFunc(f, func(part Filter) bool { return !passes(part, row) })
	case Or:
		return slices.ContainsFunc(f, func(part Filter) bool { return passes(part, row) })
	case Not:
		return !passes(f.Filter, row)
	case IsNull:
		return (row[f.Column] == nil) != f.Not
	case Compare:
		if row[f.Column] == nil {
			return false
		}
		order := schema.Compare(row[f.Column], f.Value)
		return [...]bool{order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0}[f.Op]
	case Text:
		return slices.ContainsFunc(textsOf(f, row[f.Column]), func(text string) bool { return f.Pattern.Match([]byte(text)) })
	}
	return true
}

// textsOf finds what a Text looks at in the value's JSON.
func textsOf(f Text, value any) []string {
	if text, plain := value.(string); plain {
		return []string{text}
	} else if value == nil {
		return nil
	}
	raw, err := nested.AppendJSON(nil, schema.NewBatch([]schema.Type{testFields[f.Column].Type}, []any{value}).Columns[0], 0)
	if err != nil {
		panic(err)
	}
	for _, key := range f.Path {
		var object map[string]json.RawMessage
		if json.Unmarshal(raw, &object) != nil || object[key] == nil {
			return nil
		}
		raw = object[key]
	}
	var decoded any
	if err := json.Unmarshal(raw, &decoded); err != nil {
		panic(err)
	}
	if _, isString := decoded.(string); f.AsText && decoded != nil && !isString {
		return []string{string(raw)}
	}
	return stringLeaves(decoded)
}

func stringLeaves(value any) (leaves []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			leaves = append(leaves, stringLeaves(element)...)
		}
	case map[string]any:
		for _, member := range value {
			leaves = append(leaves, stringLeaves(member)...)
		}
	}
	return leaves
}

// firstRows returns the first rows in an order, and all that tie with the last of them.
func firstRows(rows []referenceRow, o Order, limit int) []referenceRow {
	compare := func(a, b referenceRow) int {
		x, y := a.value(o.Column), b.value(o.Column)
		switch {
		case x == nil && y == nil:
			return 0
		case x == nil || y == nil:
			return map[bool]int{true: -1, false: 1}[(x == nil) == o.NullsFirst]
		case o.Descending:
			x, y = y, x
		}
		return schema.Compare(x, y)
	}
	rows = slices.SortedFunc(slices.Values(rows), compare)
	end := min(limit, len(rows))
	for end < len(rows) && compare(rows[end-1], rows[end]) == 0 {
		end++
	}
	return rows[:end]
}
