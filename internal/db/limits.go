package db

import "time"

const (
	// maxPortals bounds a connection's open cursors, each of which holds a running query.
	maxPortals = 64
	// maxPreparedStatements is several times the largest statement cache that drivers keep.
	maxPreparedStatements = 4096
	// maxPreparedBytes bounds their text together, since a parse tree is many times its text.
	maxPreparedBytes = 16 << 20
	// maxSavepoints allows for drivers that set one before each statement and release none.
	maxSavepoints = 10_000
	// maxTrackedScans bounds the filters that a serializable transaction keeps for a table. Past it,
	// the whole table counts as read.
	maxTrackedScans = 256
	// maxVersionFiles bounds the files, of about 1 KB each, in the versions that a statement holds. It
	// can always compare two.
	maxVersionFiles = 1_000_000
	// maxComparedRows bounds the rows that one commit has rewritten, of which pgsearch.appended holds 40 bytes each.
	maxComparedRows = 5_000_000

	// maxTemporaryBytes bounds the compressed files of a connection's temporary tables: about a hundred million ids.
	maxTemporaryBytes = 1 << 30
	// maxDrafts bounds its tables that are temporary or not yet committed. Of those, maxOpenDrafts keep a row group in memory.
	maxDrafts, maxOpenDrafts = 1000, 4
	// maxKeyBytes bounds the values of keys that a write keeps in memory, each of which takes keyEntryBytes besides its text.
	maxKeyBytes, keyEntryBytes = 16 << 20, 64
	// maxReturnedBytes bounds the rows of an INSERT that wait in memory for its RETURNING.
	maxReturnedBytes = 256 << 20

	// maxIdleHolding is how long a silent client may keep a running query or uncommitted rows.
	maxIdleHolding    = 30 * time.Minute
	idleCheckInterval = time.Second

	// heavyQueriesPerCore keeps the cores busy while one query waits for its client or for
	// storage. More would only divide the memory further, so the rest wait in a queue.
	heavyQueriesPerCore = 2
	// lightQueryBytes is how much of its tables a query may have to read and skip that queue.
	lightQueryBytes = 32 << 20
	// lightQueryRows is the LIMIT up to which a scan counts as reading little.
	lightQueryRows = 10_000
	// maxWaitToRunAlone bounds how long a query that ran out of memory holds up the queue.
	maxWaitToRunAlone = 10 * time.Second
	// maxTries bounds the runs of such a query, if it never gets to be alone.
	maxTries = 5

	// maxHeldBytes is how many rows a transaction may add and still join a shared commit.
	maxHeldBytes = 4 << 20
	// maxUnawaitedBytes bounds the rows in shared commits that nobody waits for. Past it, their senders do.
	maxUnawaitedBytes = 64 << 20
	// vectorBytes is what a column of a batch takes beyond its values.
	vectorBytes = 320
	// unawaitedDelay is how long such rows wait for company, which leaves them searchable within two seconds.
	unawaitedDelay, sharedRetryDelay = time.Second, time.Second
	// Shared commits of less than worthACommit are minCommitInterval apart, which bounds the files that they make.
	minCommitInterval, worthACommit = 25 * time.Millisecond, 256 << 10
	// maxDefaultBytes bounds a default's values for one batch.
	maxDefaultBytes = 256 << 20
	maxPositionName = 256
	// verifiedLogins is how many checked passwords are remembered. A check takes a millisecond.
	verifiedLogins = 1024

	// windowRows and windowBytes bound what is encoded for a client at once: about one write's worth.
	windowRows, windowBytes = 1024, 64 << 10
	// drainBytes bounds the rows that a writer of a table is handed at once.
	drainBytes = 16 << 20
	// clientPatience is how long a statement waits for its client before it parks. Going on afterwards
	// costs a few milliseconds.
	clientPatience = 100 * time.Millisecond
	reparkInterval = time.Second
)
