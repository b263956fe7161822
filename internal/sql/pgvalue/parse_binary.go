package pgvalue

import (
	"encoding/binary"
	"math"
	"net/netip"
	"strconv"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ParseBinary reads a value of type t in the binary form of the type that clients see. The value
// does not refer to data.
func ParseBinary(t schema.Type, data []byte) (any, error) {
	if t.SQL().Kind == schema.List {
		return receiveArray(t, data)
	}
	oid := t.OID()
	if builtin, _ := schema.ByOID(oid); builtin.Size > 0 && t.SQL().Kind != schema.String && len(data) != int(builtin.Size) {
		return nil, badBinary(t)
	}
	switch oid {
	case pgtype.NumericOID:
		return receiveNumeric(t, data)
	case pgtype.JSONBOID, pgtype.JSONPathOID:
		if len(data) == 0 || data[0] != jsonbVersion {
			return nil, badBinary(t)
		}
		return ParseText(t, string(data[1:]), nil)
	case pgtype.InetOID:
		return receiveInet(t, data)
	case pgtype.ACLItemOID, pgtype.RecordOID:
		return nil, noBinaryForm(t)
	case pgtype.QCharOID:
		if string(data) == "\x00" {
			return "", nil
		}
	}
	return receiveScalar(t, data)
}

func receiveScalar(t schema.Type, data []byte) (any, error) {
	switch t.Kind {
	case schema.Bool:
		return data[0] != 0, nil
	case schema.Int8:
		return parseInteger(t, strconv.FormatInt(signed(data), 10))
	case schema.Int16, schema.Int32, schema.Int64:
		if isUnsigned(t) {
			return int64(binary.BigEndian.Uint32(data)), nil
		}
		return signed(data), nil
	case schema.Float32:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(data))), nil
	case schema.Float64:
		return math.Float64frombits(binary.BigEndian.Uint64(data)), nil
	case schema.Binary, schema.UUID:
		return string(data), nil
	case schema.Date:
		return receiveMoment(t, signed(data), 1, schema.InfiniteDate, lastDay)
	case schema.Timestamp, schema.TimestampNTZ:
		return receiveMoment(t, signed(data), day, schema.InfiniteTimestamp, lastTimestampDay)
	case schema.Time:
		if micros := signed(data); micros >= 0 && micros <= day {
			return micros, nil
		}
		return nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, "time out of range")
	case schema.Interval:
		return schema.IntervalValue{
			Microseconds: signed(data[:8]), Days: int32(signed(data[8:12])), Months: int32(signed(data[12:])),
		}, nil
	}
	return ParseText(t, string(data), nil)
}

// receiveMoment counts a date or timestamp from 1970 instead of 2000.
func receiveMoment(t schema.Type, n, perDay, infinite, last int64) (any, error) {
	switch days, _ := floorDivide(n, perDay); {
	case n == infinite:
		return infinite, nil
	case n == -infinite-1:
		return -infinite, nil
	case days+epochDays < firstDay || days+epochDays > last:
		return nil, pgerr.New(pgerrcode.DatetimeFieldOverflow, "%s out of range", temporalName(t.Kind))
	}
	return n + epochDays*perDay, nil
}

func receiveInet(t schema.Type, data []byte) (any, error) {
	const header = 4
	if len(data) > header {
		address, _ := netip.AddrFromSlice(data[header:])
		if prefix := netip.PrefixFrom(address, int(data[1])); prefix.IsValid() {
			return FormatInet(prefix), nil
		}
	}
	return nil, badBinary(t)
}

// signed reads a big-endian integer of one to eight bytes.
func signed(data []byte) int64 {
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

func word(data []byte, i int) uint16 { return binary.BigEndian.Uint16(data[2*i:]) }

func badBinary(t schema.Type) error {
	return pgerr.New(pgerrcode.InvalidBinaryRepresentation, "incorrect binary data format for type %s", t)
}
