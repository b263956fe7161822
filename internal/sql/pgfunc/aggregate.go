package pgfunc

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func aggregate(name, aggregator string, returns schema.Type, args ...schema.Type) Function {
	return Function{Name: name, Class: Aggregate, Aggregator: aggregator, SQL: "$*", Returns: returns, Args: args}
}

func init() {
	register(
		aggregate("count", "count", Int8).orSQL("*"),
		aggregate("count", "count", Int8, Any),
		aggregate("min", "min", AnyElement, AnyElement).that(Extreme),
		aggregate("max", "max", AnyElement, AnyElement).that(Extreme),
		aggregate("any_value", "any_value", AnyElement, AnyElement),
		aggregate("bool_and", "bool_and", Bool, Bool),
		aggregate("every", "bool_and", Bool, Bool),
		aggregate("bool_or", "bool_or", Bool, Bool),
		aggregate("array_agg", "list", AnyArray, AnyElement).that(Collects),
		Function{Name: "string_agg", Class: Aggregate, Args: takes(Text, Text), Returns: Text, Specialize: joiningStrings},
		Function{Name: "string_agg", Class: Aggregate, Args: takes(Bytea, Bytea), Returns: Bytea, Specialize: joiningBytes},
	)
	for _, t := range []schema.Type{Int2, Int4, Int8} {
		for _, name := range []string{"bit_and", "bit_or", "bit_xor"} {
			register(aggregate(name, name, t, t))
		}
	}
	registerSums()
	registerStatistics()
	registerOrderedSets()
	registerJSONAggregates("json", JSON)
	registerJSONAggregates("jsonb", JSONB)
	registerWindowFunctions()
}

func joiningStrings(_ *Env, args []Operand) (Function, error) {
	if args[1].Value != nil {
		return Function{Aggregator: "string_agg", SQL: "$*", Meaning: Collects}, nil
	}
	// DuckDB takes only a constant delimiter.
	return Function{Aggregator: "list", SQL: "[$*]", Returns: schema.ListOf(TextArray), Then: &Function{
		Returns: Text, Lambda: true,
		SQL: `list_aggregate(list_transform(list_filter($1, lambda pair: pair[1] IS NOT NULL),
			lambda pair, place: concat(CASE WHEN place > 1 THEN pair[2] END, pair[1])), 'string_agg', '')`,
	}}, nil
}

// joiningBytes joins in Go, as DuckDB joins only text.
func joiningBytes(*Env, []Operand) (Function, error) {
	join := func(pairs []any) any {
		var parts []string
		for _, item := range pairs {
			pair := item.([]any)
			if value, ok := pair[0].(string); ok {
				delimiter, _ := pair[1].(string)
				parts = append(parts, delimiter, value)
			}
		}
		if parts == nil {
			return nil
		}
		return strings.Join(parts[1:], "")
	}
	return Function{Aggregator: "list", SQL: "[$*]", Returns: schema.ListOf(schema.ListOf(Bytea)), Then: &Function{Returns: Bytea, Call: pure1(join)}}, nil
}

func registerSums() {
	numericSum := aggregate("sum", "sum", Numeric, Numeric)
	numericSum.Specialize = func(_ *Env, args []Operand) (Function, error) {
		if IsVarying(args[0].Type) {
			return Function{Meaning: Totals}, nil
		}
		return Function{Returns: Exact(args[0].Type.Scale)}, nil
	}
	// DuckDB sums no intervals, so the parts are added in Go.
	ofIntervals := func(name string, finish func(sum schema.IntervalValue, count float64) (any, error)) Function {
		f := aggregate(name, "list", schema.ListOf(Interval), Interval)
		f.Then = &Function{Returns: Interval, Call: try1(func(items []any) (any, error) {
			var sum schema.IntervalValue
			count := 0
			for _, item := range items {
				if v, ok := item.(schema.IntervalValue); ok {
					sum = schema.IntervalValue{Months: sum.Months + v.Months, Days: sum.Days + v.Days, Microseconds: sum.Microseconds + v.Microseconds}
					count++
				}
			}
			if count == 0 {
				return nil, nil
			}
			return finish(sum, float64(count))
		})}
		return f
	}
	register(
		aggregate("sum", "sum", Int8, Int2),
		aggregate("sum", "sum", Int8, Int4),
		aggregate("sum", "sum", Exact(0), Int8),
		aggregate("sum", "sum", Float4, Float4),
		aggregate("sum", "sum", Float8, Float8),
		numericSum,
		ofIntervals("sum", func(sum schema.IntervalValue, _ float64) (any, error) { return sum, nil }),
		ofIntervals("avg", func(sum schema.IntervalValue, count float64) (any, error) {
			return scaleInterval(sum, func(x float64) float64 { return x / count })
		}),
	)
}

func registerStatistics() {
	for _, name := range []string{"avg", "stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"} {
		for _, t := range []schema.Type{Int2, Int4, Int8, Numeric} {
			register(aggregate(name, name, Numeric, t).that(Totals))
		}
		register(aggregate(name, name, Float8, Float8))
	}
	register(aggregate("regr_count", "regr_count", Int8, Float8, Float8))
	for _, name := range strings.Fields(`corr covar_pop covar_samp regr_avgx regr_avgy regr_intercept regr_r2 regr_slope
		regr_sxx regr_sxy regr_syy`) {
		f := aggregate(name, name, Float8, Float8, Float8)
		f.Then = &Function{Returns: Float8, SQL: "nullif($1, CAST('NaN' AS DOUBLE))"}
		register(f)
	}
}

func registerOrderedSets() {
	fractions := schema.ListOf(Float8)
	orderedSet := func(name string, returns schema.Type, args ...schema.Type) Function {
		return Function{Name: name, Class: OrderedSet, Aggregator: name, SQL: "$1", Returns: returns, Args: args, Specialize: checkFractions}
	}
	ofSeconds := orderedSet("percentile_cont", Float8, Float8, Interval).that(OfSeconds) // DuckDB interpolates no intervals
	ofSeconds.Then = &Function{Returns: Interval, SQL: "make_timestamp(CAST($1 * 1e6 AS BIGINT)) - make_timestamp(0)"}
	register(
		ofSeconds,
		orderedSet("percentile_cont", Float8, Float8, Float8),
		orderedSet("percentile_cont", fractions, fractions, Float8),
		orderedSet("percentile_disc", AnyElement, Float8, AnyElement),
		orderedSet("percentile_disc", AnyArray, fractions, AnyElement),
		Function{Name: "mode", Class: OrderedSet, Aggregator: "mode", Returns: AnyElement, Args: takes(AnyElement)},
	)
}

func checkFractions(_ *Env, args []Operand) (Function, error) {
	fractions, several := args[0].Value.([]any)
	if !several {
		fractions = []any{args[0].Value}
	}
	for _, value := range fractions {
		if fraction, ok := value.(float64); ok && (fraction < 0 || fraction > 1) {
			return Function{}, pgerr.New(pgerrcode.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
		}
	}
	return Function{}, nil
}

// registerJSONAggregates defines aggregates that join JSON texts. The planner passes each value
// through to_json first.
func registerJSONAggregates(prefix string, t schema.Type) {
	enclosed := func(opening, closing string) *Function {
		return &Function{Returns: t, Call: try1(func(members string) (any, error) {
			if strings.Contains(members, "\x01") {
				return nil, invalidArgument("field name must not be null")
			}
			return pgvalue.ParseText(t, opening+members+closing, nil)
		})}
	}
	array := aggregate(prefix+"_agg", "string_agg", Text, JSON).orSQL("coalesce($1, 'null'), ', '").that(CollectsJSON)
	array.Then = enclosed("[", "]")
	// A NULL key is an error only if FILTER keeps its row, so a byte that no JSON holds marks it.
	object := aggregate(prefix+"_object_agg", "string_agg", Text, JSON, JSON).orSQL(`CASE WHEN $1 IS NULL THEN chr(1)
		WHEN starts_with($1, '"') THEN $1 ELSE '"' || $1 || '"' END || ' : ' || coalesce($2, 'null'), ', '`)
	object.Then = enclosed("{ ", " }")
	register(array, object)
}

func registerWindowFunctions() {
	window := func(name string, returns schema.Type, args ...schema.Type) Function {
		return Function{Name: name, Class: Window, Aggregator: name, SQL: "$*", Returns: returns, Args: args}
	}
	register(
		window("row_number", Int8), window("rank", Int8).that(Ranks), window("dense_rank", Int8).that(Ranks),
		window("percent_rank", Float8).that(Ranks), window("cume_dist", Float8).that(Ranks), window("ntile", Int4, Int4),
		window("first_value", AnyElement, AnyElement), window("last_value", AnyElement, AnyElement),
		window("nth_value", AnyElement, AnyElement, Int4),
	)
	for _, name := range []string{"lag", "lead"} {
		register(
			window(name, AnyElement, AnyElement),
			window(name, AnyElement, AnyElement, Int4),
			window(name, AnyElement, AnyElement, Int4, AnyElement),
		)
	}
}
