package pgfunc

// Meaning is what a function does, for the rules of planning that depend on it.
type Meaning uint8

// The meanings. Most functions need none.
const (
	Converts       Meaning = iota + 1 // a cast
	Prints                            // writes its arguments as a client would see them
	Excerpts                          // gives a part of its first argument, perhaps in another case
	Lowers                            // gives its argument in lower case
	Locates                           // gives the place from 1 of its second argument in its first, or 0
	StartsWith                        // its first argument starts with its second
	Like                              // LIKE or NOT LIKE, in which case counts
	MatchesRegex                      // takes a text, a regular expression and flags
	Extracts                          // gives what a key, a place or a path leads to in JSON
	ContainsJSON                      // its first argument contains its second
	Respells                          // gives a value that is equal to its argument
	FindsPath                         // a jsonpath gives an item
	MatchesPath                       // a jsonpath gives true
	HasAll                            // its first array has all items of its second
	AllIn                             // its second array has all items of its first
	HasAny                            // two arrays share an item
	Counts                            // gives the integers from a first to a last, by a step
	EpochSeconds                      // gives the exact seconds since 1970 of its second argument, a timestamp
	Divides                           // divides numerics
	Rounds                            // rounds a numeric, to the places of its second argument if it has one
	Grows                             // adds, subtracts or multiplies numerics
	RoundsQuotient                    // divides numerics, and rounds the quotient otherwise than FloorsQuotient
	FloorsQuotient                    // divides numerics, and rounds a positive quotient down to a whole number
	Totals                            // an aggregate that follows from the count of numbers, their sum and that of their squares
	Collects                          // an aggregate that keeps its first argument's values in order
	CollectsJSON                      // an aggregate that makes a JSON array
	Extreme                           // an aggregate that picks a value by the order in which DuckDB holds it
	OfSeconds                         // an aggregate that must be given its last argument, an interval, in seconds
	Ranks                             // a window function that PostgreSQL also has for WITHIN GROUP
)

// Rise says that a function's result does not fall as one argument rises and the others stay.
type Rise struct {
	// With is that argument's number from 1, or 0 if there is none.
	With int
	// Dips says that the result does fall when the clocks go back, though for less than a day.
	Dips bool
	// NullAtInfinity says that an infinite time gives NULL.
	NullAtInfinity bool
}

// Grain says that a function's result stays the same while one argument, a timestamp, stays in one cell
// of time. Cells are Width microseconds long, and one starts at Origin. It holds from First to GrainsEnd.
type Grain struct {
	// Of is that argument's number from 1, or 0 if there is none.
	Of            int
	Width, Origin int64
}

// Since 1973 every zone's offset, and each change of it, is on a whole minute. Up to 2^52 microseconds,
// which is in 2112, a float divides them exactly enough.
const (
	grainsStart int64 = 94694400e6
	GrainsEnd   int64 = 1 << 52
)

// First returns where the first cell starts.
func (g Grain) First() int64 { return binOf(grainsStart, g.Width, g.Origin) }
