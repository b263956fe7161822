package password

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"runtime"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/xdg-go/scram"
)

// maxIterations keeps a verifier that a role has chosen from making each check take minutes.
const maxIterations = 1 << 20

// Checker checks passwords that are sent with every request. It remembers those that were right, by a keyed hash.
type Checker struct {
	key     []byte
	matched *lru.Cache[[sha256.Size]byte, bool]
	// turns leaves cores for queries while wrong passwords pour in.
	turns chan struct{}
}

// NewChecker returns one that remembers so many.
func NewChecker(size int) *Checker {
	matched, _ := lru.New[[sha256.Size]byte, bool](size) // fails only for no size
	return &Checker{key: []byte(rand.Text()), matched: matched, turns: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))}
}

// Matches takes as long without a verifier as with one, so that it does not show which roles exist.
func (c *Checker) Matches(verifier, password string) bool {
	hash := hmac.New(sha256.New, c.key)
	hash.Write([]byte(verifier + "\x00" + password))
	pair := [sha256.Size]byte(hash.Sum(nil))
	if _, known := c.matched.Get(pair); known {
		return true
	}
	stored, isUsable := ParseVerifier(verifier)
	if isUsable = isUsable && stored.Iters <= maxIterations; !isUsable {
		stored.KeyFactors = scram.KeyFactors{Salt: string(c.key[:SaltBytes]), Iters: Iterations}
	}
	c.turns <- struct{}{}
	defer func() { <-c.turns }()
	given, err := derive(password, stored.KeyFactors)
	if err != nil || !isUsable || !hmac.Equal(given.StoredKey, stored.StoredKey) {
		return false
	}
	c.matched.Add(pair, true)
	return true
}
