package bind

import (
	"regexp"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
	"github.com/pgsearch/pgsearch/sqlrewrite/internal/tree"
)

// RowTypeNamespace is what a Namespace must also be for a table's name to be a type.
type RowTypeNamespace interface {
	// RowType returns the columns of a table or view, whose rows the statement need not be allowed to read.
	RowType(schema, name tree.Identifier) ([]schema.Field, error)
}

// rowTypeNamed returns the type of a table's rows, if a name is a table's and no other type's.
func (b *binder) rowTypeNamed(node *pg.TypeName) (t schema.Type, ok bool) {
	tables, ok := b.Namespace.(RowTypeNamespace)
	namespace, name := qualified(node.Names)
	if _, isBuiltin := builtinNamed(name); !ok || isBuiltin && (namespace == "" || namespace == "pg_catalog") {
		return t, false
	}
	b.at(node.Location)
	path := append([]tree.Identifier{{}}, b.identifiers(node.Location, names(node.Names))...)
	fields, err := tables.RowType(path[len(path)-2], path[len(path)-1])
	if pgerr.Code(err) == pgerrcode.UndefinedTable {
		return t, false
	}
	if b.check(err); len(node.ArrayBounds) > 0 || len(node.Typmods) > 0 {
		b.refuse("an array of a table's row type, or a modifier of it,")
	}
	return schema.Type{Kind: schema.Struct, Fields: tree.Map(fields, func(f schema.Field) schema.Field {
		return schema.Field{Name: f.Name, Type: f.Type.SQL()}
	})}, true
}

// castRow converts NULL or a row to a table's row type.
func (b *binder) castRow(e *tree.Expr, to schema.Type) *tree.Expr {
	if e.Type.Kind != schema.Struct {
		return b.cast(e, to)
	} else if len(e.Type.Fields) != len(to.Fields) {
		b.fail(pgerrcode.CannotCoerce, "cannot cast a record of %d columns to a type of %d", len(e.Type.Fields), len(to.Fields))
	}
	fields := make([]named, len(to.Fields))
	for i, field := range to.Fields {
		value := b.fieldAt(e, i)
		if e.Is(pgfunc.Row) { // a literal has no type yet
			value = e.Args[i]
		}
		fields[i] = named{name: field.Name, expr: b.cast(value, field.Type)}
	}
	if e.Is(pgfunc.Row) {
		return b.row(fields)
	}
	return nullWhere(isNull(e), b.row(fields))
}

func nullWhere(condition, e *tree.Expr) *tree.Expr {
	return choice([]*tree.Expr{condition}, []*tree.Expr{tree.Null(e.Type)}, e)
}

var recordReaderName = regexp.MustCompile(`^(jsonb?)_(to|populate)_record(set)?$`)

// recordReader is a call of a function that makes rows of JSON objects.
type recordReader struct {
	// objects is the object, or each one of an array.
	objects *tree.Expr
	// base, unless it is nil, has the columns, and the values for the keys that an object lacks.
	base *tree.Expr
}

// readRecords takes a name that recordReaderName matches.
func (b *binder) readRecords(s *scope, name string, given arguments) *recordReader {
	parts := recordReaderName.FindStringSubmatch(name)
	t, args, populates, ofArray := pgfunc.JSONB, given.values, parts[2] == "populate", parts[3] != ""
	if parts[1] == "json" {
		t = pgfunc.JSON
		if populates && len(args) == 3 { // PostgreSQL still takes use_json_as_text, and ignores it
			b.argumentOf(name, args[2], pgfunc.Bool)
			args = args[:2]
		}
	}
	r := new(recordReader)
	switch {
	case len(given.names) > 0, !populates && len(args) != 1, populates && (len(args) != 2 || pgfunc.CoercionOf(args[1].Type, t) != pgfunc.Implicit):
		b.check(noFunction(name, given, false))
	case !populates:
	case args[0].Type.Kind == schema.Struct:
		r.base = args[0]
	case !args[0].IsNull() || !pgfunc.Is(args[0].Type, schema.Of(schema.Struct)): // NULL::record leaves the columns to a list
		b.fail(pgerrcode.DatatypeMismatch, "first argument of %s must be a row type", name)
	}
	r.objects = b.apply(pgfunc.JSONObjects(name, ofArray), []*tree.Expr{b.cast(args[len(args)-1], t)}, t)
	if ofArray {
		b.checkAllowed(s, tree.HasSet)
		r.objects = unnest(r.objects)
	}
	return r
}

// populatedRow binds a call that stands in an expression.
func (b *binder) populatedRow(r *recordReader) *tree.Expr {
	if r.base == nil {
		b.fail(pgerrcode.FeatureNotSupported, "could not determine the row type of the result; call the function in FROM, with a column definition list")
	}
	row := b.row(b.populated(r.objects, r.base))
	if r.objects.Has(tree.HasSet) || r.base.Is(pgfunc.Row) {
		return row
	}
	return nullWhere(and(isNull(r.base), isNull(r.objects)), row)
}

// baseOf returns the row whose columns a call in FROM gives.
func (b *binder) baseOf(r *recordReader, definitions []*pg.Node) *tree.Expr {
	switch {
	case r.base != nil && len(definitions) > 0:
		b.fail(pgerrcode.SyntaxError, "a column definition list is redundant for a function returning a named composite type")
	case r.base != nil:
		return r.base
	case len(definitions) == 0:
		b.fail(pgerrcode.SyntaxError, `a column definition list is required for functions returning "record"`)
	}
	return tree.Null(schema.Type{Kind: schema.Struct, Fields: tree.Map(definitions, func(node *pg.Node) schema.Field {
		return schema.Field{Name: node.GetColumnDef().Colname, Type: b.typeNamed(node.GetColumnDef().TypeName)}
	})})
}

// populated reads each column of a row from the member of an object that has its name.
func (b *binder) populated(object, base *tree.Expr) []named {
	columns := make([]named, len(base.Type.Fields))
	for i, field := range base.Type.Fields {
		member, input := []*tree.Expr{object, b.constant(pgfunc.Text, field.Name)}, pgfunc.MemberInput(field.Type)
		value := b.coerce(b.apply(input, member, input.Returns), field.Type)
		if !base.IsNull() {
			both := b.unify("CASE", []*tree.Expr{value, b.fieldAt(base, i)})
			value = choice([]*tree.Expr{b.apply(pgfunc.HasMember, member, pgfunc.Bool)}, both[:1], both[1])
		}
		columns[i] = named{name: field.Name, expr: value}
	}
	return columns
}
