package copyformat_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/copyformat"
)

type options map[string]string

func (o options) delimiter() string {
	return cmp.Or(o["delimiter"], map[string]string{"csv": ","}[o["format"]], "\t")
}

var (
	texts    = fieldsOf(schema.Of(schema.String), schema.Of(schema.String))
	dialects = []options{
		{},
		{"delimiter": "|", "null": "nil", "header": "true"},
		{"format": "csv"},
		{"format": "csv", "escape": `\`, "null": "nil"},
		{"format": "csv", "delimiter": "|", "quote": "'", "header": "true"},
	}
)

func fieldsOf(types ...schema.Type) (fields []schema.Field) {
	for i, t := range types {
		fields = append(fields, schema.Field{Name: string(rune('a' + i)), Type: t})
	}
	return fields
}

// convert reads COPY data in one form and writes it in another.
func convert(input io.Reader, fields []schema.Field, in, out options) (string, error) {
	var output strings.Builder
	err := stream(&output, input, fields, in, out)
	return output.String(), err
}

func stream(output io.Writer, input io.Reader, fields []schema.Field, in, out options) error {
	inOptions, inErr := copyformat.ParseOptions(in)
	outOptions, outErr := copyformat.ParseOptions(out)
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	var columns []schema.Column
	for _, field := range fields {
		columns = append(columns, schema.Column{Name: field.Name, Type: field.Type})
	}
	reader, writer := copyformat.NewReader(input, "t", fields, inOptions, nil), copyformat.NewWriter(output, columns, outOptions, nil)
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			return writer.Close()
		}
		if err := writer.Write(batch, 0, batch.Len); err != nil {
			return err
		}
		batch.Release()
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, input := range []string{"a,b\n1,2\n", "\uFEFF\"a\",b\r\n1,2\r\n", "a,b\r1,2", "a,b\n1,2\n\\."} {
		output, err := convert(strings.NewReader(input), texts, options{"format": "csv", "header": "match"}, nil)
		require.NoError(t, err, "%q", input)
		require.Equal(t, "1\t2\n", output)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	fields := fieldsOf(schema.Of(schema.String), schema.Of(schema.Int32))
	fields[1].NotNull = true
	for input, want := range map[string]string{
		"\"x\ny\",1\nz,two\n": `22P02 invalid input syntax for type integer: "two" (line 3, column b) | COPY t, line 3, column b: "two" | `,
		"x,\n":                `23502 null value in column "b" of relation "t" violates not-null constraint (line 1, column b) | COPY t, line 1, column b | `,
		"x,1\n\n":             `22P04 missing data for column "b" (line 2) | COPY t, line 2: "" | The line is empty. COPY takes every line as a row.`,
		"\xff\xfex\x00":       `22021 the input is UTF-16, not UTF-8 (line 1) | COPY t, line 1 | Convert the file to UTF-8 first, for instance with iconv.`,
	} {
		_, err := convert(strings.NewReader(input), fields, options{"format": "csv"}, nil)
		e := pgerr.From(err)
		require.Equal(t, want, e.Code+" "+e.Message+" | "+e.Where+" | "+e.Hint)
	}
}

func TestFailedInputIsNeverTheEnd(t *testing.T) {
	broken := errors.New("client went away")
	for input, in := range map[string]options{"a\tb\n": nil, "a": nil, "\\.\n": nil, "PGCOPY": {"format": "binary"}} {
		_, err := convert(io.MultiReader(strings.NewReader(input), iotest.ErrReader(broken)), texts, in, nil)
		require.ErrorIs(t, err, broken, "%q", input)
	}
}

type endless byte

func (e endless) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte{byte(e)}, min(len(into), 1<<16))), nil
}

func TestLongRows(t *testing.T) {
	long := strings.Repeat("x\\\\", 1<<18) + "\ty\n" + strings.Repeat("a\tb\n", 20_000)
	output, err := convert(strings.NewReader(long), texts, nil, nil)
	require.NoError(t, err)
	require.True(t, output == long)

	_, err = convert(endless('x'), texts, nil, nil)
	require.Equal(t, pgerrcode.ProgramLimitExceeded, pgerr.Code(err))
	_, err = convert(strings.NewReader("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x7f\x00\x00\x00"), texts, options{"format": "binary"}, nil)
	require.Equal(t, pgerrcode.ProgramLimitExceeded, pgerr.Code(err))
}

// FuzzReader checks that any input fails cleanly, or reads the same however it is cut up and
// survives every format.
func FuzzReader(f *testing.F) {
	binary := options{"format": "binary"}
	encoded, err := convert(strings.NewReader("a\t\\N\n"), texts, nil, binary)
	require.NoError(f, err)
	formats := append([]options{binary}, dialects...)
	for i, seed := range []string{encoded, "a\\\tb\t\\101\r\n", "h\nx|nil\n", "\"a\"\"\n\",\n", `"\"",nil`, "h\n'a|'|b"} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, input string, choice uint8) {
		in := formats[int(choice)%len(formats)]
		want, err := convert(strings.NewReader(input), texts, in, binary)
		cut, cutErr := convert(iotest.OneByteReader(strings.NewReader(input)), texts, in, binary)
		require.Equal(t, pgerr.Code(err), pgerr.Code(cutErr))
		if err != nil {
			require.NotEqual(t, pgerrcode.InternalError, pgerr.Code(err))
			return
		}
		require.Equal(t, want, cut)
		if strings.Contains(want, "\uFEFF") || strings.Contains(want, "nil") {
			return // text cannot tell these from a byte order mark and from NULL
		}
		between := formats[int(choice)/len(formats)%len(formats)]
		text, err := convert(strings.NewReader(want), texts, binary, between)
		require.NoError(t, err)
		got, err := convert(strings.NewReader(text), texts, between, binary)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func BenchmarkRead(b *testing.B) {
	fields := fieldsOf(schema.Of(schema.Timestamp), schema.Of(schema.Int64), schema.Of(schema.String), schema.Of(schema.String))
	const row = "2026-03-10 01:02:03.456789+00\t123456\tINFO\tGET /api/orders/8812 for customer 4471 took 12 ms, trace 4bf92f3577b34da6a3ce929d0e0e4736\n"
	for _, format := range []string{"text", "csv", "binary"} {
		b.Run(format, func(b *testing.B) {
			input, err := convert(strings.NewReader(strings.Repeat(row, 100_000)), fields, nil, options{"format": format})
			require.NoError(b, err)
			o, err := copyformat.ParseOptions(options{"format": format})
			require.NoError(b, err)
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				reader := copyformat.NewReader(strings.NewReader(input), "t", fields, o, nil)
				for batch, err := reader.Next(); batch != nil || err != nil; batch, err = reader.Next() {
					require.NoError(b, err)
					batch.Release()
				}
			}
		})
	}
}
