package match

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func must[T any](p T, err error) T {
	if err != nil {
		panic(err)
	}
	return p
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		pattern       *Pattern
		match, reject []string
	}{
		{must(Substring("", false)), []string{"", "x"}, nil},
		{must(Substring(`50%.\`, false)), []string{`at 50%.\ now`}, []string{`50%x\`, "50"}},
		{must(Substring("300k", true)), []string{"300K", "300\u212a"}, []string{"300 k"}},
		{must(Substring("\u212aİ", true)), []string{"ki", "KI"}, []string{"kı"}},
		{must(Substring("οδος", true)), []string{"ΟΔΟΣ", "οδοσ"}, []string{"οδός"}},
		{must(Substring("s", true)), []string{"S"}, []string{"ſ"}},
		{must(Like("%οδος%", `\`, true)), []string{"οδος"}, []string{"ΟΔΟΣ"}},
		{must(Words("NullPointerException", false)), []string{"java.lang.NullPointerException: x"}, []string{"MyNullPointerException"}},
		{must(Words("10.0.0.1", false)), []string{"at 10.0.0.1:80", "10.0.0.17 10.0.0.1"}, []string{"10.0.0.17", "1 0 10"}},
		{must(Words("42, user!", false)), []string{"user=42"}, []string{"user_id=42", "user"}},
		{must(Words("cafe", true)), []string{"CAFE."}, []string{"cafe\u0301", "café"}},
		{must(Words("エラー db", false)), []string{"dbでエラーが"}, []string{"エラーdb1"}},
		{must(Words("⚠️ disk", false)), []string{"disk"}, nil},
		{must(AllPhrases([]string{"disk full", "sda"}, true)), []string{"sda: Disk Full"}, []string{"sda full disk", "sda disk fully"}},
		{must(AllSubstrings([]string{"ab", "bc"}, false)), []string{"abc"}, []string{"ab"}},
		{must(LowerLike("%Error%", "")), nil, []string{"Error", "error"}},
		{must(Equal("ab", "")), []string{"ab", ""}, []string{"abc", "AB"}},
		{must(Like("ab%", "", false)), []string{"ab", "abc"}, []string{"a", "cab"}},
	} {
		for _, value := range append(c.match, c.reject...) {
			require.Equal(t, slices.Contains(c.match, value), c.pattern.Match([]byte(value)), "%q %s", value, c.pattern)
		}
	}
}

func TestRefusals(t *testing.T) {
	code := func(_ *Pattern, err error) string { return pgerr.Code(err) }
	long := strings.Repeat("a", maxPatternBytes+1)
	require.Equal(t, pgerrcode.InvalidParameterValue, code(Words(" - ", false)))
	require.Equal(t, pgerrcode.InvalidParameterValue, code(AllPhrases([]string{"a", ""}, false)))
	require.Equal(t, pgerrcode.CharacterNotInRepertoire, code(Substring("\xff", false)))
	require.Equal(t, pgerrcode.InvalidEscapeSequence, code(Like(`a\`, `\`, false)))
	require.Equal(t, pgerrcode.InvalidEscapeSequence, code(Like("a", "ab", false)))
	require.Equal(t, pgerrcode.ProgramLimitExceeded, code(Substring(long, false)))
	require.Equal(t, pgerrcode.ProgramLimitExceeded, code(Like(long, "", false)))
	for _, pattern := range []string{long, "(((){255}){255}){255}", strings.Repeat("(", 9000), strings.Repeat("(?=a)", 33),
		strings.Repeat("(", 100) + strings.Repeat(")+", 100)} {
		require.Equal(t, pgerrcode.ProgramLimitExceeded, code(Regex(pattern, false)))
	}
	for _, pattern := range []string{`(a)\1`, "(?b)a", "[[.space.]]"} {
		require.Equal(t, pgerrcode.FeatureNotSupported, code(Regex(pattern, false)))
	}
}

func TestNeeds(t *testing.T) {
	for want, pattern := range map[string]*Pattern{
		`"disk"`:                              must(Substring("Disk", false)),
		`anything`:                            must(Regex(`disk|\d`, false)),
		`nothing`:                             must(Equal()),
		`(<"a"> and <"b">)`:                   must(Words("a B b", false)),
		`(<"ab" and "c%d" and "e">)`:          must(Like(`ab%c\%d_e`, `\`, false)),
		`(<"a"> or <"b">)`:                    must(Equal("a", "b")),
		`("disk really full" or "disk full")`: must(Regex("disk (really )?full", false)),
		`("disk full" or "oom")`:              must(Regex("[Dd]isk full|oom", false)),
		`("x time" and "ut y")`:               must(Regex("x time.ut y", true)),
		`"disk full"`:                         must(Regex(`\ydisk fullx*$`, false)),
		`("abb" and "c")`:                     must(Regex("ab{2,}c", false)),
		`(("a" and "b") or "c")`:              must(Regex("a.*b|c(?!d)", false)),
	} {
		require.Equal(t, want, pattern.Needs().String(), "%s", pattern)
	}
}

func TestFoldOfEveryCodePoint(t *testing.T) {
	for r := range rune(0x20000) { // no later plane has case
		folded := indexCase.fold(r)
		ok := IsWordRune(folded) == IsWordRune(r) && IsSolitary(folded) == IsSolitary(r) &&
			indexCase.fold(unicode.ToUpper(r)) == folded
		for rule := lowerCase; rule <= indexCase; rule++ {
			f := rule.fold(r)
			ok = ok && indexCase.fold(f) == folded && rule.fold(f) == f && (f == r || slices.Contains(rule.variants(f), r))
		}
		if !ok {
			t.Fatalf("%U folds wrongly", r)
		}
	}
	var all []byte
	for r := range rune(utf8.MaxRune + 1) {
		all = utf8.AppendRune(all, r)
	}
	require.True(t, "x"+indexCase.foldString(string(all)) == string(AppendFold([]byte("x"), all)))
}

// awkward has the letters whose case forms differ in length or have no simple pair.
var awkward = []rune("aaabbAB kKiIsS_-1\n\u212aİıſςσΣéÉȺⱥß\u1e9e中\u0301")

func randomText(rng *rand.Rand, alphabet []rune, most int) string {
	runes := make([]rune, rng.IntN(most+1))
	for i := range runes {
		runes[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(runes)
}

func naiveContains(value, text string, fold, whole bool) bool {
	if fold {
		value, text = strings.ToLower(value), strings.ToLower(text)
		value, text = strings.ReplaceAll(value, "ς", "σ"), strings.ReplaceAll(text, "ς", "σ")
	}
	for at := range len(value) + 1 {
		if strings.HasPrefix(value[at:], text) && (!whole || isBoundary([]byte(value), at) && isBoundary([]byte(value), at+len(text))) {
			return true
		}
	}
	return false
}

func satisfies(need Need, folded string) bool {
	switch need.Op {
	case And:
		return !slices.ContainsFunc(need.Of, func(part Need) bool { return !satisfies(part, folded) })
	case Or:
		return slices.ContainsFunc(need.Of, func(part Need) bool { return satisfies(part, folded) })
	case Literal:
		for at := range len(folded) {
			if strings.HasPrefix(folded[at:], need.Text) && (!need.StartsWord || isBoundary([]byte(folded), at)) &&
				(!need.EndsWord || isBoundary([]byte(folded), at+len(need.Text))) {
				return true
			}
		}
	}
	return need.Op == Anything
}

// requireMatches checks every way in which a pattern answers against the wanted verdicts.
func requireMatches(t *testing.T, p *Pattern, values []string, want []bool) {
	t.Helper()
	plain := schema.NewVector(schema.Of(schema.String))
	var rows, reversedRows []uint32
	low, high, _ := p.Range()
	for i, value := range values {
		if p.Match([]byte(value)) != want[i] {
			t.Fatalf("%q %s should be %v", value, p, want[i])
		}
		inRange := value >= low && (value <= high || strings.HasPrefix(value, high))
		if want[i] && (!inRange || !satisfies(p.Needs(), string(AppendFold(nil, []byte(value))))) {
			t.Fatalf("%q %s, but lacks %s or is outside %q to %q", value, p, p.Needs(), low, high)
		}
		plain.Append(value)
		plain.Data = append(plain.Data, value[:i%2*len(value)/2]...) // bytes that belong to no row
		plain.Nulls = append(plain.Nulls[:i], i%7 == 3)
		if want[i] && !plain.Nulls[i] {
			rows, reversedRows = append(rows, uint32(i)), append(reversedRows, uint32(len(values)-1-i))
		}
	}
	slices.Reverse(reversedRows)
	reversed := *plain
	reversed.Spans, reversed.Nulls = slices.Clone(plain.Spans), slices.Clone(plain.Nulls)
	slices.Reverse(reversed.Spans)
	slices.Reverse(reversed.Nulls)
	dictionary := reversed
	dictionary.Spans = plain.Spans
	for i := range values {
		dictionary.Codes = append(dictionary.Codes, uint32(len(values)-1-i))
	}
	if !slices.Equal(rows, p.appendMatches(t.Context(), nil, plain)) || !slices.Equal(reversedRows, p.appendMatches(t.Context(), nil, &reversed)) ||
		!slices.Equal(reversedRows, p.appendMatches(t.Context(), nil, &dictionary)) {
		t.Fatalf("%s finds other rows than %v in a vector of %q", p, rows, values)
	}
}

func TestSearchAgreesWithNaiveSearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 2000 {
		alphabet := [][]rune{awkward, []rune("aaaaaaaaaaaaaaaaaaaA "), []rune("kK\u212a ")}[round%3]
		values := make([]string, 12)
		for i := range values {
			values[i] = randomText(rng, alphabet, 120)
		}
		source := []rune(values[0])
		source = source[rng.IntN(len(source)+1):]
		text := string(source[:min(len(source), []int{1, 2, 3, 5, 45}[rng.IntN(5)])])
		values[1] = strings.ToUpper(values[0])
		fold, whole := rng.IntN(2) == 0, rng.IntN(2) == 0 && hasWord(text)
		p := must(Substring(text, fold))
		if whole {
			p = must(AllPhrases([]string{text}, fold))
		}
		want := make([]bool, len(values))
		for i, value := range values {
			want[i] = naiveContains(value, text, fold, whole)
		}
		requireMatches(t, p, values, want)
	}
}

func TestPortableFinderAgrees(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for round := range 20000 {
		alphabet := [][]rune{awkward, []rune("aaaaaaaaaaaaaaaaaaaaaaaaaaaaAb\x00")}[round%2]
		rule := caseRule(rng.IntN(4))
		f := newFinder(rule.foldString("a"+randomText(rng, alphabet, 1+round%2*40)), rule)
		text := []byte(randomText(rng, alphabet, 200))
		want := -1
		for at := len(text) - f.size; at >= 0; at-- {
			if f.matchesAt(text[at:]) {
				want = at
			}
		}
		require.Equal(t, want, f.index(text))
		require.Equal(t, want, f.indexPortable(text))
	}
}

// Quadratic matching would not finish these.
func TestRepetitiveText(t *testing.T) {
	text := []byte(strings.Repeat("a", 1<<20))
	run := strings.Repeat("a", 60_000)
	for _, p := range []*Pattern{
		must(Substring(run+"b", true)), must(Words(run, true)), must(Like("%"+run+"b%", "", true)),
		must(Like(strings.Repeat("%a", 9000)+"%b", "", false)), must(Regex(`^(a|aa)*\d`, false)),
	} {
		require.False(t, p.Match(text))
	}
}

// String shows the need, with < and > for certain word boundaries.
func (n Need) String() string {
	switch n.Op {
	case Anything:
		return "anything"
	case Nothing:
		return "nothing"
	case Literal:
		text := strconv.Quote(n.Text)
		if n.StartsWord {
			text = "<" + text
		}
		if n.EndsWord {
			text += ">"
		}
		return text
	}
	parts := make([]string, len(n.Of))
	for i, part := range n.Of {
		parts[i] = part.String()
	}
	if n.Op == And {
		return "(" + strings.Join(parts, " and ") + ")"
	}
	return "(" + strings.Join(parts, " or ") + ")"
}
