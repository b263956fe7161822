package pgfunc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Arrays have one dimension. An empty one, as in PostgreSQL, has none.
func init() {
	appendItem := inSQL("array_append", takes(AnyArray, AnyElement), AnyArray, "list_concat($1, [$2])")
	prependItem := inSQL("array_prepend", takes(AnyElement, AnyArray), AnyArray, "list_concat([$1], $2)")
	concatenate := inSQL("array_cat", takes(AnyArray, AnyArray), AnyArray,
		"CASE WHEN $1 IS NOT NULL OR $2 IS NOT NULL THEN list_concat($1, $2) END")
	for _, f := range []Function{appendItem, prependItem, concatenate} {
		register(f.seeingNulls(), f.seeingNulls().named("||"))
	}
	register(
		inSQL("cardinality", takes(AnyArray), Int4, "len($1)"),
		inSQL("array_ndims", takes(AnyArray), Int4, "CASE WHEN len($1) > 0 THEN 1 END"),
		inSQL("array_length", takes(AnyArray, Int4), Int4, "CASE WHEN $2 = 1 THEN nullif(len($1), 0) END"),
		inGo("array_lower", takes(AnyArray, Int4), Int4, ofBounds(func(lower, _ int64, _ []any) any { return lower })),
		inGo("array_upper", takes(AnyArray, Int4), Int4, ofBounds(func(_, upper int64, _ []any) any { return upper })),
		inGo("array_dims", takes(AnyArray), Text, ofBounds(func(lower, upper int64, _ []any) any {
			return fmt.Sprintf("[%d:%d]", lower, upper)
		})),
		inGo("generate_subscripts", takes(AnyArray, Int4, Bool), Int4, ofBounds(subscripts)).withDefaults(false).returningSet(),
		// DuckDB passes over NULL items, whereas no array contains one.
		inSQL("@>", takes(AnyArray, AnyArray), Bool, "list_has_all($1, $2) > (list_count($2) < len($2))").that(HasAll),
		inSQL("<@", takes(AnyArray, AnyArray), Bool, "list_has_all($2, $1) > (list_count($1) < len($1))").that(AllIn),
		inSQL("&&", takes(AnyArray, AnyArray), Bool, "list_has_any($1, $2)").that(HasAny),
		inGo("array_positions", takes(AnyArray, AnyElement), Int4Array, seeking(positionsOf)).seeingNulls(),
		inGo("array_position", takes(AnyArray, AnyElement, Int4), Int4, seeking(positionOf)).withDefaults(int64(0)).seeingNulls(),
		inGo("array_remove", takes(AnyArray, AnyElement), AnyArray, seeking(func(items []any, isSought func(any) bool, _ int64, _ []any) (any, error) {
			return slices.DeleteFunc(slices.Clone(items), isSought), nil
		})).seeingNulls(),
		inGo("array_replace", takes(AnyArray, AnyElement, AnyElement), AnyArray, seeking(replaceItems)).seeingNulls(),
		inGo("array_fill", takes(AnyElement, Int4Array), AnyArray, fillArray).seeingNulls(),
		inGo("trim_array", takes(AnyArray, Int4), AnyArray, try2(func(items []any, count int64) ([]any, error) {
			if count < 0 || count > int64(len(items)) {
				return nil, pgerr.New(pgerrcode.ArraySubscriptError, "number of elements to trim must be between 0 and %d", len(items))
			}
			return items[:len(items)-int(count)], nil
		})),
	)
}

// ofItems makes a Call that is NULL for a NULL array, its first argument. The catalog's vectors,
// which are the arrays that have a type of their own, count from 0.
func ofItems(f func(items []any, lower int64, args []any) (any, error)) callFunc {
	return func(_ *Env, types []schema.Type, args []any) (any, error) {
		switch {
		case args[0] == nil:
			return nil, nil
		case types[0].Alias != 0:
			return f(args[0].([]any), 0, args)
		}
		return f(args[0].([]any), 1, args)
	}
}

// seeking is ofItems for a function that looks for its second argument among the items.
func seeking(f func(items []any, isSought func(any) bool, lower int64, args []any) (any, error)) callFunc {
	return func(env *Env, types []schema.Type, args []any) (any, error) {
		sought := respell(types[1], args[1], appendCanonical)
		isSought := func(item any) bool { return sameItem(respell(types[1], item, appendCanonical), sought) }
		return ofItems(func(items []any, lower int64, _ []any) (any, error) { return f(items, isSought, lower, args) })(env, types, args)
	}
}

// ofBounds makes a Call that is NULL unless the array has the dimension that follows it.
func ofBounds(f func(lower, upper int64, args []any) any) callFunc {
	return ofItems(func(items []any, lower int64, args []any) (any, error) {
		if len(items) == 0 || argOr(args, 1, int64(1)) != 1 {
			return nil, nil
		}
		return f(lower, lower+int64(len(items))-1, args), nil
	})
}

func subscripts(lower, upper int64, args []any) any {
	var places []any
	for place := lower; place <= upper; place++ {
		places = append(places, place)
	}
	if reverse := args[2].(bool); reverse {
		slices.Reverse(places)
	}
	return places
}

// sameItem is IS NOT DISTINCT FROM.
func sameItem(a, b any) bool {
	if a == nil || b == nil {
		return a == b
	}
	return compareItems(a, b) == 0
}

func compareItems(a, b any) int {
	if a, ok := a.(schema.IntervalValue); ok {
		aDays, aMicros := intervalSpan(a)
		bDays, bMicros := intervalSpan(b.(schema.IntervalValue))
		return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
	}
	return schema.Compare(a, b)
}

func positionsOf(items []any, isSought func(any) bool, lower int64, _ []any) (any, error) {
	places := []any{}
	for i, item := range items {
		if isSought(item) {
			places = append(places, lower+int64(i))
		}
	}
	return places, nil
}

func positionOf(items []any, isSought func(any) bool, lower int64, args []any) (any, error) {
	if args[2] == nil {
		return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "initial position must not be null")
	}
	for i, item := range items {
		if place := lower + int64(i); place >= args[2].(int64) && isSought(item) {
			return place, nil
		}
	}
	return nil, nil
}

func replaceItems(items []any, isSought func(any) bool, _ int64, args []any) (any, error) {
	items = slices.Clone(items)
	for i, item := range items {
		if isSought(item) {
			items[i] = args[2]
		}
	}
	return items, checkItemBytes(items)
}

func fillArray(_ *Env, _ []schema.Type, args []any) (any, error) {
	sizes, _ := args[1].([]any)
	switch {
	case args[1] == nil || slices.Contains(sizes, nil):
		return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "dimension values cannot be null")
	case len(sizes) > 1:
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "arrays of more than one dimension are not supported")
	}
	count := int(uint32(argOr(sizes, 0, int64(0)))) // a negative size is too large, as in PostgreSQL
	if err := checkResultItems(count); err != nil {
		return nil, err
	}
	items := slices.Repeat(args[:1], count)
	return items, checkItemBytes(items)
}

// checkItemBytes bounds an array whose items may share memory now, but not once they are copied.
func checkItemBytes(items []any) error {
	size := int64(0)
	for _, item := range items {
		text, _ := item.(string)
		size += int64(len(text))
	}
	return CheckResultBytes(size)
}
