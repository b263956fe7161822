package index

import "time"

const (
	// Shorter grams occur in every page. With two more bytes for a gram with a digit, the longest
	// fills the three 32-bit words that are hashed.
	minNgramSize, maxNgramSize = 3, 10

	// A row of unit bits, at any bit offset, fits one 64-bit load.
	maxStripeUnits = 56

	// Where a file has more pages than one stripe has units, pages are merged up to this many
	// compressed bytes: skipping less saves less than the probe costs.
	minUnitBytes = 8 << 10
	// A larger page is cut into several units, or its identifiers would fill the slots.
	maxUnitBytes = 512 << 10

	// Values are tokenized together up to this many bytes, which with their slots fit the L1 cache.
	maxRunBytes = 1536

	// A segment takes at most these shares of its file and of its column, both compressed...
	fileShare, columnShare = 0.235, 0.40
	// ...and a Split segment this part of that, having a third as many keys...
	splitShare = 0.6
	// ...but may always take this much, which is what a file occupies on disk anyway.
	minBudget = 4 << 10
	// More bits for each slot of a dense table buy little: it lets through one unit in this many.
	maxVocabularyBits, maxIdentifierBits = 32, 8

	// Unfinished segments together take at most this much memory. A larger one is built alone,
	// which still uses every core, since it has many stripes.
	maxBuildingBytes = 128 << 20

	// A literal's further keys are not looked up: they would cost more than they could skip.
	maxLiteralSlots = 1024

	// A segment up to this size is read whole when it is opened, since reading less is no faster.
	smallSegmentBytes = 64 << 10
	// With fewer sixteenths of a segment in memory, a probe would find too few of its blocks there.
	minShare = 2
	// When a cache is full, what no query used for this long makes room. Evicting sooner would
	// empty the cache on every query over a table that is larger than it.
	idlePeriod = 30 * time.Second
	// A temporary file of this age belongs to no running build.
	abandonedAge = 24 * time.Hour
)
