package delta

import "time"

const (
	// maxTypeDepth bounds the recursion over a schema. Real ones nest a few levels deep.
	maxTypeDepth = 64
	// maxStatsBytes is the longest statistics text that is looked at; it is scanned for each column.
	maxStatsBytes = 1 << 20
	// maxDecimalExponent keeps a number such as 1e999999999 in the log from being expanded.
	maxDecimalExponent = 100
	// tombstoneSweepInterval is how often the removals that no longer matter are forgotten.
	tombstoneSweepInterval = time.Hour

	// defaultFileSize is where a new data file is ended: large enough that its footer and its entry
	// in the log cost little, small enough to index and to rewrite within seconds.
	defaultFileSize = 128 << 20
	// minFileSize keeps a mistaken delta.targetFileSize from making a file of every few rows.
	minFileSize = 16 << 10
	// maxOpenFiles bounds the partitions that one transaction writes at once, since each holds a
	// row group in memory.
	maxOpenFiles = 4
	// maxPartitions bounds the partitions that one transaction adds rows to. It is 27 years of
	// days; far more come from partitioning by a column such as an id, and would exhaust memory.
	maxPartitions = 10_000
	// maxWaitingBytes bounds the rows that wait in memory for their partition to get an open file.
	maxWaitingBytes = 64 << 20
	// maxUploadBytes bounds the finished files of a transaction that wait to be stored, on disk and in
	// the uploads' buffers. Two may wait whatever their size.
	maxUploadBytes = 128 << 20
	// maxSortBytes is the window within which OPTIMIZE puts rows in order of time.
	maxSortBytes = 32 << 20
	// maxStretchBytes is how many rows OPTIMIZE orders by the columns of CLUSTER BY at a time: about 128
	// pages of text, so that a kind of line with a hundredth of them fills one. A search for a short range
	// of time has to look through all of its stretch.
	maxStretchBytes = 32 << 20
	// The newest rows are the most asked for, and a stretch scatters them over a page for each kind of
	// line. So a last stretch of more than minSplitBytes leaves lastStretchBytes of them to one of their own.
	minSplitBytes, lastStretchBytes = 2 << 20, 256 << 10
	// maxClusterColumns bounds the tag of each clustered file. Columns after the first few order little.
	maxClusterColumns = 16
	// copyBatch and copyBytes bound what a rewrite passes on at a time.
	copyBatch, copyBytes = 2048, 8 << 20
	// parallelCopies bounds the files of a draft that are copied at once, each with a buffer of copyBytes.
	parallelCopies = 8
	// maxFolderName keeps a partition's folder within the 255 bytes that file systems allow.
	maxFolderName = 200
	// statsPrefix is how many characters of a string go into statistics, as in Spark.
	statsPrefix = 32
	// maxClockSkew is how far a store's clock may lag the server's. S3 refuses requests beyond it.
	maxClockSkew = 15 * time.Minute
	// uploadGrace is how long a rollback lets uploads run on. One that is cut off may arrive after the
	// request to delete it, and is then left to VACUUM.
	uploadGrace = time.Second
	// discardTimeout bounds how long a rollback tries to delete its files.
	discardTimeout = 30 * time.Second
	// maxCommitAttempts bounds the versions that one commit may lose to other processes.
	maxCommitAttempts = 200
	// After maxBusyTurns commits in a row that had to queue, the next waits for as long as restWrites
	// writes of a commit take, but at most maxRest. A writer that has to catch up needs about eight.
	maxBusyTurns, restWrites, maxRest = 32, 10, 2 * time.Second
	// maxCommitPause is the longest random wait after losing one.
	maxCommitPause = 100 * time.Millisecond
)

// The limits of chores and counters.
const (
	// mergeGrowth trades rewrites of a row against files left: with 12, two rewrites take batches of 1 MB to a
	// full file, and a million commits leave about 30. A partition that has had no new file for settledAge
	// merges by settledGrowth.
	mergeGrowth, settledGrowth, settledAge = 12, 3, 24 * time.Hour
	// A merge of cheapMergeBytes or more waits until a file of it is mergeDelay old, or there are maxWaitingFiles.
	cheapMergeBytes, mergeDelay, maxWaitingFiles = 4 << 20, 20 * time.Second, 256
	// usualRowBytes weighs a file that has no statistics.
	usualRowBytes = 40
	// One commit of a chore writes about choreFiles full files, from at most maxChoreSources others.
	choreFiles, maxChoreSources = 2, 4096
	// leaseTime outlasts the pause between two looks of a server at a table.
	leaseTime, maxLease = 40 * time.Second, 10 * time.Minute
	// slowestRewrite is in bytes a second, for a server that is busy with queries.
	slowestRewrite = 2 << 20
	// gatePollInterval is how often a chore looks whether clients' transactions have ended.
	gatePollInterval = 10 * time.Millisecond
	// tombstoneGrace keeps a tombstone until a Sweep has met it. Without, its file would wait for a week.
	tombstoneGrace = time.Hour
	// A file is rewritten for retention once a row is overdue by this share of it, or by maxRetentionSlack.
	retentionSlack, maxRetentionSlack = 10, 24 * time.Hour
	// maxRetentionYears is within what a Duration holds.
	maxRetentionYears = 200
	// A restart skips what is left of a block of serial numbers, and each block costs a commit.
	minSerialBlock, maxSerialBlock = 1 << 10, 1 << 16
)
