package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // the peer
)

// duckDB scans a table's Parquet files in this process, with no Delta log to read and no network between.
type duckDB struct{ *sql.DB }

func openDuckDB(ctx context.Context, t table) (duckDB, error) {
	db, err := sql.Open("duckdb", fmt.Sprintf("?autoinstall_known_extensions=false&threads=%d", runtime.GOMAXPROCS(0)))
	if err != nil {
		return duckDB{}, err
	}
	files := quote(filepath.Join(t.folder(), "*.parquet"))
	_, err = db.ExecContext(ctx, "SET GLOBAL parquet_metadata_cache = true; CREATE VIEW logs AS FROM read_parquet("+files+")")
	if err != nil {
		return duckDB{}, errors.Join(err, db.Close())
	}
	return duckDB{db}, nil
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (d duckDB) query(ctx context.Context, statement string) (all [][]any, err error) {
	rows, err := d.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	return all, rows.Err()
}
