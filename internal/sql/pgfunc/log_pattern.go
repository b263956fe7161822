package pgfunc

import (
	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

func init() {
	f := inGo("log_pattern", takes(Text), Text, pure1(func(line string) string { return string(logline.AppendPattern(nil, []byte(line))) }))
	f.Batch = func(args *schema.Batch, out *schema.Vector) error {
		var pattern []byte
		for row := range args.Len {
			if lines := args.Columns[0]; lines.IsNull(row) {
				out.Append(nil)
			} else {
				pattern = logline.AppendPattern(pattern[:0], lines.Bytes(row))
				out.AppendBytes(pattern)
			}
		}
		return nil
	}
	register(f)
}
