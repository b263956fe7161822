package match

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// editDistance fills in the plain table. Unless whole, it gives the distance of the closest part of the text.
func editDistance(pattern, text []rune, whole bool) int {
	d := make([][]int, len(pattern)+1)
	for i := range d {
		d[i] = make([]int, len(text)+1)
		for j := range d[i] {
			switch {
			case i == 0 && !whole:
			case i == 0 || j == 0:
				d[i][j] = i + j
			case pattern[i-1] == text[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
				if i > 1 && j > 1 && pattern[i-1] == text[j-2] && pattern[i-2] == text[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	if whole {
		return d[len(pattern)][len(text)]
	}
	return slices.Min(d[len(pattern)])
}

func edited(rng *rand.Rand, alphabet, text []rune, edits int) string {
	text = slices.Clone(text)
	for ; edits > 0 && len(text) > 1; edits-- {
		at, other := rng.IntN(len(text)-1), alphabet[rng.IntN(len(alphabet))]
		switch rng.IntN(5) {
		case 0:
			text = slices.Insert(text, at, other)
		case 1:
			text = slices.Delete(text, at+1, at+2)
		case 2:
			text[at] = other
		default:
			text[at], text[at+1] = text[at+1], text[at]
		}
	}
	return string(text)
}

func TestEditsAgreeWithThePlainTable(t *testing.T) {
	rng, matched := rand.New(rand.NewPCG(17, 17)), 0
	for round := range 2500 {
		alphabet := []rune([]string{"ab", "abcdefghijkKLM 01", "aAkK\u212aéÉσςΣ中😀 i\u0130", "0123456789abcdef"}[round%4])
		s := Search{AnyCase: rng.IntN(2) == 0, Edits: 1 + rng.IntN(MaxEdits)}
		pattern := make([]rune, s.Edits+1+rng.IntN([]int{4, 12, 12, 30, 140}[round%5]))
		for i := range pattern {
			pattern[i] = alphabet[rng.IntN(len(alphabet))]
		}
		p, folded := must(s.Compile(string(pattern))), func(text string) []rune { return []rune(ruleIf(s.AnyCase, searchCase).foldString(text)) }
		values, want := make([]string, 12), make([]bool, 12)
		for i := range values {
			values[i] = randomText(rng, alphabet, 1+i%3*40) + edited(rng, alphabet, pattern, rng.IntN(s.Edits+3)) + randomText(rng, alphabet, 1+i%2*40)
			want[i] = editDistance(folded(string(pattern)), folded(values[i]), false) <= s.Edits
			spans := must(p.Highlights(t.Context(), []byte(values[i])))
			require.Equal(t, want[i], len(spans) > 0, "%s in %q", p, values[i])
			for _, span := range spans {
				matched++
				require.LessOrEqual(t, editDistance(folded(string(pattern)), folded(values[i])[span.Start:span.End], true), s.Edits)
			}
		}
		requireMatches(t, p, values, want)
	}
	require.Greater(t, matched, 10_000)
}

func TestASwapAcrossTwoPiecesIsOneEdit(t *testing.T) {
	for _, pattern := range []string{"abcdefghij", "4bf92f3577b34da6a3ce929d0e0e4736", "ab"} {
		for at := range len(pattern) - 1 {
			swapped := pattern[:at] + pattern[at+1:at+2] + pattern[at:at+1] + pattern[at+2:]
			requireMatches(t, must(Search{Edits: 1}.Compile(pattern)), []string{swapped}, []bool{true})
		}
	}
}

func TestANearFinderIsTheSameOnAnyProcessor(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 7))
	for round := range 300 {
		n := &nearFinder{newFinder("a@`z\x01 ", searchCase), 1 + round%MaxEdits}
		var text [nearBytes]byte
		for i := range text {
			text[i] = "aA@`zZ\x00\x01\x02 \x81\xe1"[rng.IntN(12)]
		}
		var want, got nearEnds
		n.findEnds(&text, &want)
		n.findEndsPortable(&text, &got)
		require.Equal(t, want[n.edits], got[n.edits])
	}
}

func TestHighlights(t *testing.T) {
	for _, c := range []struct {
		search        Search
		pattern, want string
	}{
		{Search{}, "é", "caf[é] [É]t[é]"},
		{Search{}, "", "nothing"},
		{Search{Edits: 1}, "connction", "é [Connection] lost, re[connection]s"},
		{Search{Edits: 1}, "xonnection", "a [connection]"},
		{Search{Edits: 2}, "refusedd", "[refused] by"},
		{Search{Mode: EveryWord}, "disk full", "[full] [DISK], fully [disk]"},
		{Search{Mode: EveryWord}, "disk full", "disk alone"},
		{Search{Mode: AnyWord}, "a.b b.c full", "[a.b.c] alone"},
		{Search{Mode: EveryWord, Stem: "english"}, "die connections", "İ [Dying] [connection], disconnected, 中[connected]"},
	} {
		c.search.AnyCase = true
		value := strings.NewReplacer("[", "", "]", "").Replace(c.want)
		marked := []rune(value)
		for _, span := range slices.Backward(must(must(c.search.Compile(c.pattern)).Highlights(t.Context(), []byte(value)))) {
			marked = slices.Insert(slices.Insert(marked, span.End, ']'), span.Start, '[')
		}
		require.Equal(t, c.want, string(marked))
	}
}

func TestAPatternWithEditsHasBounds(t *testing.T) {
	for text, code := range map[string]string{"éé": pgerrcode.InvalidParameterValue, strings.Repeat("a", maxFuzzyRunes+1): pgerrcode.ProgramLimitExceeded} {
		_, err := Search{Edits: 2}.Compile(text)
		require.Equal(t, code, pgerr.Code(err))
	}
}
