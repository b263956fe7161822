package logline

import "time"

const (
	// MaxMessageBytes is where a line or a joined entry goes on in another row. Even with every
	// byte escaped or replaced, a row then stays under the limit of COPY.
	MaxMessageBytes = 16 << 20
	// maxFields bounds the memory of one entry, which is some times its text. One with more stays text.
	maxFields = 1 << 16
	// fewFields is how many are quicker to compare in pairs than to hash.
	fewFields = 24
	// headBytes is how far into a line its time and level are looked for. Further on, they are
	// more likely to be part of what the line says.
	headBytes = 160
	// levelWords is how many words may come before the level: a time, a host, a thread and the like.
	levelWords = 12
	// plainDepth is how many brackets a JSON line may have before it is checked against the
	// depth that a variant allows.
	plainDepth = 500
	// maxSharedBytes bounds the members of a wrapper, which each of its records gets.
	maxSharedBytes = 4 << 10
	// headerLines is how far into a file the header of a table may be, under a title.
	headerLines, maxHeaderBytes = 10, 64 << 10
	// maxRecordLines bounds a quoted cell of a table, which a stray quote would never end.
	maxRecordLines = 10_000
	// dockerPieceBytes is about where Docker splits a line.
	dockerPieceBytes = 16_000
	// clockSlack is how far a line's time may be after the writing of its file, since clocks and zones differ.
	clockSlack = 48 * time.Hour
	// disorder is how far a line may be behind the one before it, and still be in the same repeated hour.
	disorder = 10 * time.Minute
	// replayedLines is how many lines before a stream's start are parsed, for the times that they hand on.
	replayedLines = 1000
)
