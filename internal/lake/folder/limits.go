package folder

const (
	// maxDepth is far more levels than a partitioning has. It ends a circle of symbolic links.
	maxDepth = 32
	// parallelRequests hides the latency of object storage while folders and footers are read.
	parallelRequests = 16
)
