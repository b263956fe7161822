package load

import "time"

const (
	// maxCommitBytes bounds the rows of a stream that are held until their commit is acknowledged.
	maxCommitBytes = 64 << 20
	// readBytes is how much input is asked for at a time.
	readBytes = 256 << 10

	// pollInterval is how often a followed file is checked for more.
	pollInterval = 100 * time.Millisecond
	// quietTime is how long a stream must be silent for its last entry to count as complete,
	// and a rotated file for its writer to have moved on.
	quietTime = time.Second
	// goneTime is how long a log's path must be empty, and its last file quiet, for that to be closed.
	goneTime = 10 * time.Second
	// serverStartTime is how long a refused connection is tried again, for `serve &` followed by `load`.
	serverStartTime = 5 * time.Second
	// maxRetryDelay bounds the wait between attempts to reach a server that went away.
	maxRetryDelay = 10 * time.Second
)
