package pgcatalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

// isForDump reports whether the client turns what it reads into statements. It is then not shown what is
// there only to inform, and could not be restored: the schema pgsearch, a table's format as an access
// method, a serial column's sequence, and filters and masks as policies.
func (c *System) isForDump() bool { return c.Settings.Load().Get("application_name") == "pg_dump" }

func (c *System) isLeftOutOfDump(schemaName string) bool {
	return schemaName == names.OwnSchema && c.isForDump()
}

// rulesToDump returns the statements that set a table's row filter, masks and tags, and the tag policies in force on it.
// pg_dump writes a rule's definition as it is, so they are restored into pgsearch, and PostgreSQL refuses them aloud.
func (c *System) rulesToDump(o *object) string {
	if o.table == nil || !c.isForDump() {
		return ""
	}
	own, _ := c.Catalog.Rules.Get(o.schema, o.name)
	var statements []string
	alter := func(change string) { statements = append(statements, "ALTER TABLE "+o.String()+" "+change+";") }
	if own.Filter != nil {
		function, arguments := names.SpellCallParts(*own.Filter)
		alter("SET ROW FILTER " + function + " ON (" + arguments + ")")
	}
	if len(own.Tags) > 0 {
		alter(settingTags(own.Tags))
	}
	for _, column := range own.Columns {
		subject := "ALTER COLUMN " + pgfunc.QuoteIdentifier(column.Name) + " "
		if column.Mask != nil {
			function, arguments := names.SpellCallParts(*column.Mask)
			alter(subject + "SET MASK " + function + usingColumns(arguments))
		}
		if len(column.Tags) > 0 {
			alter(subject + settingTags(column.Tags))
		}
	}
	for _, policy := range auth.TagPoliciesOn(c.Catalog, own.Tags, o.schema, o.name) {
		statements = append(statements, spellTagPolicy(policy))
	}
	return strings.Join(statements, "\n")
}

func joined[T any](items []T, separator string, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}

func settingTags(tags map[string]string) string {
	spell := func(key string) string { return command.SpellString(key) + " = " + command.SpellString(tags[key]) }
	return "SET TAGS (" + joined(slices.Sorted(maps.Keys(tags)), ", ", spell) + ")"
}

func usingColumns(arguments string) string {
	if arguments == "" {
		return ""
	}
	return " USING COLUMNS (" + arguments + ")"
}

// spellTagPolicy, unlike the policy's own statement, needs no search path.
func spellTagPolicy(p catalog.TagPolicy) string {
	scope, kind := "CATALOG main", "ROW FILTER"
	if p.Table != "" {
		scope = "TABLE " + qualifiedName{p.Schema, p.Table}.String()
	} else if p.Schema != "" {
		scope = "SCHEMA " + pgfunc.QuoteIdentifier(p.Schema)
	}
	if p.Masked != "" {
		kind = "COLUMN MASK"
	}
	function, arguments := names.SpellCallParts(p.Call)
	text := fmt.Sprintf("CREATE OR REPLACE POLICY %s ON %s %s %s TO %s",
		pgfunc.QuoteIdentifier(p.Name), scope, kind, function, joined(p.Roles, ", ", pgfunc.QuoteIdentifier))
	clause := func(keywords, content string) {
		if content != "" {
			text += " " + keywords + " " + content
		}
	}
	clause("EXCEPT", joined(p.Except, ", ", pgfunc.QuoteIdentifier))
	text += " FOR TABLES"
	clause("WHEN", spellTagCondition(p.When))
	clause("MATCH COLUMNS", joined(p.Matches, ", ", func(m catalog.ColumnMatch) string {
		return strings.TrimSuffix(spellTagCondition(m.Condition)+" AS "+quoteIfFound(m.Alias), " AS ")
	}))
	clause("ON COLUMN", quoteIfFound(p.Masked))
	return text + usingColumns(arguments) + ";"
}

func spellTagCondition(condition catalog.TagCondition) string {
	return joined(condition, " OR ", func(all []catalog.TagTest) string {
		return joined(all, " AND ", func(test catalog.TagTest) string {
			if test.Value == nil {
				return "has_tag(" + command.SpellString(test.Key) + ")"
			}
			return "has_tag_value(" + command.SpellString(test.Key) + ", " + command.SpellString(*test.Value) + ")"
		})
	})
}
