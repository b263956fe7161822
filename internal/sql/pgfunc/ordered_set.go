package pgfunc

import "github.com/pgsearch/pgsearch/internal/data/schema"

// ValueOfKey returns the function that looks up a key, or each of an array of keys, in an array of
// rows of a key and a value.
func ValueOfKey(returns schema.Type) *Function {
	valueOf := func(key string) string {
		return "struct_extract_at(list_filter($1, lambda pair: struct_extract_at(pair, 1) = " + key + ")[1], 2)"
	}
	f := &Function{Name: "VALUE OF KEY", Returns: returns, Lambda: true, SQL: valueOf("$2")}
	if returns.Kind == schema.List {
		f.SQL = "list_transform($2, lambda picked: " + valueOf("picked") + ")"
	}
	return f
}

// NullWithFraction returns the function that makes a percentile, or each of an array of them, NULL if its fraction is.
func NullWithFraction(returns, fractions schema.Type) *Function {
	sql := "$1"
	if fractions.Kind == schema.List {
		sql = "list_transform($1, lambda picked, place: CASE WHEN $2[place] IS NOT NULL THEN picked END)"
	}
	return &Function{Name: "NULL WITH FRACTION", Returns: returns, Lambda: true, SQL: "CASE WHEN $2 IS NOT NULL THEN " + sql + " END"}
}
