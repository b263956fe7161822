package pgcatalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/sql/grammar"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// spellQuery returns stored SQL as it was written, but with the schema of each table or function that the
// search path would not lead to.
func (c *System) spellQuery(sql catalog.StoredSQL) string {
	hidden := slices.DeleteFunc(slices.Clone(sql.Uses), func(use catalog.Dependency) bool { return use.SpelledSchema != "" || c.isOnPath(use.ObjectName) })
	if len(hidden) == 0 {
		return sql.Text
	}
	query, err := grammar.ParseSelect(sql.Text)
	if err != nil { // it was parsed when it was stored
		return sql.Text
	}
	var text strings.Builder
	copied := 0
	for _, mention := range grammar.BareMentions(query) {
		if i := slices.IndexFunc(hidden, func(use catalog.Dependency) bool {
			return use.SpelledName == mention.Name && use.IsFunction == mention.IsFunction
		}); i >= 0 {
			text.WriteString(sql.Text[copied:mention.Start] + pgfunc.QuoteIdentifier(hidden[i].Schema) + ".")
			copied = mention.Start
		}
	}
	return text.String() + sql.Text[copied:]
}

func (c *System) spellExpression(sql catalog.StoredSQL) string {
	const before, after = "SELECT (", "\n)"
	sql.Text = before + sql.Text + after
	return strings.TrimSuffix(strings.TrimPrefix(c.spellQuery(sql), before), after)
}

func (c *System) isOnPath(name catalog.ObjectName) bool {
	if name.IsFunction {
		found, _ := c.Scope().Function(names.Exactly(name.Name))
		return found.Schema == name.Schema
	}
	found, _ := c.find(qualifiedName{name: name.Name}, false) // a schema too many does no harm
	return found != nil && found.schema == name.Schema
}

// viewDefinition returns a query that has the view's own columns, or "" for what is no view.
func (c *System) viewDefinition(o *object) string {
	if o.stored == nil {
		return o.view
	}
	query := c.spellQuery(o.stored.Query)
	var own, sources, renamings []string
	for _, column := range o.stored.Columns {
		name, source := pgfunc.QuoteIdentifier(column.Name), pgfunc.QuoteIdentifier(column.Source)
		own, sources = append(own, name), append(sources, source)
		renamings = append(renamings, strings.Join(slices.Compact([]string{source, name}), " AS "))
	}
	alias := pgfunc.QuoteIdentifier(o.name)
	switch {
	case slices.Equal(own, sources) && (!c.isForDump() || !hasStar.MatchString(query)): // a * may have come to mean more columns
		return query + ";"
	case len(slices.Compact(slices.Sorted(slices.Values(sources)))) < len(sources):
		renamings, alias = own, alias+" ("+strings.Join(own, ", ")+")"
	}
	return "SELECT " + strings.Join(renamings, ", ") + " FROM (" + query + ") AS " + alias + ";"
}

// hasStar passes over count(*). A product is taken for one, which only costs a subquery.
var hasStar = regexp.MustCompile(`(?i)[^(]\*|\bTABLE\b`)
