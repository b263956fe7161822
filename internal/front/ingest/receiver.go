// Package ingest takes logs from shippers, in their own protocols, and appends them through a db.Conn.
package ingest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// DefaultTable is for senders that name none.
const DefaultTable = "logs"

// Receipt describes a request that has ended, or a batch of syslog.
type Receipt struct {
	Protocol string
	// Status is HTTP's, or the one that it would be.
	Status int
	// Rows counts those that were taken, and Flawed those of them with a malformed part.
	Rows, Flawed int64
}

// Receiver is what all senders share. It is safe for concurrent use.
type Receiver struct {
	memory   *semaphore.Weighted
	size     int64
	creating *semaphore.Weighted
	observe  func(Receipt)
}

// NewReceiver returns one whose requests hold about so many bytes together.
func NewReceiver(memory int64, observe func(Receipt)) *Receiver {
	return &Receiver{memory: semaphore.NewWeighted(memory), size: memory, creating: semaphore.NewWeighted(1), observe: observe}
}

// Load is the way of some rows into a table.
type Load struct {
	Protocol string
	// Table is a name or schema.name, each taken as it is.
	Table string
	// NoWait returns before the commit.
	NoWait bool
	// Decode adds the rows. It is called once the role is known to be allowed.
	Decode func(*Intake) error
}

// Store appends rows, and creates a missing table.
func (r *Receiver) Store(ctx context.Context, conn *db.Conn, load Load) (receipt Receipt, err error) {
	in := &Intake{ctx: ctx, receiver: r}
	defer func() {
		if r.memory.Release(in.held); !load.NoWait {
			in.returnBatches()
		}
		if receipt = (Receipt{Protocol: load.Protocol, Status: statusOf(err)}); err == nil {
			receipt.Rows, receipt.Flawed = in.rows, in.flawed
		}
		r.observe(receipt)
	}()
	name, err := ParseTable(load.Table)
	if err != nil {
		return receipt, err
	}
	shipment := &db.Shipment{
		Table: referenceOf(name), Columns: logline.ColumnNames[:], NoWait: load.NoWait,
		Needed: logline.ColumnNames[logline.MessageColumn], DateFrom: logline.ColumnNames[logline.TimeColumn],
		Rows: func(has []bool, add func(*schema.Batch) error) error {
			in.has, in.add = has, add
			if err := load.Decode(in); err != nil {
				return err
			}
			return in.flush()
		},
	}
	err = conn.Ship(ctx, shipment)
	if pgerr.Code(err) == pgerrcode.UndefinedTable && in.add == nil {
		if err = r.create(ctx, conn, name); err == nil {
			err = conn.Ship(ctx, shipment)
		}
	}
	return receipt, err
}

// ParseTable splits a table's name from its schema's, if it has one.
func ParseTable(table string) (pgx.Identifier, error) {
	name := strings.SplitN(table, ".", 2)
	for _, part := range name {
		if part == "" || len(part) > 63 || logline.AsText(part) != part {
			return nil, pgerr.New(pgerrcode.InvalidName, "%.200q is no table's name: give NAME or SCHEMA.NAME, each of 1 to 63 bytes", table)
		}
	}
	return name, nil
}

func referenceOf(name pgx.Identifier) command.Reference {
	reference := command.Reference{Object: sqlrewrite.Identifier{Name: name[len(name)-1], Quoted: true}}
	if len(name) > 1 {
		reference.Schema = sqlrewrite.Identifier{Name: name[0], Quoted: true}
	}
	return reference
}

// create goes on if the sender leaves, or the table could be left without its index.
func (r *Receiver) create(ctx context.Context, conn *db.Conn, name pgx.Identifier) error {
	if err := r.creating.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.creating.Release(1)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	run := func(sql string) error { return conn.Exec(ctx, sql, db.Discard{}) }
	err := run(logline.CreateTable(name.Sanitize()))
	if pgerr.Code(err) == pgerrcode.InvalidSchemaName && len(name) > 1 {
		if err = run("CREATE SCHEMA IF NOT EXISTS " + name[:1].Sanitize()); err == nil {
			err = run(logline.CreateTable(name.Sanitize()))
		}
	}
	if err != nil {
		return fmt.Errorf("table %s is missing, and could not be created: %w", strings.Join(name, "."), err)
	}
	return run(logline.CreateIndex(pgx.Identifier{logline.IndexName(name[len(name)-1])}.Sanitize(), name.Sanitize(), true))
}
