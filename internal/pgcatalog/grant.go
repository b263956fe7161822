package pgcatalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
)

func init() { generators["table_privileges"] = (*reading).tableGrants }

// grantees lists the roles that were granted a privilege on a table or on its schema.
func (c *Catalog) grantees(privilege catalog.Privilege, schemaName, table string) (roles []string) {
	for _, grant := range c.store().Grants.Where(func(g catalog.Grant) bool {
		return g.Privilege == privilege && g.Schema == schemaName && (g.Table == "" || g.Table == table)
	}) {
		roles = append(roles, grant.Role)
	}
	return slices.Compact(roles)
}

// privilegeNames spells out the letters of an aclitem.
var privilegeNames = map[rune]string{
	'a': "INSERT", 'r': "SELECT", 'w': "UPDATE", 'd': "DELETE", 'D': "TRUNCATE", 'x': "REFERENCES", 't': "TRIGGER",
}

// tableLetters gives each role's privileges on a table. MODIFY stands for all of PostgreSQL's ways to write.
func (c *Catalog) tableLetters(table *object) map[string]string {
	letters := make(map[string]string)
	for _, role := range c.grantees(catalog.Modify, table.schema, table.name) {
		letters[role] = "awdD"
	}
	for _, role := range c.grantees(catalog.Select, table.schema, table.name) {
		letters[role] = map[string]string{"": "r", "awdD": "arwdD"}[letters[role]]
	}
	letters[c.source.Identity().Owner] = "arwdDxt"
	return letters
}

func (c *Catalog) tableACL(table *object) any { return c.acl(c.tableLetters(table)) }

func (c *Catalog) schemaACL(name string) any {
	letters := map[string]string{catalog.Public: "U", c.source.Identity().Owner: "UC"}
	for _, role := range c.grantees(catalog.CreateTable, name, "") {
		letters[role] = "UC"
	}
	return c.acl(letters)
}

var plainRole = regexp.MustCompile(`^\w*$`)

// acl makes an aclitem[], which is NULL if only the owner has privileges.
func (c *Catalog) acl(letters map[string]string) any {
	if len(letters) == 1 {
		return nil
	}
	spell := func(role string) string {
		switch {
		case role == catalog.Public:
			return ""
		case plainRole.MatchString(role):
			return role
		}
		return `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
	}
	owner := c.source.Identity().Owner
	item := func(role string) any { return spell(role) + "=" + letters[role] + "/" + spell(owner) }
	items := []any{item(owner)}
	for _, role := range slices.Sorted(maps.Keys(letters)) {
		if role != owner {
			items = append(items, item(role))
		}
	}
	return items
}

func (r *reading) tableGrants() error {
	all, err := r.objects(r.ctx)
	if err != nil {
		return err
	}
	me := r.source.Identity()
	yesOrNo := map[bool]string{true: "YES", false: "NO"}
	for _, o := range all.objects {
		if o.table == nil {
			continue
		}
		for role, letters := range r.tableLetters(o) {
			if role == catalog.Public {
				role = "PUBLIC"
			} else if role != me.Role && !r.isSuperuser(me.Role) {
				continue
			}
			for _, letter := range letters {
				r.add(row{
					"grantor": me.Owner, "grantee": role, "table_catalog": me.Database, "table_schema": o.schema, "table_name": o.name,
					"privilege_type": privilegeNames[letter], "is_grantable": yesOrNo[role == me.Owner], "with_hierarchy": yesOrNo[letter == 'r'],
				})
			}
		}
	}
	return nil
}
