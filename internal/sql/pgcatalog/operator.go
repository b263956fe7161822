package pgcatalog

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func init() {
	defineObjectName("regoperator", findOperator, func(c *System, oid int64) (string, error) {
		if r := c.routines().byOID[oid]; r != nil && r.isOperator() {
			return r.operatorSignature(), nil
		}
		return "", nil
	})
}

func (r *routine) operatorSignature() string {
	return r.Name + "(" + strings.Repeat("NONE,", 2-len(r.Args)) + strings.ReplaceAll(r.arguments, ", ", ",") + ")"
}

func findOperator(c *System, text string) (int64, error) {
	name, rest, _ := strings.Cut(text, "(")
	if left, right, _ := strings.Cut(rest, ","); strings.EqualFold(strings.TrimSpace(left), "NONE") {
		rest = right
	}
	oid, err := findOverload(c, `"`+strings.TrimSpace(name)+`"(`+rest)
	if pgerr.Code(err) == pgerrcode.UndefinedFunction || err == nil && !c.routines().byOID[oid].isOperator() {
		return 0, pgerr.New(pgerrcode.UndefinedFunction, "operator does not exist: %s", text)
	}
	return oid, err
}
