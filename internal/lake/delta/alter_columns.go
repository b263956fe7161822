package delta

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// rawSchema keeps what other engines have noted in a schemaString, such as comments.
type rawSchema struct {
	Type   string            `json:"type"`
	Fields []json.RawMessage `json:"fields"`
}

// withSchema returns the table's metadata after an edit of its columns.
func (l *layout) withSchema(operation string, edit func(*rawSchema) error) (*redefinition, error) {
	var root rawSchema
	if err := json.Unmarshal([]byte(l.metadata.SchemaString), &root); err != nil {
		return nil, err
	} else if err := edit(&root); err != nil {
		return nil, err
	}
	text, err := json.Marshal(root)
	metadata := l.metadata.Complete()
	metadata.SchemaString = string(text)
	return &redefinition{metadata: metadata, operation: operation}, err
}

func (l *layout) withColumns(wanted []schema.Field, ifAbsent, hasRows bool) (*redefinition, error) {
	var added []schema.Field
	needsNoRows := false
	for _, field := range wanted {
		isPlain := !field.NotNull && field.Filler == schema.Filler{}
		switch exists := findColumn(l.fields, field.Name) >= 0; {
		case exists && ifAbsent:
		case exists:
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "column %q already exists", field.Name)
		case hasRows && !isPlain:
			return nil, unsupported("column %q would be NULL in the rows that the table has, so it cannot be added as NOT NULL, serial or with a DEFAULT", field.Name).
				WithHint("Add it without. ALTER COLUMN … SET DEFAULT then gives new rows a value.")
		default:
			added, needsNoRows = append(added, field), needsNoRows || !isPlain
		}
	}
	if len(added) == 0 {
		return &redefinition{metadata: l.metadata.Complete()}, nil
	}
	w := schemaWriter{mapped: l.isMapped(), lastID: int32(l.integer(maxColumnIDProperty, 0)), needed: map[string]bool{}}
	w.lastID = max(w.lastID, highestID(l.physical))
	object, err := w.structType(added, 0)
	if err != nil {
		return nil, err
	}
	for _, feature := range slices.Sorted(maps.Keys(w.needed)) {
		if !l.supports(feature) {
			return nil, errLacksFeature(feature)
		}
	}
	next, err := l.withSchema("ADD COLUMNS", func(root *rawSchema) error {
		for _, field := range object.Fields {
			text, err := json.Marshal(field)
			if err != nil {
				return err
			}
			root.Fields = append(root.Fields, text)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if next.needsNoRows = needsNoRows; w.mapped {
		next.metadata.Configuration[maxColumnIDProperty] = strconv.Itoa(int(w.lastID))
	}
	return next, nil
}

func highestID(fields []schema.Field) (id int32) {
	for _, field := range fields {
		id = max(id, field.ID, highestID(field.Type.Fields))
	}
	return id
}

func errLacksFeature(feature string) error {
	return unsupported("the table's protocol lacks the Delta feature %s, and ALTER TABLE does not add one", feature)
}

// withDefault sets a column's default, or with no expression drops it.
func (l *layout) withDefault(column, expression string) (*redefinition, error) {
	place := findColumn(l.fields, column)
	if place < 0 {
		return nil, conflict("the column %q was dropped", column)
	} else if l.fields[place].Filler.Always {
		return nil, invalidDefinition("column %q is a primary key, which only its serial numbers keep unique", column)
	}
	return l.withSchema("CHANGE COLUMN", func(root *rawSchema) error {
		var field map[string]json.RawMessage
		var annotations map[string]json.RawMessage
		if err := json.Unmarshal(root.Fields[place], &field); err != nil {
			return err
		}
		if _ = json.Unmarshal(field["metadata"], &annotations); annotations == nil { // it may be missing
			annotations = map[string]json.RawMessage{}
		}
		const key = ownPrefix + "default"
		// None of these can fail.
		if delete(annotations, key); expression != "" {
			annotations[key], _ = json.Marshal(schema.Filler{Expression: expression})
		}
		field["metadata"], _ = json.Marshal(annotations)
		root.Fields[place], _ = json.Marshal(field)
		return nil
	})
}
