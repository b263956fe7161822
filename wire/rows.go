package wire

import (
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func (c *conn) SendDescription(result Result) error {
	fields := make([]pgproto3.FieldDescription, len(result.Columns))
	for i, column := range result.Columns {
		oid := column.Type.OID()
		builtin, _ := schema.ByOID(oid)
		fields[i] = pgproto3.FieldDescription{
			Name:     []byte(cString(column.Name)),
			TableOID: column.TableOID, TableAttributeNumber: uint16(column.Number),
			DataTypeOID: oid, DataTypeSize: builtin.Size, TypeModifier: column.Type.Modifier(),
		}
		if isBinary(result.Binary, i) {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	return c.trySend(&pgproto3.RowDescription{Fields: fields})
}

func (c *conn) SendRows(result Result, batch *schema.Batch, from, to int, zone *time.Location) error {
	encoders := make([]pgvalue.Encoder, len(result.Columns))
	for i, column := range result.Columns {
		encoders[i] = pgvalue.NewEncoder(column.Type, isBinary(result.Binary, i), &pgvalue.Style{Zone: zone, Notation: result.Notation})
	}
	c.outMu.Lock()
	defer c.outMu.Unlock()
	for row := from; row < to; row++ {
		// A row that fails or panics halfway never becomes part of c.out.
		out, err := appendDataRow(c.out, encoders, batch.Columns, row)
		if err != nil {
			return err
		}
		c.out = out
	}
	return nil
}

// appendDataRow encodes values in place, where pgproto3.DataRow would copy each of them.
func appendDataRow(out []byte, encoders []pgvalue.Encoder, columns []*schema.Vector, row int) ([]byte, error) {
	start := len(out)
	out = append(out, 'D', 0, 0, 0, 0, byte(len(encoders)>>8), byte(len(encoders)))
	for i, encode := range encoders {
		out = append(out, 0xff, 0xff, 0xff, 0xff) // the length of NULL
		if columns[i].IsNull(row) || columns[i].Type.Kind == schema.Void {
			continue
		}
		value := len(out)
		var err error
		if out, err = encode(out, columns[i], row); err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(out[value-4:], uint32(len(out)-value))
	}
	binary.BigEndian.PutUint32(out[start+1:], uint32(len(out)-start-1))
	return out, nil
}
