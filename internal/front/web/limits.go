package web

const (
	// maxQueryBytes bounds a request to /api/query, which is held whole. It is the limit of a message on the other port.
	maxQueryBytes = 64 << 20
	// maxNotices bounds those that an answer keeps for its end.
	maxNotices = 100
)
