package deltalog

import "time"

const (
	// commitTimeout bounds the write of a commit, which a client cannot cancel.
	commitTimeout = 2 * time.Minute
	// parallelReads is how many commits are fetched at once, to hide an object store's latency.
	parallelReads = 16
	// maxAdvance is how many new commits are read one by one before a checkpoint is looked for.
	maxAdvance = 500
	// gapLookahead is how far past a missing commit a local log is probed for later ones. A wider
	// gap is found when the table is next opened, which lists the folder.
	gapLookahead = 32
	// loadAttempts bounds how often a load starts over because the log changed under it.
	loadAttempts = 3
	// Batches of a Parquet file start small, since rows may be huge, and grow while they take less
	// than batchBytes.
	minBatchRows, maxBatchRows = 16, 4096
	batchBytes                 = 32 << 20
)
