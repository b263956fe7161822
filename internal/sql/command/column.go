package command

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var serialTypes = map[string]schema.Kind{
	"smallserial": schema.Int16, "serial2": schema.Int16, "serial": schema.Int32, "serial4": schema.Int32,
	"bigserial": schema.Int64, "serial8": schema.Int64,
}

var constraintWords = []string{"PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "FOREIGN", "CONSTRAINT", "GENERATED"}

func (r *reader) refuseConstraint() {
	if next := r.peek(); slices.ContainsFunc(constraintWords, next.Is) {
		r.fail(unsupported("%s in a table's definition", strings.ToUpper(next.Text)).
			WithHint("The only constraints are NOT NULL, and PRIMARY KEY after the type serial."))
	}
}

// column reads a column's definition.
func (r *reader) column() schema.Field {
	r.refuseConstraint()
	field := schema.Field{Name: r.identifier().Name}
	if kind, isSerial := serialTypes[strings.ToLower(r.peek().Text)]; isSerial {
		r.next()
		field.Type, field.NotNull, field.Filler.Serial = schema.Of(kind), true, true
	} else {
		field.Type = r.columnType(0)
	}
	for filler := &field.Filler; ; {
		switch {
		case r.accept("NOT NULL"):
			field.NotNull = true
		case !field.NotNull && r.accept("NULL"):
		case r.accept("COMMENT"):
			r.stringConstant()
		case filler.Serial && r.accept("PRIMARY KEY"):
			filler.Always = true
		case r.accept("DEFAULT"):
			if filler.Serial || filler.Expression != "" {
				r.fail(pgerr.New(pgerrcode.SyntaxError, "multiple default values specified for column %q", field.Name))
			}
			filler.Expression = r.defaultExpression()
		default:
			r.refuseConstraint()
			return field
		}
	}
}

// defaultExpression returns the text up to the next part of a column's definition. Planning checks it.
func (r *reader) defaultExpression() string {
	start, end, depth := r.peek().Start, -1, 0
	for len(r.tokens) > 0 {
		next := r.peek()
		isClause := end >= 0 && (slices.ContainsFunc(constraintWords, next.Is) || slices.ContainsFunc([]string{"NOT", "NULL", "COMMENT", "DEFAULT"}, next.Is))
		if depth == 0 && (isClause || next.Is(",") || next.Is(")")) {
			break
		}
		switch {
		case next.Is("(") || next.Is("[") || next.Is("CASE"):
			depth++
		case next.Is(")") || next.Is("]") || next.Is("END"):
			depth--
		}
		end = r.next().End()
	}
	if end < 0 {
		r.failExpecting("an expression")
		return ""
	}
	return r.text[start:end]
}

// CheckColumns refuses a list of columns that no table may have.
func CheckColumns(fields []schema.Field) *pgerr.Error {
	isKey := func(f schema.Field) bool { return f.Filler.Always }
	if key := slices.IndexFunc(fields, isKey); slices.ContainsFunc(fields[key+1:], isKey) {
		return pgerr.New(pgerrcode.InvalidTableDefinition, "multiple primary keys are not allowed")
	} else if len(fields) > maxColumns {
		return pgerr.New(pgerrcode.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	return nil
}
