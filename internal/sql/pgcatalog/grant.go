package pgcatalog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	generators["table_privileges"] = ofObjects("", (*reading).tableGrants)
	define("acldefault(char, oid) _aclitem", defaultACL)
	define("aclexplode(_aclitem) record", aclRows).returnsRows("grantor:oid grantee:oid privilege_type:text is_grantable:bool")
}

// granted gives the privileges that each role was granted on a table or on its schema, in their parts.
func (c *System) granted(schemaName, table string) map[string][]catalog.Privilege {
	held := make(map[string][]catalog.Privilege)
	for _, grant := range c.Catalog.Grants.Where(func(g catalog.Grant) bool { return g.Schema == schemaName && (g.Table == "" || g.Table == table) }) {
		held[grant.Role] = append(held[grant.Role], grant.Privilege.Parts()...)
	}
	return held
}

func includes(held []catalog.Privilege, wanted catalog.Privilege) bool {
	return !slices.ContainsFunc(wanted.Parts(), func(part catalog.Privilege) bool { return !slices.Contains(held, part) })
}

// privilegeNames spells out the letters of an aclitem.
var privilegeNames = map[rune]string{
	'a': "INSERT", 'r': "SELECT", 'w': "UPDATE", 'd': "DELETE", 'D': "TRUNCATE", 'x': "REFERENCES", 't': "TRIGGER",
	'X': "EXECUTE", 'U': "USAGE", 'C': "CREATE", 'T': "TEMPORARY", 'c': "CONNECT", 's': "SET", 'A': "ALTER SYSTEM",
}

// tableNeeds gives what stands behind each of PostgreSQL's privileges on a table that can be granted.
var tableNeeds = map[string]catalog.Privilege{
	"SELECT": catalog.Select, "INSERT": catalog.Insert, "DELETE": catalog.Delete, "TRUNCATE": catalog.Delete,
	"UPDATE": catalog.Modify, "MODIFY": catalog.Modify,
}

// tableLetters gives each role's privileges on a table.
func (c *System) tableLetters(table *object) map[string]string {
	letters := make(map[string]string)
	for role, held := range c.granted(table.schema, table.name) {
		for _, letter := range "arwdD" {
			if includes(held, tableNeeds[privilegeNames[letter]]) {
				letters[role] += string(letter)
			}
		}
	}
	letters[table.owner()] = ownersLetters["r"]
	return letters
}

// schemaACL never has both letters in a grantee's item, which pg_dump would write as ALL. Here that covers the schema's tables.
func (c *System) schemaACL(name string) any {
	if c.isForDump() && slices.Contains(names.SystemSchemas, name) { // or it would pass for something granted
		return nil
	}
	items, held := []any{aclItemOf(auth.FirstRole, "UC", auth.FirstRole), aclItemOf(catalog.Public, "U", auth.FirstRole)}, c.granted(name, "")
	for _, role := range slices.Sorted(maps.Keys(held)) {
		if role != auth.FirstRole && includes(held[role], catalog.CreateTable) {
			items = append(items, aclItemOf(role, "C", auth.FirstRole))
		}
	}
	return items
}

// ownersLetters and publicLetters give the privileges that a new object has, by acldefault's letter for its kind.
var (
	ownersLetters = map[string]string{
		"c": "", "r": "arwdDxt", "s": "rwU", "d": "CTc", "f": "X", "l": "U", "L": "rw", "n": "UC", "p": "sA", "t": "C", "F": "U", "S": "U", "T": "U",
	}
	publicLetters = map[string]string{"d": "Tc", "f": "X", "l": "U", "T": "U"}
)

func defaultACL(c *System, args []any) (any, error) {
	kind, owner := args[0].(string), cmp.Or(c.roleByOID(args[1].(int64)), fmt.Sprint(args[1]))
	own, known := ownersLetters[kind]
	if !known {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, "unrecognized object type abbreviation: %s", kind)
	}
	items := []any{}
	if letters := publicLetters[kind]; letters != "" {
		items = append(items, aclItemOf(catalog.Public, letters, owner))
	}
	if own != "" {
		items = append(items, aclItemOf(owner, own, owner))
	}
	return items, nil
}

var plainRole = regexp.MustCompile(`^\w*$`)

// acl makes an aclitem[], which is NULL if only the owner has privileges.
func acl(owner string, letters map[string]string) any {
	if len(letters) == 1 {
		return nil
	}
	items := []any{aclItemOf(owner, letters[owner], owner)}
	for _, role := range slices.Sorted(maps.Keys(letters)) {
		if role != owner {
			items = append(items, aclItemOf(role, letters[role], owner))
		}
	}
	return items
}

func aclItemOf(role, letters, grantor string) string {
	return aclName(role) + "=" + letters + "/" + aclName(grantor)
}

func aclName(role string) string {
	switch {
	case role == catalog.Public:
		role = ""
	case !plainRole.MatchString(role):
		role = `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
	}
	return role
}

func columnACL(grants []catalog.ColumnGrant, o *object, column string) any {
	var items []any
	for _, grant := range grants {
		if grant.Schema == o.schema && grant.Table == o.name && slices.Contains(grant.Columns, column) {
			items = append(items, aclItemOf(grant.Role, "r", o.owner()))
		}
	}
	if items == nil {
		return nil
	}
	return items
}

// aclItem matches grantee=letters/grantor. No grantee is PUBLIC, and * follows a letter that may be passed on.
var aclItem = regexp.MustCompile(`^(\w*|"(?:[^"]|"")+")=((?:[arwdDxtXUCTcsA]\*?)*)/(\w+|"(?:[^"]|"")+")$`)

// aclRows gives a row for each privilege in an aclitem[].
func aclRows(c *System, args []any) (any, error) {
	rows := []any{}
	for _, item := range args[0].([]any) {
		text, _ := item.(string)
		parts := aclItem.FindStringSubmatch(text)
		if parts == nil {
			return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type aclitem: %q", text)
		}
		grantee, granteeErr := c.aclRole(parts[1])
		grantor, grantorErr := c.aclRole(parts[3])
		if err := cmp.Or(granteeErr, grantorErr); err != nil {
			return nil, err
		}
		for i, letter := range parts[2] {
			if letter != '*' {
				rows = append(rows, []any{grantor, grantee, privilegeNames[letter], strings.HasPrefix(parts[2][i+1:], "*")})
			}
		}
	}
	return rows, nil
}

func (c *System) aclRole(spelled string) (int64, error) {
	if spelled == "" {
		return 0, nil
	}
	if spelled[0] == '"' {
		spelled = strings.ReplaceAll(spelled[1:len(spelled)-1], `""`, `"`)
	}
	return c.existingRoleOID(spelled)
}

func (r *reading) tableGrants(objects []*object) {
	yesOrNo := map[bool]string{true: "YES", false: "NO"}
	for _, o := range objects {
		if !o.isUsers() {
			continue
		}
		for role, letters := range r.tableLetters(o) {
			if role == catalog.Public {
				role = "PUBLIC"
			} else if !r.actor().IsMember(role) && !r.actor().IsSuperuser() {
				continue
			}
			for _, letter := range letters {
				r.add(row{
					"grantor": o.owner(), "grantee": role, "table_catalog": r.Own.Database, "table_schema": o.schema, "table_name": o.name,
					"privilege_type": privilegeNames[letter], "is_grantable": yesOrNo[role == o.owner()], "with_hierarchy": yesOrNo[letter == 'r'],
				})
			}
		}
	}
}
