package ingest

import "time"

const (
	// maxBodyBytes bounds a request after decompression. It is what OTLP advises.
	maxBodyBytes = 64 << 20
	// maxRowsBytes bounds the rows of one request, which may repeat a large label a million times.
	maxRowsBytes = 4 * maxBodyBytes
	// maxAttributes bounds those of one record or resource.
	maxAttributes = 1 << 16
	// maxValueDepth bounds the recursion over an attribute. What lies deeper is kept as text.
	maxValueDepth = 64
	// batchRows and batchBytes bound a batch.
	batchRows, batchBytes = 4096, 1 << 20
	// blockBytes is how much of a body is read at a time.
	blockBytes = 128 << 10
	// unpackingBytes allows for the window of xz or zstd in a body that is a packed file.
	unpackingBytes = 128 << 20
	// maxWindowBytes is that of zstd as a Content-Encoding, by RFC 9659.
	maxWindowBytes = 8 << 20

	// patience is how long a request waits for memory. OTLP's exporters give up after ten seconds.
	patience = 4 * time.Second
	// bodyTimeout keeps a stalled sender from holding memory.
	bodyTimeout = time.Minute
)
