package pgvalue

const (
	// maxTimeText bounds a date, time, interval or zone. PostgreSQL's own buffers are smaller.
	maxTimeText = 256
	// maxNumericDigits is PostgreSQL's most digits on both sides of the point.
	maxNumericDigits = 131072 + maxNumericScale
	// maxNumericScale is PostgreSQL's most digits after the point.
	maxNumericScale = 16383
	// maxJSONExponent is past the range of a double. jsonb spells exponents out, so it bounds how
	// much a text can grow.
	maxJSONExponent = 400
	// maxJSONMoved bounds the bytes that sorting a document's keys moves, which is its size times
	// its depth. It takes about a second.
	maxJSONMoved = 1 << 32
	// maxNameBytes is the length to which PostgreSQL cuts a name.
	maxNameBytes = 63
	// maxYear is the last whole year whose microseconds since 1970 fit an int64.
	maxYear = 294246
	// maxDateYear is PostgreSQL's last year of a date.
	maxDateYear = 5874897
	// maxOffsetHours is PostgreSQL's largest offset in a timestamp.
	maxOffsetHours = 15
	// maxZoneHours is what the offset of a zone stays under in PostgreSQL: a week.
	maxZoneHours = 168
)
