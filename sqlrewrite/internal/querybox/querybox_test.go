package querybox

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// shown spells a term as [text], or as [name operator value | text].
func shown(c Clause) string {
	var parts []string
	for _, part := range c.Parts {
		parts = append(parts, shown(part))
	}
	text := strings.Join(parts, map[bool]string{true: " or ", false: " "}[c.AnyOf])
	if t := c.Term; t != nil {
		if text = t.Text; t.Name != "" {
			text = fmt.Sprintf("%s :%s %s | %s", t.Name, t.Operator, t.Value, text)
		}
		text = "[" + text + "]" + strings.Repeat("~", t.Edits)
	} else if len(parts) > 1 {
		text = "(" + text + ")"
	}
	return map[bool]string{true: "-"}[c.Negated] + text
}

var queries = map[string]string{
	" \t":                          "",
	`a "b  c" -d`:                  "([a] [b  c] -[d])",
	"a b OR c AND d or e":          "(([a] [b]) or ([c] [d] [or] [e]))",
	"a (b OR c) NOT(d) -( e f )":   "([a] ([b] or [c]) -[d] -([e] [f]))",
	"ORDER ANDROID NOTE":           "([ORDER] [ANDROID] [NOTE])",
	`"say \"hi\" C:\dir\\" ""`:     `([say "hi" C:\dir\] [])`,
	"- --force a-b":                "([-] [--force] [a-b])",
	`gateway~ "no  space"~2 ~ ~1`:  "([gateway]~ [no  space]~~ [~] [~1])",
	"(run(a, b) OR x)":             "(([run(a,] [b)]) or [x])",
	`agent="curl "a","b"`:          `([agent="curl] ["a","b"])`,
	"(a OR run( ) (b) f( x )":      "(([a] or [run(]) [b] [f(] [x] [)])",
	"12:30:45 10.0.0.1:80":         "([12:30:45] [10.0.0.1:80])",
	"https://a.b/c":                "[https : //a.b/c | https://a.b/c]",
	`a.b:>=5 c:="x y" error: d:*`:  `([a.b :>= 5 | a.b:>=5] [c := x y | c:="x y"] [error :  | error:] [d : * | d:*])`,
	`"a b":"c" größe:fünf~1`:       `([a b : c | "a b":"c"] [größe : fünf | größe:fünf]~)`,
	"level:(warn OR -info OR a:b)": "([level : warn | level:warn] or -[level : info | level:info] or [level : a:b | level:a:b])",

	`a "b`:                      `2: this " is not closed`,
	`a:"b\"`:                    `2: this " is not closed`,
	"a (b":                      "2: this ( is not closed",
	"(":                         "0: this ( is not closed",
	"a b)":                      "3: this ) closes nothing",
	")":                         "0: this ) closes nothing",
	"a ( )":                     "2: these brackets are empty",
	"OR a":                      "0: OR needs a term before it",
	"a OR AND b":                "5: AND needs a term before it",
	"a OR":                      "2: OR needs a term after it",
	"(a NOT)":                   "3: NOT needs a term after it",
	"abcdef~4":                  "6: ~ takes up to 3 edits",
	"ab~2":                      "2: a term must be longer than its edits",
	strings.Repeat("(", 1<<20):  "32: brackets and negations may be nested 32 deep",
	strings.Repeat("a ", 1<<20): "2000: a query may have 1000 terms",
}

func TestParse(t *testing.T) {
	for query, want := range queries {
		clause, mistake := Parse(query)
		got := shown(clause)
		if mistake != nil {
			got = fmt.Sprintf("%d: %s", mistake.At, mistake.Problem)
		}
		require.Equal(t, want, got, "%.40s", query)
	}
}

func FuzzParse(f *testing.F) {
	for query := range queries {
		f.Add(query[:min(len(query), 100)])
	}
	quote := strings.NewReplacer(`"`, `\"`, `\`, `\\`)
	f.Fuzz(func(t *testing.T, query string) {
		if _, mistake := Parse(query); mistake != nil {
			require.LessOrEqual(t, mistake.At, len(query))
		}
		clause, mistake := Parse(`"` + quote.Replace(query) + `"`)
		require.Nil(t, mistake)
		require.Equal(t, "["+query+"]", shown(clause))
	})
}
