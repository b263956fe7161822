package match

import (
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// maxPatternBytes bounds the texts of one predicate together. A whole stack trace fits.
	maxPatternBytes = 64 << 10
	// maxProgramSize bounds a regular expression with its counted repeats written out, and so the
	// work for one character of text. A thousand UUIDs as alternatives fit.
	maxProgramSize = 50_000
	// maxNesting bounds parentheses, and so recursion.
	maxNesting = 200
	// maxRepeat is PostgreSQL's largest count in {m,n}.
	maxRepeat = 255
	// maxLookarounds is the number of bits in a lookaroundSet.
	maxLookarounds = 32
	// maxDFABytes is the memory at which a DFA forgets its states and starts again.
	maxDFABytes = 2 << 20
	// maxCachedRegexps covers the expressions of the statements that run at one time.
	maxCachedRegexps = 64
	// maxSpellings bounds the literals into which a run of classes and alternatives is multiplied.
	maxSpellings = 16
	// maxFilterLiterals bounds the passes over a page. Past it, one pass of the DFA costs less.
	maxFilterLiterals = 16
)

// Edits, stems and ranks.
const (
	// maxFuzzyRunes bounds the work for a code point of text to 16 words.
	maxFuzzyRunes = 1024
	// A piece shorter than minPieceBytes is in too many rows to be worth finding. A nearFinder then takes two bytes of
	// the pattern for each edit, and nearSurplus more.
	minPieceBytes, nearSurplus = 4, 5
	// minIDBytes is the length from which a piece with a digit is rare by itself.
	minIDBytes = 12
	// maxStemmedBytes is PostgreSQL's bound on the words that it stems.
	maxStemmedBytes = 1000
	// maxStemSpellings bounds the beginnings that an index is asked about for one stem.
	maxStemSpellings = 32
	// maxTerms bounds the words of a rank, each of which takes an aggregate.
	maxTerms = 256
)

// fuzzyStretches is, for each count of edits, into how many stretches aroundEdits cuts a text. That gives up to 56 options.
var fuzzyStretches = [MaxEdits + 1]int{1: 24, 2: 10, 3: 7}

// Sets of patterns.
const (
	// MaxSeparatePatterns is the most patterns for which a pass each costs less than the one pass of a PatternSet.
	MaxSeparatePatterns = 8
	// maxKeyBytes cuts the literal by which a pattern is found, which bounds the work for a byte of text.
	maxKeyBytes = 256
	// A keyTable's Bloom filter lets about one other gram in seventy through, and its offsets one in eight of
	// those. Together they take at most 40 MB.
	gramsPerWord, offsetsPerWord, maxGramWords = 2, 16, 2 << 20
	// maxCompiledBytes bounds the patterns that a set keeps compiled. One takes about compiledBytes, and
	// up to compiledBytesPerByte times its text.
	maxCompiledBytes, compiledBytes, compiledBytesPerByte = 64 << 20, 1 << 10, 64
	// maxListedTexts is how many of a pattern's texts its Summary shows.
	maxListedTexts = 10
)

// checkPattern refuses texts that are too long together, or are not UTF-8.
func checkPattern(texts ...string) error {
	size := 0
	for _, text := range texts {
		size += len(text)
		if size > maxPatternBytes {
			return pgerr.New(pgerrcode.ProgramLimitExceeded, "pattern is longer than %d bytes", maxPatternBytes)
		}
		if !utf8.ValidString(text) {
			return pgerr.New(pgerrcode.CharacterNotInRepertoire, "pattern is not valid UTF-8")
		}
	}
	return nil
}

func tooComplex(format string, limit int) error {
	return pgerr.New(pgerrcode.ProgramLimitExceeded, "pattern is too complex").WithDetail(format, limit)
}
