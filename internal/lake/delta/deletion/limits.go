package deletion

const (
	// maxVectorBytes is the size of a bitmap over a billion rows, more than any data file has.
	maxVectorBytes = 128 << 20
	// cacheBytes bounds the decoded vectors that are kept, over all tables.
	cacheBytes = 64 << 20
	// entryBytes is about what a kept vector costs beside its bitmap's content.
	entryBytes = 512
)
