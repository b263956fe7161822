package match

import (
	"context"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// FuzzPatterns checks that every parser gives a pattern or a client's error, and that a pattern's
// filter and need lose no value that its matcher accepts.
func FuzzPatterns(f *testing.F) {
	f.Add(`(?i)(a|b[c-e]{1,2}?)+\y(?<!x)\u00e9`, "Bc é", false)
	f.Add(`%a\_b_%k`, "a_bc\u212a", true)
	f.Add("***=[[:alpha:]] 中", "\xff中", true)
	f.Fuzz(func(t *testing.T, pattern, value string, fold bool) {
		if len(pattern) > 200 || len(value) > 200 {
			return // long inputs only slow the search down
		}
		check := func(p *Pattern, err error) {
			require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(err))
			if err != nil {
				return
			}
			if matches := p.test(t.Context(), []byte(value)); utf8.ValidString(value) {
				requireMatches(t, p, []string{value, value}, []bool{matches, matches})
			}
		}
		check(Substring(pattern, fold))
		check(Words(pattern, fold))
		check(Search{AnyCase: fold, Edits: len(value)%MaxEdits + 1}.Compile(pattern))
		for name := range languages {
			check(Search{Mode: EveryWord, Stem: name}.Compile(pattern))
		}
		check(Like(pattern, `\`, fold))
		check(LowerLike(pattern, "!"))
		check(Regex(pattern, fold))
		if translated, err := SimilarToRegex(pattern, `\`); err == nil {
			check(Regex(translated, fold))
		}
		if re, err := CompileRegexp(pattern, ""); err == nil {
			found := false
			require.NoError(t, re.Find(t.Context(), []byte(value), 0, func([]int) bool { found = true; return true }))
			require.Equal(t, re.Match([]byte(value)), found)
		}
	})
}

func TestDFAThatOutgrowsItsMemory(t *testing.T) {
	const pattern = `a[ab]{20}c` // has a million states
	rng := rand.New(rand.NewPCG(4, 4))
	p, reference := must(Regex(pattern, false)), regexp.MustCompile(pattern)
	for range 1000 {
		value := []byte(randomText(rng, []rune("ab"), 200) + "c")
		require.Equal(t, reference.Match(value), p.Match(value))
	}
}

func TestSlowExpressionIsCanceled(t *testing.T) {
	text := []byte(randomText(rand.New(rand.NewPCG(6, 6)), []rune("ab"), 1<<22))
	re, err := CompileRegexp(`(a`+strings.Repeat(`[ab]{250}`, 150)+`)(\d|a$)`, "")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = re.MatchContext(ctx, text)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, re.Find(ctx, text, 0, func([]int) bool { return true }), context.DeadlineExceeded)
	require.True(t, re.Match([]byte(strings.Repeat("b", 9)+"a"+strings.Repeat("b", 250*150)+"1")), "a canceled run leaves no wrong state")
}
