package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Definition describes a new table.
type Definition struct {
	// ID is the table's id in its log. A random one is made if it is empty.
	ID          string
	Fields      []schema.Field
	PartitionBy []string
	ClusterBy   []string
	Properties  map[string]string
	// IsTemporary says that it will never have a log, and so may have types that Delta lacks.
	IsTemporary bool
}

// IsOnlyTemporary reports whether a type is one that data files can hold, but Delta cannot name.
func IsOnlyTemporary(t schema.Type) bool {
	return t.Kind == schema.UUID || t.Kind == schema.Time || t.Alias == pgtype.InetOID
}

// restoreTypes gives the fields of a temporary table the types for which its schemaString has stand-ins.
func restoreTypes(fields, declared []schema.Field) {
	for i, field := range declared {
		if IsOnlyTemporary(field.Type) {
			fields[i].Type = field.Type
		}
		restoreTypes(fields[i].Type.Fields, field.Type.Fields)
	}
}

// Create writes version 0 of a table. If the folder has one already, the SQLSTATE is 42P07, and if
// it has other files, 58P02.
func Create(ctx context.Context, s store.FS, footers *parquet.Cache, location string, d Definition) (*Table, error) {
	l, err := d.layout()
	if err != nil {
		return nil, err
	}
	t := Open(s, footers, location)
	taken := pgerr.New(pgerrcode.DuplicateTable, "there is a Delta table in %s already", location)
	// The folder is listed first, so that the files of a rival's new table are not taken for a stranger's.
	notEmpty := t.checkEmpty(ctx)
	// Version 0 may have been cleaned from the log, so writing it is no test.
	if exists, err := t.log.Exists(ctx); exists {
		return nil, taken
	} else if err := cmp.Or(notEmpty, err); err != nil {
		return nil, err
	}
	err = t.log.Commit(ctx, 0, l.creation("CREATE TABLE"))
	if errors.Is(err, deltalog.ErrTaken) {
		return nil, taken
	} else if err != nil {
		return nil, err
	}
	return t, nil
}

// creation returns the actions with which a table's log starts.
func (l *layout) creation(operation string) []deltalog.Action {
	info := l.describe(commitInfo{Operation: operation, IsBlindAppend: true, InEmptyFolder: true}, 0)
	return []deltalog.Action{info, {Protocol: l.protocol}, {Metadata: l.metadata}}
}

func (d Definition) layout() (*layout, error) {
	properties, needed, err := checkProperties(d.Properties)
	if err != nil {
		return nil, err
	}
	if len(d.ClusterBy) > 0 {
		if _, isSet := properties[clusterByProperty]; isSet {
			return nil, invalidDefinition("CLUSTER BY and the property %s cannot both be given", clusterByProperty)
		}
		properties[clusterByProperty] = joinNames(d.ClusterBy)
	}
	w := schemaWriter{mapped: cmp.Or(properties[mappingProperty], noMapping) != noMapping, needed: needed, isTemporary: d.IsTemporary}
	root, err := w.structType(d.Fields, 0)
	if err != nil {
		return nil, err
	}
	schemaString, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	partitionColumns, err := d.partitionColumns()
	if err != nil {
		return nil, err
	}
	if w.mapped {
		properties[maxColumnIDProperty] = strconv.Itoa(int(w.lastID))
	}
	if needed[rowTracking] {
		properties[rowIDColumnProperty] = "_row-id-col-" + uuid.NewString()
		properties[rowVersionColumnProperty] = "_row-commit-version-col-" + uuid.NewString()
		needed[domainMetadata] = true
	}
	l, err := newLayout(protocolFor(needed), &deltalog.Metadata{
		ID: cmp.Or(d.ID, uuid.NewString()), Format: deltalog.Format{Provider: "parquet", Options: map[string]string{}},
		SchemaString: string(schemaString), PartitionColumns: partitionColumns,
		CreatedTime: new(time.Now().UnixMilli()), Configuration: properties,
	})
	if err == nil {
		restoreTypes(l.fields, d.Fields)
		restoreTypes(l.physical, d.Fields)
		_, err = l.clusterColumns()
	}
	if err == nil {
		_, err = l.retention()
	}
	if err == nil {
		_, err = lake.KeysOf(l.fields, properties)
	}
	return l, err
}

func (d Definition) partitionColumns() ([]string, error) {
	names := []string{}
	for _, name := range d.PartitionBy {
		column := findColumn(d.Fields, name)
		if column < 0 {
			return nil, pgerr.New(pgerrcode.UndefinedColumn, "partition column %q does not exist", name)
		}
		switch field := d.Fields[column]; {
		case slices.Contains(names, field.Name):
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "partition column %q is named twice", name)
		case field.Type.Nested() || field.Type.Kind == schema.Binary || IsOnlyTemporary(field.Type):
			return nil, invalidDefinition("a table cannot be partitioned by column %q of type %s", name, field.Type)
		default:
			names = append(names, field.Name)
		}
	}
	if len(names) == len(d.Fields) {
		return nil, invalidDefinition("a table needs a column that it is not partitioned by")
	}
	return names, nil
}

// protocolFor returns the oldest protocol that has the features, which the most engines accept.
func protocolFor(needed map[string]bool) *deltalog.Protocol {
	needed[appendOnly], needed[invariants] = true, true // Spark enforces NOT NULL as an invariant
	legacy := &deltalog.Protocol{MinReaderVersion: 1}
	listed := &deltalog.Protocol{MinReaderVersion: 1, MinWriterVersion: featuresWriterVersion}
	mustList := false
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		feature := features[name]
		mustList = mustList || feature.since == 0
		legacy.MinWriterVersion = max(legacy.MinWriterVersion, feature.since)
		listed.WriterFeatures = append(listed.WriterFeatures, name)
		if feature.readers {
			legacy.MinReaderVersion, listed.MinReaderVersion = mappingReaderVersion, featuresReaderVersion
			listed.ReaderFeatures = append(listed.ReaderFeatures, name)
		}
	}
	if mustList {
		return listed
	}
	return legacy
}

// schemaWriter turns fields into a schemaString's types, and notes the features that they need.
type schemaWriter struct {
	mapped, isTemporary bool
	lastID              int32
	needed              map[string]bool
}

func (w *schemaWriter) structType(fields []schema.Field, depth int) (*typeJSON, error) {
	if len(fields) == 0 {
		return nil, invalidDefinition("a table or struct needs at least one column")
	}
	object := &typeJSON{nestedJSON: nestedJSON{Type: "struct"}}
	seen := map[string]bool{}
	for _, field := range fields {
		folded := strings.ToLower(field.Name)
		if seen[folded] {
			return nil, pgerr.New(pgerrcode.DuplicateColumn, "column %q specified more than once", field.Name).
				WithDetail("Delta's column names must differ in more than case.")
		} else if field.Name == "" {
			return nil, invalidDefinition("a column needs a name")
		}
		seen[folded] = true
		f := fieldJSON{Name: field.Name, Nullable: new(!field.NotNull), Metadata: fieldMetadata{Filler: field.Filler}}
		if w.mapped {
			w.lastID++
			f.Metadata.ID, f.Metadata.PhysicalName = w.lastID, "col-"+uuid.NewString()
		}
		var err error
		f.Type, err = w.typeOf(field.Type, depth)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		object.Fields = append(object.Fields, f)
	}
	return object, nil
}

func (w *schemaWriter) typeOf(t schema.Type, depth int) (_ *typeJSON, err error) {
	if depth > maxTypeDepth {
		return nil, errTooDeep
	}
	var container nestedJSON
	switch t.Kind {
	case schema.Struct:
		return w.structType(t.Fields, depth+1)
	case schema.List:
		container = nestedJSON{Type: "array", ContainsNull: new(!t.Fields[0].NotNull)}
		container.ElementType, err = w.typeOf(t.Element(), depth+1)
	case schema.Map:
		container = nestedJSON{Type: "map", ValueContainsNull: new(!t.Fields[1].NotNull)}
		container.KeyType, err = w.typeOf(t.Fields[0].Type, depth+1)
		if err == nil {
			container.ValueType, err = w.typeOf(t.Fields[1].Type, depth+1)
		}
	default:
		name, err := w.scalarName(t)
		return &typeJSON{scalar: name}, err
	}
	return &typeJSON{nestedJSON: container}, err
}

func (w *schemaWriter) scalarName(t schema.Type) (string, error) {
	if w.isTemporary && IsOnlyTemporary(t) {
		return "binary", nil
	}
	switch t.Kind {
	case schema.Decimal:
		name := fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
		if _, valid := scalarType(name); !valid {
			return "", invalidDefinition("a decimal needs a precision from 1 to %d, and a scale within it", schema.MaxPrecision)
		}
		return name, nil
	case schema.TimestampNTZ:
		w.needed[timestampNtz] = true
	case schema.Variant:
		w.needed[variantType] = true
	}
	for name, kind := range scalarKinds {
		if kind == t.Kind && kind != schema.Void {
			return name, nil
		}
	}
	return "", unsupported("Delta has no type %s", t).WithHint("Declare the column as STRING.")
}

func invalidDefinition(format string, args ...any) error {
	return pgerr.New(pgerrcode.InvalidTableDefinition, format, args...)
}
