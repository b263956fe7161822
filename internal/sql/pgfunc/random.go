package pgfunc

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// RandomSource gives a session's random numbers. After the same seed they are those of PostgreSQL 15, whose
// xoroshiro128** is seeded through SplitMix64. The zero value is unseeded.
type RandomSource struct {
	mutex sync.Mutex
	// state is zero until there is a seed.
	state [2]uint64
}

// Seed is setseed.
func (g *RandomSource) Seed(seed float64) error {
	if !(math.Abs(seed) <= 1) {
		return invalidArgument("setseed parameter %g is out of allowed range [-1,1]", seed)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	counter := uint64(int64(seed * (1<<52 - 1)))
	for i := range g.state {
		counter += 0x9e3779b97f4a7c15
		mixed := (counter ^ counter>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		g.state[i] = mixed ^ mixed>>31
	}
	return nil
}

func (g *RandomSource) isSeeded() bool {
	if g == nil {
		return false
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.state != [2]uint64{}
}

func (g *RandomSource) next() float64 {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.state == [2]uint64{} {
		return rand.Float64()
	}
	first, both := g.state[0], g.state[0]^g.state[1]
	g.state = [2]uint64{bits.RotateLeft64(first, 24) ^ both ^ both<<16, bits.RotateLeft64(both, 37)}
	return float64(bits.RotateLeft64(first*5, 7)*9>>12) / (1 << 52)
}

func init() {
	seed := inGo("setseed", takes(Float8), schema.Type{Kind: schema.String, Alias: voidOID}, func(env *Env, _ []schema.Type, args []any) (any, error) {
		return "", env.Random.Seed(args[0].(float64))
	}).volatile()
	seed.Specialize = func(env *Env, _ []Operand) (Function, error) {
		env.Sequential = true
		return Function{}, nil
	}
	random := inGo("random", nil, Float8, func(env *Env, _ []schema.Type, _ []any) (any, error) { return env.Random.next(), nil }).volatile()
	random.Specialize = func(env *Env, _ []Operand) (Function, error) {
		if env.Sequential = env.Sequential || env.Random.isSeeded(); env.Sequential {
			return Function{}, nil
		}
		return Function{SQL: "random()"}, nil // which is much faster
	}
	register(seed, random)
}
