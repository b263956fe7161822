package pgfunc

// Constructs are the functions that a statement cannot call by name: those that SQL has a syntax for,
// and those that planning needs. The binder works out their types.
var (
	Not         = &Function{Name: "NOT", SQL: "NOT $1"}
	IsTrue      = construct("IS TRUE", "$1 IS TRUE")
	IsNull      = construct("IS NULL", "$1 IS NULL")
	NotDistinct = construct("IS NOT DISTINCT FROM", "$1 IS NOT DISTINCT FROM $2")
	Exists      = construct("EXISTS", "EXISTS $1")
	NullIf      = construct("NULLIF", "CASE WHEN $1 = $2 THEN NULL ELSE $1 END")
	Coalesce    = construct("COALESCE", "coalesce($*)")
	Greatest    = construct("GREATEST", "greatest($*)")
	Least       = construct("LEAST", "least($*)")
	Grouping    = &Function{Name: "GROUPING", Aggregator: "grouping", SQL: "$*"}
	// FirstBy is the aggregate that gives its first argument, even if NULL, in the first row whose second is least.
	FirstBy = &Function{Name: "FIRST BY", Aggregator: "arg_min_null", SQL: "$*"}

	Array = construct("ARRAY", "[$*]")
	// DuckDB would count a negative subscript from the end.
	Item   = construct("ITEM", "CASE WHEN $2 > 0 THEN list_extract($1, $2) END")
	Slice  = construct("SLICE", "list_slice($1, CASE WHEN $2 < 1 THEN 1 ELSE $2 END, CASE WHEN $3 < 0 THEN 0 ELSE $3 END)")
	Member = construct("MEMBER OF", `CASE WHEN len($2) = 0 THEN false WHEN list_contains($2, $1) THEN true
		WHEN $1 IS NOT NULL AND list_count($2) = len($2) THEN false END`)
	// Map computes its second argument for each Element of its first.
	Map     = construct("MAP", "list_transform($1, lambda element: $2)")
	Element = construct("ELEMENT", "element")
	// Unnest makes a row of each item of a list. Several in one select list advance together.
	Unnest = construct("UNNEST", "unnest($1)")
	// Ordinals lists the numbers from 1 to the greatest Length.
	Ordinals = construct("ORDINALS", "generate_series(1, greatest($*))")
	Length   = construct("LENGTH", "len($1)")
	// Texts lists the items of a JSON array.
	Texts = construct("TEXTS", "json_extract_string($1, '$[*]')")

	// Sample is true by a chance in percent, and SeededSample by a seed, a file and a row before that.
	Sample       = construct("SAMPLE", "random() * 100 < $1")
	SeededSample = construct("SEEDED SAMPLE", "hash($1, $2, $3) % 100000000 < $4 * 1000000")
	// Perform is true once its argument has been computed, in a way that DuckDB cannot foresee.
	Perform = construct("PERFORM", "coalesce(bit_count(hash($1)), 0) <= 64")
	// Once is its argument, which is used in several places but must be computed once for a row.
	Once = construct("ONCE", "$1")
	// Ahead is its argument, a subquery of one value that is to run before the rest, which then need not wait in a join.
	Ahead = construct("AHEAD", "$1")
	// Opaque is its argument, a mask, through which no condition reaches the scan.
	Opaque = construct("OPAQUE", "$1")

	// No template fits the rest, so package emit spells each.
	And = construct("AND", "")
	Or  = construct("OR", "")
	In  = construct("IN", "")
	// Compare compares two values, and CompareAny one with the rows of a subquery.
	Compare    = &Function{Name: "COMPARE"}
	CompareAny = construct("COMPARE ANY", "")
	// Case takes conditions and results by turns, and then perhaps a result for ELSE.
	Case  = construct("CASE", "")
	Row   = construct("ROW", "")
	Field = construct("FIELD", "")
	// JSONObject takes keys and values by turns, all as JSON.
	JSONObject = construct("JSON OBJECT", "")
)

func construct(name, sql string) *Function { return &Function{Name: name, SQL: sql, SeesNulls: true} }
