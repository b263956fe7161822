package pgfunc

import (
	"math"
	"slices"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// OrderedSetOfJSON returns mode or percentile_disc as a function of the sorted values, and of the fraction or fractions.
// DuckDB's own would go by the text.
func OrderedSetOfJSON(name string) *Function {
	return &Function{Name: name, Call: func(env *Env, _ []schema.Type, args []any) (any, error) {
		sorted := slices.DeleteFunc(slices.Clone(args[0].([]any)), func(item any) bool { return item == nil })
		if len(sorted) == 0 {
			return nil, nil
		} else if len(args) == 1 {
			return modeOfJSON(sorted), nil
		} else if _, err := checkFractions(env, []Operand{{Value: args[1]}}); err != nil {
			return nil, err
		}
		return percentileOf(sorted, args[1]), nil
	}}
}

func modeOfJSON(sorted []any) (mode any) {
	for start, most := 0, 0; start < len(sorted); {
		key, end := sortKeyOf(sorted[start]), start+1
		for end < len(sorted) && sortKeyOf(sorted[end]) == key {
			end++
		}
		if end-start > most {
			mode, most = sorted[start], end-start
		}
		start = end
	}
	return mode
}

func percentileOf(sorted []any, fraction any) any {
	switch fraction := fraction.(type) {
	case float64:
		return sorted[min(max(int(math.Ceil(fraction*float64(len(sorted)))), 1), len(sorted))-1]
	case []any:
		picked := make([]any, len(fraction))
		for i, each := range fraction {
			picked[i] = percentileOf(sorted, each)
		}
		return picked
	}
	return nil
}
