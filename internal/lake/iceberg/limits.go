package iceberg

import "time"

const (
	// newestFormat is the last version of the table specification that is read.
	newestFormat = 3
	// maxMetadataBytes bounds a metadata file once it is unpacked. Tables
	// with many thousands of snapshots reach tens of megabytes.
	maxMetadataBytes = 256 << 20
	// maxTypeDepth bounds the nesting of a column's type, and so every recursion over its values.
	maxTypeDepth = 64
	// parallelManifests hides the latency of object storage. Those being read have at most
	// manifestBytesAtOnce together, since one takes many times its size while it is decoded.
	parallelManifests, manifestBytesAtOnce = 128, 64 << 20
	// usualManifestBytes, which writers aim at, stands in for a size that is not recorded.
	usualManifestBytes = 8 << 20
	// parallelRequests hides the latency of a data file's delete files, of the sizes of a manifest's
	// files, and of a catalog's namespaces.
	parallelRequests = 16
	// rowsAtOnce bounds the memory for reading delete files and the columns that they compare.
	rowsAtOnce = 8192
	// maxPrefetchBytes is how much of such a row group is fetched at once. A larger one comes page by page.
	maxPrefetchBytes = 4 << 20
	// decodingBytes bounds the files of a table that are read at once for that, since a scan opens hundreds
	// and counts only their footers. Each counts as its size, or as decodingFileBytes if it is larger.
	decodingBytes, decodingFileBytes = 128 << 20, 2 * maxPrefetchBytes
	// deleteFileLifetime is how long a delete file's content is kept for the other data files that
	// it applies to. What is kept for good is each data file's deleted positions.
	deleteFileLifetime = time.Minute
	// clockTick is more than the grain of a local folder's modification time. A folder that changed
	// more recently may change again without showing it.
	clockTick = 2 * time.Second

	// catalogRest is how long a folder of the lake is read without asking a catalog that has failed.
	catalogRest = 10 * time.Second
	// maxNamespaceDepth ends the listing of a catalog that answers in circles.
	maxNamespaceDepth = 8
)
