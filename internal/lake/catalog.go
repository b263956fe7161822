package lake

import "context"

// TableSource is a catalog or a share, whose tables are only read.
type TableSource interface {
	// Offers lists the tables of the wanted schemas. After an error it returns those that it has found.
	Offers(ctx context.Context, isWanted func(schema string) bool) ([]Offer, error)
}

// Offer is a table that a TableSource has.
type Offer struct {
	Schema, Name, Format string
	// Location is a URL that stands for the table. It holds no secret.
	Location string
	// Table has done no I/O yet.
	Table Table
}
